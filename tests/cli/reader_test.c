/* How files are read, by the code that load, measure, demo and bloom share. It needs no store. */
#include "cli/encoding.h"
#include "cli/harness.h"
#include "input/key_file.h"

#include <stdio.h>

static const verb reading_verb = {.name = "read", .flags = FLAGS(KEY_FILE_FLAGS, &value_flag, &hex_flag)};

/* The rows as "key=value|", escaped, and then any failure's message. `flags` have spaces between them. */
static const char *rows_of(const char *name, petal_slice contents, const char *flags)
{
    write_file(name, contents);
    char line[128];
    char *words[8];
    int count = 0;
    snprintf(line, sizeof line, "%s", flags);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    arguments args;
    EXPECT_OK(arguments_parse(&args, &reading_verb, count, words, &error));

    buffer text = {0};
    key_file *file = NULL;
    key_row row;
    petal_error error = {0};
    petal_status status = key_file_open(&args, name, &file, &error);
    while (status == PETAL_OK && (status = key_file_next(file, &row, &error)) == PETAL_OK) {
        escape_append(&text, row.key);
        buffer_append_byte(&text, '=');
        escape_append(&text, row.value);
        buffer_append_byte(&text, '|');
    }
    EXPECT(status == PETAL_NOT_FOUND || exit_status_of(status) == EXIT_USAGE);
    const char *result = text_of("%s%s", buffer_text(&text), error.message);
    key_file_close(file);
    arguments_deinit(&args);
    buffer_deinit(&text);
    return result;
}

typedef struct example {
    const char *contents, *flags, *expected;
} example;

static void expect_rows(const char *name, const example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rows = rows_of(name, petal_str(examples[i].contents), examples[i].flags);
        if (strcmp(rows, examples[i].expected) != 0)
            FAIL("%s\ngave %s\nnot  %s", examples[i].contents, rows, examples[i].expected);
    }
}

static void expect_refusals(const char *name, const example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rows = rows_of(name, petal_str(examples[i].contents), examples[i].flags);
        if (!strstr(rows, examples[i].expected))
            FAIL("%s\ngave %s\nwithout %s", examples[i].contents, rows, examples[i].expected);
    }
}

START_TEST(a_table_is_the_same_however_it_was_saved)
{
    static const char *const copies[] = {
        "id,name\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
        "id,name\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"",
        "\xef\xbb\xbf\"id\",\"name\"\r\n\"007\",\"Ann Lee\"\r\nb,\"x,\n\"\"y\"\"\"\r\n",
        "id,name\r\n007,Ann Lee\r\nb,\"x,\r\n\"\"y\"\"\"\r\n",
        "id,name\r007,Ann Lee\rb,\"x,\r\"\"y\"\"\"\r",
        "id,name\r\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
        "id;name\n007;Ann Lee\nb;\"x,\n\"\"y\"\"\"\n",
        "id\tname\n007\tAnn Lee\nb\t\"x,\n\"\"y\"\"\"\n",
        "sep=^\nid^name\n007^Ann Lee\nb^\"x,\n\"\"y\"\"\"\n",
        "\n\nid,name\n\n007,Ann Lee\n  \n,\nb,\"x,\n\"\"y\"\"\"\n,,,\n\n",
        "id,name,\n007,Ann Lee,\nb,\"x,\n\"\"y\"\"\",\n",
        "id, name\n007, Ann Lee\nb, \"x,\n\"\"y\"\"\"\n",
        " ID ,Name \n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
        "Staff\nid,name\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
        "Staff,\n,\nid,name\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
        "Staff, by name\n\nid;name\n007;Ann Lee\nb;\"x,\n\"\"y\"\"\"\n",
        "# Exported: 2024\n# Source: payroll\nid,name\n007,Ann Lee\nb,\"x,\n\"\"y\"\"\"\n",
    };
    static const char expected[] = "007=Ann Lee|b=x,\\n\"y\"|";
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const example both[] = {{copies[i], "", expected}, {copies[i], "--key iD --value NAME", expected}};
        expect_rows("staff.CSV", both, COUNT_OF(both));
    }
}
END_TEST

