/* replay: reading the four formats, and saying what a trace cannot tell. */
#include "cli/replay_trace.h"

#define FED_JSON(text, ...) expect_json(PETAL_FED(text, "replay", "-", "--scratch", ".", __VA_ARGS__), 0)
#define EXPECT_REFUSED(text, part, ...)                                                                      \
    EXPECT_FAILURE(PETAL_FED(text, "replay", "-", "--scratch", ".", __VA_ARGS__), 2, part)

static void write_as_tsv(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"READ", "Write", "del"};
    fprintf(file, "%s\t%u\t%s\r\n", op->key, op->size, names[op->kind]);
}

static void write_as_json(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"GET", "SET", "remove"};
    fprintf(file, "{\"key\": \"%s\", \"op\": \"%s\"", op->key, names[op->kind]);
    if (op->kind == SAMPLE_PUT)
        fprintf(file, ", \"value\": \"%0*d\"", (int)op->size, 0);
    fputs("}\n", file);
}

static void write_as_twitter(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"gets", "set", "delete"};
    fprintf(file, "17,%s,9,%u,4,%s,0\n", op->key, op->size, names[op->kind]);
}

static void write_as_meta(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"GET_LEASE", "SET_LEASE", "DELETE"};
    fprintf(file, "1665,%s,9,%s,1,%u\n", op->key, names[op->kind], op->size);
}

static void write_as_rocksdb(FILE *file, const sample_op *op)
{
    fputs("0x", file);
    for (const char *byte = op->key; *byte; byte++)
        fprintf(file, "%02X", (unsigned)*byte);
    fprintf(file, " %d 0 %u 1700000000000000\n", (int)op->kind, op->kind == SAMPLE_PUT ? op->size : 0);
}

START_TEST(one_workload_gives_the_same_figures_in_every_format)
{
    static const struct {
        const char *format, *header;
        sample_writer *write_op;
        bool shows_hits;
    } forms[] = {{"generic", CSV_HEADER, write_as_csv, false},
                 {"generic", "\xef\xbb\xbfKey\tValue Size\tOperation\r\n", write_as_tsv, false},
                 {"generic", "", write_as_json, false},
                 {"twitter", "", write_as_twitter, true},
                 {"meta", "op_time,key,key_size,op,op_count,size\n", write_as_meta, true},
                 {"rocksdb", "", write_as_rocksdb, false}};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        test_context("form %zu", i);
        const sample_trace trace = write_trace("trace", forms[i].header, forms[i].write_op, 1, 3000);
        const char *json = REPLAY_JSON("trace", "--memtable-size", "32KiB", "--cache", "16KiB");
        EXPECT(strstr(json, text_of("\"trace_format\":\"%s\"", forms[i].format)));
        EXPECT_COUNT(json, "gets", trace.gets);
        EXPECT_COUNT(json, "puts", trace.puts);
        EXPECT_COUNT(json, "deletes", trace.deletes);
        EXPECT_COUNT(json, "absent", trace.absent);
        EXPECT_COUNT(json, "present", trace.gets - trace.absent);
        EXPECT_COUNT(json, "gets_that_could_change", forms[i].shows_hits ? 0 : trace.never_written);
        EXPECT_COUNT(json, "stored_first", 0);
        EXPECT(trace.never_written < trace.absent && count_in(json, "filters_on.block_reads") > 0);
        first = first ? first : json;
        EXPECT(strncmp(json, first, (size_t)(strstr(json, "\"trace_format\"") - json)) == 0);
    }
}
END_TEST

START_TEST(keys_that_hit_before_any_write_are_stored_first)
{
    const char *trace = "0,old,3,500,1,get,0\n"
                        "0,a,b,3,70,1,get,0\n" /* The key is "a,b". */
                        "1,new,3,0,1,get,0\n"
                        "1,new,3,40,1,add,3600\n"
                        "2,new,3,40,1,get,0\n"
                        "2,old,3,0,1,get,0\n" /* The cache had evicted it. */
                        "3,gone,4,0,1,delete,0\n"
                        "4,gone,4,9,1,get,0\n";
    const char *json = FED_JSON(trace, "--json");
    EXPECT_COUNT(json, "stored_first", 2);
    EXPECT_COUNT(json, "puts", 1);
    EXPECT_COUNT(json, "present", 4);
    EXPECT_COUNT(json, "absent", 2);
    EXPECT_COUNT(json, "misses_found", 1);
    EXPECT_COUNT(json, "hits_not_found", 1);
    EXPECT_COUNT(json, "ttls_ignored", 1);
    EXPECT_COUNT(json, "live_bytes", 503 + 73 + 43);
    EXPECT(count_in(json, "filters_on.block_reads") > 0); /* They lie in a table, not in the memtable. */
    const outcome *text = EXPECT_PRINTS(PETAL_FED(trace, "replay", "-"), "Stored first: 2 keys");
    EXPECT_PRINTS(text, "Replay ignores TTLs");
    EXPECT_PRINTS(text, "1 write depended on the old value");
}
END_TEST

