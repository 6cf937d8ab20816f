#include "cli/arguments.h"
#include "cli/format.h"
#include "cli/output.h"
#include "manual/manual.h"
#include "system/system.h"

/* What an operand is completed as. */
typedef enum operand_kind { OPERAND_TEXT, OPERAND_FOLDER, OPERAND_FILE, OPERAND_CHOICE } operand_kind;

typedef struct operand {
    petal_slice name;
    operand_kind kind;
    bool optional, repeats;
} operand;

/* Reads one word of a form such as "DB [KEY...]", and moves past it. */
static operand take_operand(const char **form)
{
    const size_t length = strcspn(*form, " ");
    operand result = {.optional = **form == '[', .repeats = memmem(*form, length, "...", 3) != NULL};
    const char *name = *form + result.optional;
    result.name = slice_of(name, strcspn(name, " .]"));
    *form += length + ((*form)[length] == ' ');

    result.kind = memchr(name, '|', result.name.size) ? OPERAND_CHOICE : OPERAND_FILE;
    static const char *const texts[] = {"KEY", "VALUE", "ITEM", "N", "URL", "NAME=VALUE"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (slice_equal(result.name, petal_str(texts[i])))
            result.kind = OPERAND_TEXT;
    if (slice_equal(result.name, petal_str("DB")) || slice_equal(result.name, petal_str("DEST")))
        result.kind = OPERAND_FOLDER;
    return result;
}

static void print_choices(petal_slice choices)
{
    for (size_t i = 0; i < choices.size; i++) {
        const char letter = ((const char *)choices.data)[i];
        print("%c", letter == '|' ? ' ' : letter);
    }
}

/* ---- bash: a table of the verbs, and one function that reads it ---- */

/* The function's body, after a line that sets `path` to the program and `describe` to its table. */
static const char bash_body[] =
    "    local verbs flags operands word pending='' position=0 ended='' i\n"
    "    local current=${COMP_WORDS[COMP_CWORD]}\n"
    "    \"$describe\" \"$path\"\n"
    "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if [[ $word == = ]]; then continue\n"
    "        elif [[ $pending ]]; then pending=''\n"
    "        elif [[ $word == -- && ! $ended ]]; then ended=1\n"
    "        elif [[ $word == -?* && ! $ended ]]; then\n"
    "            if [[ \" $flags \" == *\" $word:\"* ]]; then pending=${flags#*\" $word:\"}; fi\n"
    "        elif [[ $word == help && $verbs ]]; then continue\n"
    "        elif [[ $verbs ]]; then path+=\" $word\"; \"$describe\" \"$path\"\n"
    "        else position=$((position + 1))\n"
    "        fi\n"
    "    done\n"
    "    [[ $current != = ]] || current=''\n"
    "\n"
    "    local kind=''\n"
    "    if [[ $pending ]]; then kind=${pending%% *}\n"
    "    elif [[ $current == -* && ! $ended ]]; then\n"
    "        [[ $path == *' '* ]] || flags=--version\n"
    "        for word in $flags --help; do kind+=\"${word%%:*}|\"; done\n"
    "    elif [[ $verbs ]]; then kind=$verbs\n"
    "    else\n"
    "        for word in $operands; do\n"
    "            if [[ $word == *+ ]] || ((position-- == 0)); then kind=${word%+}; break; fi\n"
    "        done\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    local -a how=(-W \"${kind//|/ }\")\n"
    "    case $kind in\n"
    "    '' | TEXT) return ;;\n"
    "    FILE) how=(-f); compopt -o filenames 2>/dev/null ;;\n"
    "    FOLDER) how=(-d); compopt -o filenames 2>/dev/null ;;\n"
    "    esac\n"
    "    while IFS= read -r word; do COMPREPLY+=(\"$word\"); done < <(compgen \"${how[@]}\" -- "
    "\"$current\")\n"
    "}\n";

static void print_bash_flag(const flag *subject, bool as_letter)
{
    if (as_letter)
        print(" -%c", subject->letter);
    else
        print(" --%s", subject->name);
    if (subject->type != FLAG_SWITCH)
        print(":%s", subject->type == FLAG_CHOICE ? subject->value_name
                     : subject->type == FLAG_PATH ? "FILE"
                                                  : "TEXT");
}

static void print_bash_case(const verb *subject, const char *path)
{
    print("    '%s') verbs='", path);
    for (size_t i = 0; verb_child(subject, i); i++)
        print("%s|", verb_child(subject, i)->name);
    print("' flags='");
    for (size_t i = 0; verb_flag(subject, i); i++) {
        print_bash_flag(verb_flag(subject, i), false);
        if (verb_flag(subject, i)->letter)
            print_bash_flag(verb_flag(subject, i), true);
    }
    print("' operands='");
    for (const char *form = subject->operands; form && *form;) {
        static const char *const kinds[] = {"TEXT", "FOLDER", "FILE"};
        const operand next = take_operand(&form);
        print_exact(next.kind == OPERAND_CHOICE ? next.name : petal_str(kinds[next.kind]));
        print("%s ", next.repeats ? "+" : "");
    }
    print("' ;;\n");
}

/* ---- zsh: a function for each verb ---- */

static void print_zsh_words(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            print("'\\''");
        else
            print("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_zsh_action(operand_kind kind, petal_slice choices)
{
    static const char *const actions[] = {" ", "_directories", "_files", "("};
    print(":%s", actions[kind]);
    if (kind == OPERAND_CHOICE) {
        print_choices(choices);
        print(")");
    }
}

static void print_zsh_flag(const flag *subject)
{
    const bool has_value = subject->type != FLAG_SWITCH;
    if (subject->letter)
        print(" \\\n        {-%c,--%s%s}'[", subject->letter, subject->name, has_value ? "=" : "");
    else
        print(" \\\n        '--%s%s[", subject->name, has_value ? "=" : "");
    print_zsh_words(subject->help);
    print("]");
    if (has_value) {
        print(":");
        print_zsh_words(subject->value_name);
        print_zsh_action(subject->type == FLAG_CHOICE ? OPERAND_CHOICE
                         : subject->type == FLAG_PATH ? OPERAND_FILE
                                                      : OPERAND_TEXT,
                         petal_str(subject->value_name));
    }
    print("'");
}

static void print_zsh_function(const verb *subject, const char *path)
{
    print("_%s()\n{\n", path);
    if (subject->groups) {
        print("    local -a verbs=(\n");
        for (size_t i = 0; verb_child(subject, i); i++) {
            print("        '%s:", verb_child(subject, i)->name);
            print_zsh_words(verb_child(subject, i)->summary);
            print("'\n");
        }
        print("    )\n"
              "    if ((CURRENT == 2)) && [[ $words[2] == -* ]]; then\n"
              "        _arguments '--help[List the verbs]' '--version[Name the release]'\n"
              "    elif ((CURRENT == 2)); then\n"
              "        _describe verb verbs\n"
              "    elif (($+functions[_%s_$words[2]])); then\n"
              "        shift words\n"
              "        ((CURRENT--))\n"
              "        _%s_$words[1]\n"
              "    fi\n}\n\n",
              path, path);
        return;
    }
    print("    _arguments -S '--help[Say what the verb does]'");
    for (size_t i = 0; verb_flag(subject, i); i++)
        print_zsh_flag(verb_flag(subject, i));
    for (const char *form = subject->operands; form && *form;) {
        const operand next = take_operand(&form);
        print(" \\\n        '%s", next.repeats ? "*:" : next.optional ? "::" : ":");
        print_exact(next.name);
        print_zsh_action(next.kind, next.name);
        print("'");
    }
    print("\n}\n\n");
}

/* Visits a verb and all below it, each with its path: the verbs' names with `joint` between them. */
static void visit_verbs(const verb *subject, const char *path, char joint,
                        void (*visit)(const verb *, const char *))
{
    visit(subject, path);
    for (size_t i = 0; verb_child(subject, i); i++) {
        buffer longer = {0};
        buffer_printf(&longer, "%s%c%s", path, joint, verb_child(subject, i)->name);
        visit_verbs(verb_child(subject, i), buffer_text(&longer), joint, visit);
        buffer_deinit(&longer);
    }
}

static void print_zsh_script(const verb *root)
{
    const char *name = root->name;
    print("#compdef %s\n# Written by \"%s completion zsh\".\n\n", name, name);
    visit_verbs(root, name, '_', print_zsh_function);
    print("if [[ $funcstack[1] == _%s ]]; then _%s \"$@\"; else compdef _%s %s; fi\n", name, name, name,
          name);
}

static void print_bash_script(const verb *root)
{
    phrase function = phrase_of("_%s", root->name);
    for (char *dash = function.text; (dash = strchr(dash, '-')) != NULL;)
        *dash = '_';
    print("# shellcheck shell=bash\n# Written by \"%s completion bash\".\n\n", root->name);
    print("%s_describe()\n{\n    case $1 in\n", function.text);
    visit_verbs(root, root->name, ' ', print_bash_case);
    print("    *) verbs='' flags='' operands='' ;;\n    esac\n}\n\n");
    print("%s()\n{\n    local path=%s describe=%s_describe\n", function.text, root->name, function.text);
    print("%scomplete -F %s %s\n", bash_body, function.text, root->name);
}

petal_status completion_print(const arguments *args, petal_error *error)
{
    uint64_t is_zsh = 0;
    TRY(parse_choice(args->verb->operands, args->operands[0], &is_zsh, error));
    (is_zsh ? print_zsh_script : print_bash_script)(args->root);
    return output_check(error);
}