START_TEST(columns_are_chosen_by_name_or_number)
{
    static const char three[] = "id,Größe,note\na,1.50,\"q\"\"\"\n";
    static const example examples[] = {
        {three, "", "a={\"Größe\":\"1.50\",\"note\":\"q\\\\\"\"}|"},
        {three, "--key 3 --value 1", "q\"=a|"},
        {three, "--key GRÖßE --value id", "1.50=a|"},
        {"k,v\na,b\n", "--key v", "b=a|"},
        {"word\na;b\nc\nd\n", "", "a;b=|c=|d=|"},
        {"a,b,c\nd,e,f\n", "--no-header", "a={\"2\":\"b\",\"3\":\"c\"}|d={\"2\":\"e\",\"3\":\"f\"}|"},
        {"k,n,n\na,x,y\n", "", "a={\"n\":\"x\",\"n_3\":\"y\"}|"},
        {",name\n0,Ann\n1,Bob\n", "", "0=Ann|1=Bob|"},
        {"k;v\na;1,5\nb;2,5\n", "", "a=1,5|b=2,5|"},
        {"k,v\n a ,5\" nail \n", "", " a =5\" nail |"},
        {"k,v\n\"a,\"b\n", "--no-quotes", "\"a=\"b|"},
        {"k,v\n00ff,0A\n", "--hex", "\\x00\\xff=\\n|"},
        {"k,v\na,\"x\r\ny\"\n", "", "a=x\\r\\ny|"},
        {"k\tv\na\t\"Hi,\" she said\n", "--format tsv", "a=\"Hi,\" she said|"},
        {"From,payroll\n\nk,a,b\nx,y,z\nu,v,w\n", "--value b", "x=z|u=w|"},
        {"land,2020\nPeru,5\n", "--header-line 1", "Peru=5|"},
        {"k,v\n", "", ""},
        {"", "--key k", ""},
    };
    expect_rows("t.csv", examples, COUNT_OF(examples));
}
END_TEST

START_TEST(an_ambiguous_header_names_the_flag_that_settles_it)
{
    static const example examples[] = {
        {"apple,1\nplum,2\n", "", "t.csv, line 1: the header is ambiguous, since \"1\" looks like data"},
        {"user1,Ann\nuser2,Bob\n", "", "--no-header"},
        {"a@x.org,Ann\nb@y.org,Bob\n", "", "--no-header"},
        {"Title\napple,1\nplum,2\n", "", "line 2: the header is ambiguous"},
        {"Who,,Pay\nid,name,sum\na,Ann,1\nb,Bob,2\n", "", "--header-line 2"},
        {"From,payroll\nid,name,sum\na,Ann,1\nb,Bob,2\n", "", "--header-line 2"},
        {"Fruit, by weight\n\nname,grams\napple,1\nplum,2\n", "", "--header-line 3"},
        {"k,v\na,b\n", "--key name",
         "no column \"name\"; give --key a number from 1 to 2, or one of \"k\", \"v\""},
        {"k,v\na,b\n", "--value 0", "no column \"0\""},
        {"k,n,n\na,b,c\n", "--value N", "2 columns named"},
        {"k,v\na,b\n", "--header-line 9", "no header on line 9"},
    };
    expect_refusals("t.csv", examples, COUNT_OF(examples));
}
END_TEST