START_TEST(a_meta_row_stands_for_several_operations)
{
    const char *json = FED_JSON("key,op,size,Op Count,keySize,ttl\n"
                                "7,GET,0,3,40,0\n"
                                "7,SET,100,2,40,60\n"
                                "7,GET,100,5,41,0\n"
                                "8,GET,10,1,20,0\n",
                                "--json");
    EXPECT_COUNT(json, "gets", 9);
    EXPECT_COUNT(json, "absent", 3);
    EXPECT_COUNT(json, "puts", 2);
    EXPECT_COUNT(json, "ttls_ignored", 2);
    EXPECT_COUNT(json, "stored_first", 1);
    EXPECT_COUNT(json, "live_bytes", 140 + 30);
}
END_TEST

START_TEST(rocksdb_has_nine_types_and_its_column_families_stay_apart)
{
    const char *json = FED_JSON("0x61 1 0 10 1\n0x62 5 0 10 2\n0x63 1 0 10 3\n0x64 1 0 10 3\n0x65 1 7 10 3\n"
                                "0x61 0 0 0 4\n0x62 8 0 0 4\n0x65 0 7 0 4\n"
                                "0x61 0 7 0 4\n0x65 0 0 0 4\n"
                                "0x61 2 0 0 5\n0x62 3 0 0 5\n0x63 4 0 0 5\n"
                                "0x61 6 0 0 6\n0x7A 7 0 0 6\n0x 6 0 0 6\n0x63 0 0 0 7\n",
                                "--json");
    EXPECT_COUNT(json, "puts", 5);
    EXPECT_COUNT(json, "present", 3);
    EXPECT_COUNT(json, "absent", 3);
    EXPECT_COUNT(json, "deletes", 3);
    EXPECT_COUNT(json, "seeks", 3);
    EXPECT_COUNT(json, "gets_that_could_change", 2);
    EXPECT(strstr(json, "1 range delete deleted only the first key") &&
           strstr(json, "another column family"));
}
END_TEST

START_TEST(flags_name_the_columns_and_the_operations)
{
    const char *blocks =
        "# taken on Monday\ndisk;code;size;lbn\n1;2A;512;9\n2;28;512;9\n1;35;0;0\n1;28;512;9\n";
    const char *json = FED_JSON(blocks, "--key", "disk,lbn", "--op", "code", "--ops",
                                "28=get, 2a=PUT,35=skip", "--size", "size", "--comment", "#", "--json");
    EXPECT_COUNT(json, "present", 1);
    EXPECT_COUNT(json, "absent", 1);
    EXPECT_COUNT(json, "skipped", 1);
    EXPECT_COUNT(json, "live_bytes", strlen("1:9") + 512);
    EXPECT(strstr(FED_JSON("op,key,size\nput,a,512\n", "--json"), "give `--size size`"));

    json = FED_JSON(
        "{\"req\":{\"verb\":\"put\",\"id\":5,\"bytes\":30}}\n{\"req\":{\"id\":5,\"verb\":\"get\"}}\n",
        "--key", "req.id", "--op", "req.verb", "--size", "req.bytes", "--json");
    EXPECT_COUNT(json, "present", 1);
    EXPECT_COUNT(json, "live_bytes", 31);
    EXPECT_COUNT(FED_JSON("put 00ff\nget 00FF\n", "--no-header", "--delimiter", " ", "--op", "1", "--key",
                          "2", "--hex", "--json"),
                 "present", 1);
}
END_TEST

START_TEST(several_files_are_one_trace)
{
    write_text("monday.csv", "op,key\nput,a\n");
    write_text("tuesday.jsonl", "{\"op\":\"get\",\"key\":\"a\"}\n");
    write_text("empty.csv", "");
    write_text("other", "0,a,1,5,1,get,0\n");
    EXPECT_EXIT(PETAL_WITH((.program = "gzip"), "monday.csv"), 0);
    EXPECT_COUNT(REPLAY_JSON("monday.csv.gz", "empty.csv", "tuesday.jsonl"), "present", 1);
    EXPECT_COUNT(REPLAY_JSON("tuesday.jsonl", "monday.csv.gz"), "present", 0);
    EXPECT_FAILURE(REPLAY("monday.csv.gz", "other"), 2, "other is in the twitter format");
    EXPECT_FAILURE(REPLAY("empty.csv"), 2, "empty.csv holds no operations");
    const petal_slice archive = read_file("monday.csv.gz");
    write_file("cut.csv.gz", slice_of(archive.data, archive.size - 4));
    EXPECT_FAILURE(REPLAY("cut.csv.gz", "--skip-bad"), 2, "cut.csv.gz");
}
END_TEST

