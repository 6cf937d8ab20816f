# For describe-abi: reads the public headers' declarations, all on one line, and writes the C statements that
# print their facts.

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

function describe_enum(name, body,    values, count, i, value) {
    count = split(body, values, ",")
    for (i = 1; i <= count; i++) {
        value = values[i]
        sub(/=.*/, "", value)
        value = trim(value)
        if (value != "")
            printf "printf(\"value %s %s %%d\\n\", (int)%s);\n", name, value, value
    }
}

function describe_field(struct, text, name) {
    if (name !~ /^reserved/)
        printf "printf(\"field %s: %s at %%zu, size %%zu\\n\", offsetof(%s, %s), sizeof(((%s *)0)->%s));\n",
            struct, text, struct, name, struct, name
}

# A declaration may name several fields: "uint64_t tables, runs".
function describe_fields(struct, declaration,    fields, count, i, type, field, name) {
    if (match(declaration, /[(][*][a-z_0-9]+[)]/)) { # A pointer to a function.
        name = substr(declaration, RSTART + 2, RLENGTH - 3)
        describe_field(struct, trim(declaration), name)
        return
    }
    count = split(trim(declaration), fields, ",")
    for (i = 1; i <= count; i++) {
        field = trim(fields[i])
        if (i == 1) {
            match(field, /[*]*[a-z_0-9]+(\[.*\])?$/)
            type = substr(field, 1, RSTART - 1)
            field = substr(field, RSTART)
        }
        name = field
        gsub(/[*]|\[.*/, "", name)
        describe_field(struct, type field, name)
    }
}

function describe_struct(name, body,    declarations, count, i) {
    count = split(body, declarations, ";")
    for (i = 1; i < count; i++)
        describe_fields(name, declarations[i])
    if (body !~ /struct_size/ && $0 !~ ("const " name " [*]petal_[a-z_0-9]+[(]"))
        printf "printf(\"size %s %%zu\\n\", sizeof(%s));\n", name, name
}

# Parameters' names are no part of the ABI.
function describe_function(prototype) {
    gsub(/ ?[a-z_0-9]+, ?/, ", ", prototype)
    if (prototype !~ /[(]void[)]$/)
        sub(/ ?[a-z_0-9]+[)]$/, ")", prototype)
    sub(/[(] /, "(", prototype)
    printf "puts(\"function %s\");\n", prototype
}

{
    gsub(/_Bool/, "bool")
    for (rest = $0; match(rest, /typedef (enum|struct) [a-z_0-9]+ [{][^}]*[}]|"default"[)]+ [^;]*/); rest = after) {
        found = substr(rest, RSTART, RLENGTH)
        after = substr(rest, RSTART + RLENGTH)
        split(found, words, " ")
        split(found, braced, /[{}]/)
        if (words[1] != "typedef")
            describe_function(substr(found, length(words[1]) + 2))
        else if (words[2] == "enum")
            describe_enum(words[3], braced[2])
        else
            describe_struct(words[3], braced[2])
    }
}