START_TEST(a_row_is_a_header_only_on_evidence)
{
    static const char *const headless[] = {"example.com\nads.example.net\ntracker.org\n",
                                           "example.com,ads\nfoo.net,malware\nbar.org,ads\n",
                                           "example.com,N/A\nfoo.net,3\nbar.org,4\n",
                                           "/etc/passwd\n/usr/bin/env\n/tmp/x\n",
                                           "C:\\Users\\name\nC:\\Windows\nD:\\x\n",
                                           "deadbeef\n0a1b2c3d\n99ffee11\n",
                                           "ffab\n0a1b\n99ff\n",
                                           "QxZpLmTr,new\nA9bC3dEf,old\n7hIjK2lM,old\n",
                                           "ann,user\nbob,admin\ncy,user\n",
                                           "apple\nplum\nfig\n",
                                           "Key West,Florida\nOslo,Norway\n",
                                           "example.com\n"};
    for (size_t i = 0; i < COUNT_OF(headless); i++) {
        const example refused[] = {
            {headless[i], "", "line 1: the header is ambiguous"},
            {headless[i], "", "give --header if this row names the columns, or --no-header"}};
        expect_refusals("t.csv", refused, COUNT_OF(refused));
    }
    static const example examples[] = {
        {"fruit\nplum\n", "--header", "plum=|"},
        {"Title\n\nland,2020\nPeru,5\n", "--header", "Peru=5|"},
        {"fruit\nplum\n", "--no-header", "fruit=|plum=|"},
        {"fruit\nplum\n", "--key Fruit", "plum=|"},
        {"First Name\nAnn\n", "", "Ann=|"},
        {"customer_id\nann\n", "", "ann=|"},
        {"Blocked\nexample.com\nfoo.net\n", "", "example.com=|foo.net=|"},
        {"sha1\ndeadbeef01\n0a1b2c3d99\n", "", "deadbeef01=|0a1b2c3d99=|"},
        {"Obst,Jahr\nApfel,2024\nFeige,\n", "", "Apfel=2024|Feige=|"},
    };
    expect_rows("t.csv", examples, COUNT_OF(examples));
}
END_TEST

START_TEST(zero_bytes_are_no_text_unless_a_flag_says_so)
{
    const petal_slice wide = {"o\0n\0e\0\n\0", 8};
    EXPECT(strstr(rows_of("keys", wide, ""),
                  "keys has zero bytes, so it is not text. If it is UTF-16, give --enc"));
    ck_assert_str_eq(rows_of("keys", wide, "--encoding utf-16le"), "one=|");
    ck_assert_str_eq(rows_of("keys", wide, "--encoding bytes"), "o\\x00n\\x00e\\x00=|\\x00=|");
}
END_TEST

START_TEST(a_bad_row_gives_its_file_line_and_cause)
{
    static const example examples[] = {
        {"k,v\na,\"1\n2\"\nb,c,d\n", "", "t.csv, line 4: the row has 3 cells, but the header has 2"},
        {"k,v\na,b,c\nd,e\nf,g\n", "", "t.csv, line 2: the row has 3 cells"},
        {"k,v\na,b\nc\n", "--key v", "line 3: the key, in column \"v\", is empty"},
        {"k,v\na,b\n# note\n", "",
         "line 3: the row has only 1 of 2 cells; if it is a comment, give --comment"},
        {"k,v\n,b\n", "", "line 2: the key, in column \"k\", is empty"},
        {"k,v\na,\"b\nc,d\n", "", "line 2: a quote opens a cell and is never closed"},
        {"k,v\na,\"b\"c\n", "", "line 2: \"c\" follows a cell's closing quote"},
        {"\"k,v\na,b\nc,d\n", "", "line 1: a quote opens"},
        {"k,v\ncaf\xe9,b\n", "", "line 2: the row is not UTF-8; name its encoding"},
        {"k,v\na,bbbbbbbbbbbb\n", "--max-line 8", "line 2: the line is longer than 8 B"},
        {"k,v\nzz,00\n", "--hex", "line 2: \"zz\" is not hexadecimal"},
        {"```csv\nk,v\na,b\nc,d\n```\n", "", "line 5: this is a Markdown code fence"},
        {"PK\3\4", "", "save the sheet as CSV"},
    };
    expect_refusals("t.csv", examples, COUNT_OF(examples));

    static const example skipping[] = {
        {"k,v\na,\"b\nc,d\ne,\"f\"\ng,g,g\nh,i\n", "--skip-bad", "c=d|e=f|h=i|"},
        {"k,v\na,b\nc,dddddddddddd\r\ne,f\n", "--skip-bad --max-line 8", "a=b|e=f|"},
    };
    expect_rows("t.csv", skipping, COUNT_OF(skipping));
}
END_TEST