START_TEST(a_bad_row_gives_file_line_and_cause)
{
    static const char *const cases[][2] = {
        {"op,key\nget,a\n\nfrob,b\n",
         "line 4: \"frob\" is an unknown operation; say what it is, as in --ops frob=get"},
        {"op,key\nget,a\nget\n", "line 3: the key, in column \"key\", is empty"},
        {"key,op\na,get\nb\n", "line 3: the operation is empty"},
        {"op,key,value_size\nput,a,lots\n", "line 2: the size is \"lots\", not a whole number"},
        {"op,key,value_size\nput,a,-1\n", "line 2: the size is \"-1\", not a whole number"},
        {"op,key,value_size\nput,a,268435457\n",
         "line 2: the size is 268,435,457, and the limit is 268,435,456"},
        {"op,key,value_size\nput,a,18446744073709551617\n", "line 2: the size is"},
        {"{\"op\":\"get\",\"key\":\"a\"}\n{\"key\":\"a\"}\n", "line 2: the object has no operation"},
        {"{\"op\":\"get\",\"key\":\"a\"}\n{\"op\":\"get\",\n", "line 2: "},
        {"0,a,1,5,1,get,0\n0,a,1,5,1,touch,0\n", "line 2: \"touch\" is an unknown operation"},
        {"0,a,1,5,1,get,0\n0,a,1,5,1,get\n", "line 2: the row has 6 cells, but Twitter's format has 7"},
        {"0\n0,a,1,5,1,get,0\n", "line 1: the row has 1 cell, but Twitter's"},
        {"key,op,size,op_count,key_size\n1,GET,5,0,8\n", "line 2: the op_count is 0"},
        {"0x61 0 0 0 1\n0x61 9 0 0 1\n", "line 2: \"9\" is an unknown operation"},
        {"0x61 0 0 0 1\n0x6G 0 0 0 1\n", "line 2: the key \"0x6G\" is not hexadecimal"},
        {"0x61 0 0 0 1\n0 0 0 1\n", "line 2: the row has 4 fields"},
        {"op,key\n\033[2J,a\n", "line 2: \"\\x1b[2J\" is an unknown operation"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("trace", cases[i][0]);
        EXPECT_FAILURE(REPLAY("trace"), 2, text_of("trace, %s", cases[i][1]));
    }
    write_text("trace", text_of("op,key\nget,%065536d\n", 0));
    EXPECT_FAILURE(REPLAY("trace"), 2, "trace, line 2: the key is 65,536 bytes long");
    write_text("trace", text_of("op,key\nput,%065535d\nfrob,a\nget,%065535d\n", 0, 0));
    const outcome *run =
        EXPECT_NOTE(REPLAY("trace", "--skip-bad", "--json"), "1 bad row; the first is trace, line 3");
    EXPECT_COUNT(run->out, "present", 1);
    EXPECT_COUNT(run->out, "bad_rows", 1);
}
END_TEST

START_TEST(mistakes_in_the_flags_are_refused_by_name)
{
    const char *trace = "op,key\nput,a\n";
    EXPECT_REFUSED("op,lbn\nput,1\n", "give --key a number from 1 to 2, or one of \"op\", \"lbn\"", "--json");
    EXPECT_REFUSED("verb,key\nput,1\n", "give --op a number", "--json");
    EXPECT_REFUSED("put,a\nget,b\n", "--no-header", "--op", "1", "--key", "2");
    EXPECT_REFUSED(trace, "--ops: \"28\" is not NAME=OPERATION", "--ops", "28");
    EXPECT_REFUSED(trace, "get|put|delete|seek|skip", "--ops", "28=fetch");
    EXPECT_REFUSED(trace, "named twice", "--ops", "2a=get,2A=put");
    EXPECT_REFUSED(trace, "fixed columns", "--trace-format", "twitter", "--key", "2");
    EXPECT_REFUSED(trace, "line 1: the row has 2 cells", "--trace-format", "twitter");
    EXPECT_REFUSED(trace, "1 to 24", "--bits", "4,25");
    EXPECT_REFUSED(trace, "--filter: ", "--filter", "cuckoo");
    EXPECT_REFUSED(trace, "--cache", "--memory", "1MiB", "--cache", "1MiB");
    EXPECT_REFUSED(trace, "would not hold one block", "--memory", "256");
    EXPECT_REFUSED(trace, "one configuration", "--no-baseline", "--bits", "4,8");
    EXPECT_REFUSED(trace, "needs a sample", "--check-sample");
    EXPECT_REFUSED(trace, "give a larger --sample", "--sample", "1e-9");
    EXPECT_REFUSED(trace, "no store at nowhere", "--onto", "nowhere");
    write_text("trace.csv", trace);
    EXPECT_FAILURE(REPLAY("trace.csv", "-o", "trace.csv"), 2, "is the trace");
    EXPECT_FAILURE(PETAL("replay", "trace.csv", "--scratch", "nowhere"), 2, "cannot use nowhere");
    EXPECT(count_files("petal-replay-*") == 0);
}
END_TEST

CLI_SUITE(one_workload_gives_the_same_figures_in_every_format,
          keys_that_hit_before_any_write_are_stored_first, a_meta_row_stands_for_several_operations,
          rocksdb_has_nine_types_and_its_column_families_stay_apart,
          flags_name_the_columns_and_the_operations, several_files_are_one_trace,
          a_bad_row_gives_file_line_and_cause, mistakes_in_the_flags_are_refused_by_name)