START_TEST(json_lines_keep_their_spelling)
{
    static const example examples[] = {
        {"{\"value\":\"\\u00e9\\ud83d\\ude00\\/\\u0000\", \"key\" : \"a\"}\r\n\n", "", "a=é😀/\\x00|"},
        {"{\"key\":123456789012345678901234567890,\"value\":{\"n\": 1.50}}", "",
         "123456789012345678901234567890={\"n\": 1.50}|"},
        {"{\"key_base64\":\"/wA=\",\"value_hex\":\"0a\"}", "", "\\xff\\x00=\\n|"},
        {"{\"ID\":\"a\",\"n\":1}", "--key id", "a={\"ID\":\"a\",\"n\":1}|"},
        {"{\"Id\":\"x\",\"id\":\"a\",\"n\":null}", "--key id --value n", "a=null|"},
        {"{\"key\":\"\"}", "", "=|"},
    };
    expect_rows("t.jsonl", examples, COUNT_OF(examples));
    expect_rows("a-dump", &(example){"{\"key\":\"a\",\"value\":\"b\"}\n", "", "a=b|"}, 1);

    const example refused[] = {
        {"{\"key\":\"a\"}\n[{\"key\":\"a\"}]", "", "t.jsonl, line 2: this is a JSON array"},
        {"{\n\"key\":\"a\"\n}", "", "each object must be on one line"},
        {"{\"key\":\"a\",}", "", "column 12, where a name in double quotes should be"},
        {"{\"key\":\"a\"}{\"key\":\"b\"}", "", "the end of the line"},
        {"{\"key\":\"a\",\"value\":NaN}", "", "where a value should be"},
        {"{\"key\":007}", "", "a comma or }"},
        {"{\"id\":\"a\"}", "", "no field \"key\"; --key"},
        {"{\"key\":\"a\",\"val\":1}", "", "no field \"value\"; --value"},
        {"{\"key\":null}", "", "the key is null"},
        {"{\"key\":\"a\",\"key_hex\":\"62\"}", "", "twice"},
        {"{\"key\":\"\\ud800\"}", "", "surrogate"},
        {"{\"key_base64\":\"a*==\"}", "", "base64"},
        {"{\"key\":\"a\",\"expires_at\":-1}", "", "expires_at: \"-1\" is not a time"},
        {"{\"key\":\"a\",\"expires_at\":30}", "", "for a duration, give --ttl"},
        {text_of("{\"key\":%s", "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["), "",
         "nested more than 64 deep"},
    };
    expect_refusals("t.jsonl", refused, COUNT_OF(refused));
}
END_TEST

START_TEST(a_key_list_is_taken_as_typed)
{
    static const example examples[] = {
        {"\xef\xbb\xbf"
         "007\r\n\r\n a,b \r\xff",
         "", "007=| a,b =|\\xff=|"},
        {"caf\xe9\n\x80", "--encoding windows-1252", "café=|€=|"},
        {"\xff\xfe\n", "--encoding bytes", "\\xff\\xfe=|"},
    };
    expect_rows("keys", examples, COUNT_OF(examples));
    const example refused[] = {
        {text_of("a\n%065536d\n", 0), "", "line 2: the key is 65,536 bytes long, and the limit is 65,535"},
        {"a\n", "--key 2", "--key is for CSV, TSV and JSON Lines"},
        {"a\n", "--encoding runes", "no encoding"},
    };
    expect_refusals("keys", refused, COUNT_OF(refused));
}
END_TEST

static void append_unit(buffer *out, uint32_t unit, size_t width, bool big_endian)
{
    for (size_t i = 0; i < width; i++)
        buffer_append_byte(out, (char)(unit >> 8 * (big_endian ? width - 1 - i : i)));
}

static void append_wide(buffer *out, petal_slice text, size_t width, bool big_endian)
{
    for (size_t i = 0; i < text.size;) {
        uint32_t character = 0;
        i += utf8_decode(text, i, &character);
        if (width == 2 && character > 0xffff) {
            append_unit(out, 0xd800 + ((character - 0x10000) >> 10), width, big_endian);
            character = 0xdc00 + (character & 0x3ff);
        }
        append_unit(out, character, width, big_endian);
    }
}

/* The file is several reads long, and each shift moves their boundaries to other places within a row. */
START_TEST(no_character_or_line_end_is_cut_between_reads)
{
    for (int shift = 0; shift < 15; shift++) {
        buffer text = {0};
        buffer expected = {0};
        buffer_printf(&text, "k,v%*s\r\n", shift, "");
        while (text.size < 150000) {
            buffer_printf(&text, "é,\"😀\r\nb\"\r\n");
            buffer_printf(&expected, "é=😀\\nb|");
        }
        EXPECT(strcmp(rows_of("t.csv", buffer_slice(&text), ""), buffer_text(&expected)) == 0);

        buffer wide = {0};
        const size_t width = shift % 5 == 4 ? 4 : 2;
        const bool has_mark = width == 4 || shift % 3 != 0;
        const char *flags = has_mark ? "" : shift % 2 ? "--encoding utf-16be" : "--encoding utf-16le";
        if (has_mark)
            append_unit(&wide, 0xfeff, width, shift % 2);
        append_wide(&wide, buffer_slice(&text), width, shift % 2);
        EXPECT(strcmp(rows_of("t.csv", buffer_slice(&wide), flags), buffer_text(&expected)) == 0);
        wide.size -= 2 * width + 1;
        EXPECT(strstr(rows_of("t.csv", buffer_slice(&wide), flags), "|t.csv, line "));
        buffer_deinit(&wide);
        buffer_deinit(&text);
        buffer_deinit(&expected);
    }
}
END_TEST

START_TEST(a_row_may_leave_off_its_empty_last_cells)
{
    static const example examples[] = {
        {"k,v\na,b\nc\nd,e\n", "", "a=b|c=|d=e|"},
        {"id,x,y\n1,a\n2,b,c\n3\n", "",
         "1={\"x\":\"a\",\"y\":\"\"}|2={\"x\":\"b\",\"y\":\"c\"}|3={\"x\":\"\",\"y\":\"\"}|"},
        {"id;x;y;z\n1;a\n2;b;c\n3;d\n4;e;f\n5;g\n", "--value y", "1=|2=c|3=|4=f|5=|"},
        {"id\tx\ty\n1\ta\n2\n3\tb\tc\n", "--value x", "1=a|2=|3=b|"},
    };
    expect_rows("t.csv", examples, COUNT_OF(examples));
}
END_TEST

START_TEST(comments_are_skipped_wherever_they_stand)
{
    static const example tables[] = {
        {"#a,b,c\n#d\nk,v\n#e,f\na,b\n#\"g\nc,d\n#h", "--comment #", "a=b|c=d|"},
        {"k,v\na,\"one\n#two\"\n", "--comment #", "a=one\\n#two|"},
        {"#title\n#k,v\na,b\n#c,d\n", "--comment # --header-line 2 --key #k", "a=b|"},
        {"//x\nsep=;\n//y\na;b\n", "--comment // --no-header", "a=b|"},
    };
    expect_rows("t.csv", tables, COUNT_OF(tables));
    static const example lists[] = {{"#x\na#\n #b\n", "--comment #", "a#=| #b=|"},
                                    {"#x\n{\"key\":\"a\",\"value\":1}\n", "--comment #", "a=1|"}};
    expect_rows("t", lists, COUNT_OF(lists));
    static const example refused[] = {{"#x\n#y\n{]\n", "--comment #", "t.jsonl, line 3: "},
                                      {"#x\n", "", "give --comment '#'"},
                                      {"// x\n", "", "give --comment '//'"},
                                      {"a\n", "--comment=", "--comment is empty"}};
    expect_refusals("t.jsonl", refused, COUNT_OF(refused));
}
END_TEST

START_TEST(a_key_may_be_made_of_several_columns)
{
    static const example examples[] = {
        {"user,day,n\nann,mon,1\n,tue,2\n", "--key DAY,user", "mon:ann=1|tue:=2|"},
        {"user,day,n\nann,mon,1\n", "--key 1,2,3 --key-separator /", "ann/mon/1=|"},
        {"a,b,c,d\nw,x,y,1\n", "--key a,c --key-separator=", "wy={\"b\":\"x\",\"d\":\"1\"}|"},
        {"a,b,\"a,b\"\nx,y,1\n", "--key a,b --value a", "1=x|"},
        {"a,b\n61,62\n", "--key a,b --hex", "a:b=|"},
    };
    expect_rows("t.csv", examples, COUNT_OF(examples));
    static const example refused[] = {
        {"a,b,c\n,,1\n", "--key a,b", "line 2: the key, in column \"a\" and the others, is empty"},
        {"a,b\nx,1\n", "--key a,z", "has no column \"z\""}};
    expect_refusals("t.csv", refused, COUNT_OF(refused));
}
END_TEST

START_TEST(a_dot_reaches_into_nested_objects)
{
    static const example examples[] = {
        {"{\"id\":1,\"user\":{\"id\":\"a\",\"at\":{\"town\":\"X\"}}}\n", "--key user.id --value User.at.town",
         "a=X|"},
        {"{\"user\":{\"id\":1},\"user.id\":2,\"v\":0}\n", "--key user.id --value v", "2=0|"},
        {"{\"a.b\":{\"c_hex\":\"41\"},\"v\":0}\n", "--key a.b.c --value v", "A=0|"},
        {"{\"day\":7,\"u\":{\"id\":\"a\"}}\n", "--key u.id,day --value u", "a:7={\"id\":\"a\"}|"},
        {"{\"a\":1,\"b\":2,\"a,b\":3}\n", "--key a,b --value a", "3=1|"},
    };
    expect_rows("t.jsonl", examples, COUNT_OF(examples));
    static const example refused[] = {
        {"{\"u\":{\"id\":1}}\n{\"u\":7}\n", "--key u.id", "line 2: the object has no field \"u.id\""},
        {"{\"u\":{\"id\":1,\"id\":2}}\n", "--key u.id", "twice"},
        {"{\"u\":{\"id\":1}}\n", "--key u", "--key user.id"},
        {"{\"a\":1,\"b\":2}\n{\"a\":1}\n", "--key a,b", "line 2: the object has no field \"b\""},
    };
    expect_refusals("t.jsonl", refused, COUNT_OF(refused));
}
END_TEST

START_TEST(a_converter_that_waits_for_accents_gives_up_the_last_letter)
{
    static const example examples[] = {{"one\ntwo", "--encoding windows-1258", "one=|two=|"},
                                       {"a", "--encoding windows-1258", "a=|"},
                                       {"\xe0\xe1", "--encoding windows-1255", "\xd7\x90\xd7\x91=|"}};
    expect_rows("t", examples, COUNT_OF(examples));
}
END_TEST

CLI_SUITE(a_row_is_a_header_only_on_evidence, zero_bytes_are_no_text_unless_a_flag_says_so,
          a_row_may_leave_off_its_empty_last_cells, comments_are_skipped_wherever_they_stand,
          a_key_may_be_made_of_several_columns, a_dot_reaches_into_nested_objects,
          a_converter_that_waits_for_accents_gives_up_the_last_letter,
          a_table_is_the_same_however_it_was_saved, columns_are_chosen_by_name_or_number,
          an_ambiguous_header_names_the_flag_that_settles_it, a_bad_row_gives_its_file_line_and_cause,
          json_lines_keep_their_spelling, a_key_list_is_taken_as_typed,
          no_character_or_line_end_is_cut_between_reads)
