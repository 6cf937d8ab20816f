/* replay: reading the formats, and saying what a trace cannot tell. */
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

static void write_as_twitter_with_tabs(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"get", "set", "delete"};
    fprintf(file, "17\t%s\t9\t%u\t4\t%s\t0\n", op->key, op->size, names[op->kind]);
}

static void write_as_twitter_from_a_spreadsheet(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"get", "set", "delete"};
    fprintf(file, "\"17\";\"%s\";\"9\";\"%u\";\"4\";\"%s\";\"0\";;\r\n", op->key, op->size, names[op->kind]);
}

static void write_as_redis(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"GET", "set", "UNLINK"};
    fprintf(file, "1700000000.000001 [0 [::1]:50000] \"%s\" \"\\x6b%s\"", names[op->kind], op->key + 1);
    if (op->kind == SAMPLE_PUT)
        fprintf(file, " \"\\\"%0*d\"", (int)op->size - 1, 0);
    fputs("\n", file);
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
                 {"twitter", "", write_as_twitter_with_tabs, true},
                 {"twitter", "\xef\xbb\xbf", write_as_twitter_from_a_spreadsheet, true},
                 {"redis", "OK\n", write_as_redis, false},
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
    EXPECT_COUNT(json, "ttls_ignored", 0);
    EXPECT_COUNT(json, "live_bytes", 73 + 43 + 13); /* The store follows both answers. */
    EXPECT_COUNT(FED_JSON(trace, "--json", "--no-eviction"), "live_bytes", 503 + 73 + 43);
    EXPECT(count_in(json, "filters_on.block_reads") > 0); /* They lie in a table, not in the memtable. */
    const outcome *text = EXPECT_PRINTS(PETAL_FED(trace, "replay", "-"),
                                        "block reads.\nStored first, with made-up values: 2 keys");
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

START_TEST(rocksdbs_types_are_read_and_its_column_families_stay_apart)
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

START_TEST(rocksdbs_text_deletes_a_whole_range_in_either_form)
{
    static const char *const ranges[] = {"0x62 0x64 4 0 0 5\n", "0x62 4 0 0 5\n0x64 4 0 0 5\n"};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        const char *json =
            FED_JSON(text_of("0x61 1 0 1 1\n0x62 9 0 10 1\n0x63 1 0 100 1\n0x64 9 0 1000 1\n0x63 1 7 0 1\n%s"
                             "0x62 0 0 0 6\n0x63 0 0 0 6\n0x64 0 0 0 6\n0x63 0 7 0 6\n",
                             ranges[i]),
                     "--json");
        EXPECT_COUNT(json, "puts", 5);
        EXPECT_COUNT(json, "deletes", 1);
        EXPECT_COUNT(json, "absent", 2);
        EXPECT_COUNT(json, "live_bytes", 2 + 1001 + 5);
    }
}
END_TEST

/* Each second puts one key for a minute, and gets those of 30, 60 and 90 seconds before. */
static void write_expiring(const char *header, const char *put, const char *get, int seconds)
{
    FILE *file = fopen("trace", "w");
    EXPECT(file && fputs(header, file) >= 0);
    for (int now = 0; now < seconds; now++) {
        fputs(text_of("%d%s%07d%s", 1700000000 + now, put, now, strchr(put, '\0') + 1), file);
        for (int age = 30; age <= 90 && now >= 90; age += 30)
            fputs(text_of("%d%s%07d%s", 1700000000 + now, get, now - age, strchr(get, '\0') + 1), file);
    }
    EXPECT(fclose(file) == 0);
}

START_TEST(keys_expire_on_the_clock_of_the_trace)
{
    /* What stands before the key, a zero, and what stands after it. */
    static const char *const forms[][3] = {
        {"time,op,key,value_size,ttl\n", ",set,\0,100,60\n", ",get,\0,,\n"},
        {"timestamp,op,key,value_size,TTL\n", "000,set,\0,100,1m\n", "000,get,\0,,-1\n"},
        {"ts,op,key,value_size,ttl\n", "000000000,set,\0,100,60\n", "000000000,get,\0,,none\n"},
        {"", ".5 [0 lua] \"SETEX\" \"\0\" \"60\" \"v\"\n", ".5 [0 lua] \"GET\" \"\0\"\n"},
        {"", ".5 [0 lua] \"SET\" \"\0\" \"v\" \"px\" \"60000\"\n", ".5 [0 lua] \"EXISTS\" \"\0\"\n"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        test_context("form %zu", i);
        write_expiring(forms[i][0], forms[i][1], forms[i][2], 3090);
        const char *json = REPLAY_JSON("trace", "--memtable-size", "8KiB");
        EXPECT_COUNT(json, "present", 3000);
        EXPECT_COUNT(json, "absent", 6000);
        EXPECT_COUNT(json, "live_bytes", i < 3 ? 60 * 107 : 60 * 8);
        EXPECT(count_in(json, "filters_on.table_bytes") < 30000); /* Compaction goes by that clock too. */
    }
    const char *untimed = FED_JSON("op,key,ttl\nset,a,60\nget,a,\n", "--json");
    EXPECT(count_in(untimed, "ttls_ignored") == 1 && strstr(untimed, "had a TTL but no time"));
}
END_TEST

START_TEST(a_recorded_miss_is_a_miss)
{
    const char *evicted = "0,a,1,5,1,set,0\n1,a,1,5,1,get,0\n2,a,1,0,1,get,0\n3,a,1,0,1,get,0\n";
    EXPECT_COUNT(FED_JSON(evicted, "--json"), "absent", 2);
    EXPECT_COUNT(FED_JSON(evicted, "--json"), "live_bytes", 0);
    EXPECT_COUNT(FED_JSON(evicted, "--json", "--no-eviction"), "absent", 0);
}
END_TEST

START_TEST(metas_traces_have_the_absent_gets_that_they_record)
{
    const char *json =
        FED_JSON("op_time,key,key_size,op,op_count,size,cache_hits,ttl\n"
                 "1,a,1,SET,1,80,0,0\n1,a,1,GET,30,80,0,0\n" /* The miss that led to the set. */
                 "2,a,1,GET,5,80,5,0\n"
                 "2,b,1,GET,6,20,2,0\n"
                 "3,empty,5,GET,1,0,1,0\n",
                 "--json");
    EXPECT_COUNT(json, "absent", 34);
    EXPECT_COUNT(json, "present", 8);
    EXPECT_COUNT(json, "misses_found", 0);
    json = FED_JSON("key,op,size,key_size\n7,SET,82,1\n7,GET,0,1\n7,GET,82,1\n", "--json");
    EXPECT(strstr(json, "\"trace_format\":\"meta\"") && count_in(json, "absent") == 1);
    EXPECT(count_in(json, "misses_found") == 0 && count_in(json, "hits_not_found") == 0);
}
END_TEST

#define AT(time) #time " [0 127.0.0.1:1] "

START_TEST(redis_commands_that_read_before_they_write_do_so)
{
    const char *json = FED_JSON(AT(1.0) "\"INCR\" \"hits\"\n"                            /* Absent. */
                                AT(1.0) "\"EXPIRE\" \"hits\" \"10\"\n"                   /* Present. */
                                AT(1.0) "\"SET\" \"lock\" \"a\" \"NX\" \"EXAT\" \"6\"\n" /* Absent. */
                                AT(5.0) "\"SETNX\" \"lock\" \"bb\"\n"                    /* Present. */
                                AT(5.0) "\"INCR\" \"hits\"\n"             /* Present, and keeps its time. */
                                AT(6.0) "\"SET\" \"lock\" \"c\" \"XX\"\n" /* Absent. */
                                AT(6.0) "\"HSET\" \"h\" \"f\" \"123\"\n"  /* Absent. */
                                AT(6.0) "\"PEXPIRE\" \"h\" \"900\"\n"     /* Present. */
                                AT(6.5) "\"PERSIST\" \"h\"\n"             /* Present. */
                                AT(11.0) "\"GETDEL\" \"hits\"\n"          /* Absent. */
                                AT(11.0) "\"HGETALL\" \"h\"\n" AT(11.0) "\"PING\"\n",
                                "--json");
    EXPECT_COUNT(json, "absent", 5);
    EXPECT_COUNT(json, "present", 6);
    EXPECT_COUNT(json, "puts", 7);
    EXPECT_COUNT(json, "skipped", 1);
    EXPECT_COUNT(json, "live_bytes", 1 + 4);
}
END_TEST

START_TEST(a_list_of_keys_is_gets_that_store_the_key_on_a_miss)
{
    static const char *const lists[] = {"/a\n/b \n/a\n\n/c,d\r\n/b\n", "key\n/a\n/b\n/a\n\"/c,d\"\n/b\n"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *json = FED_JSON(lists[i], "--json");
        EXPECT(strstr(json, "\"trace_format\":\"keys\"") && count_in(json, "gets") == 5);
        EXPECT(count_in(json, "absent") == 3 && count_in(json, "puts") == 3);
        EXPECT_COUNT(json, "live_bytes", 300 + 8);
    }
    EXPECT_COUNT(FED_JSON("url,bytes\n/a,7\n/a,7\n", "--trace-format", "keys", "--key", "url", "--size",
                          "bytes", "--json"),
                 "live_bytes", 9);
    EXPECT_REFUSED("New York\nSan Jose\n", "give --trace-format keys", "--json");
    EXPECT_COUNT(FED_JSON("New York\nSan Jose\n", "--trace-format", "keys", "--json"), "absent", 2);
    EXPECT_REFUSED("get a\nput b\n", "--trace-format keys", "--json");
    EXPECT_REFUSED("::1 - - [10/Oct/2030:13:55:36 +0000] \"GET /a HTTP/1.1\" 200 2326 \"-\" \"key\"\n",
                   "is a web server's access log; replay its paths as a list of keys, as in: awk", "--json");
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
    SKIP_UNLESS(strstr(PETAL_UNPACKS, "gzip"), "this build has no zlib");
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
        {"0x61 0 0 0 1\n0x61 10 0 0 1\n", "line 2: \"10\" is an unknown operation"},
        {"0x61 0 0 0 1\n0x6G 0 0 0 1\n", "line 2: \"0x6G\" is not hexadecimal"},
        {"0x61 0 0 0 1\n0 0 0 1\n", "line 2: the row has 4 fields"},
        {"OK\n1.5 [0 lua] \"GET\" \"a\"\n1.5 [0 lua] \"GET\" \"a\n",
         "line 3: the line ends within an argument"},
        {"1.5 [0 lua] \"MSET\" \"a\"\n", "line 1: the command lacks an argument"},
        {"1.5 [0 lua] \"FROB\" \"a\"\n", "line 1: \"FROB\" is an unknown operation"},
        {"1.5 [0 lua] \"PING\"\nError: Server closed the connection\n",
         "line 2: this is not a line of MONITOR"},
        {"time,op,key,ttl\n1,set,a,about 60\n", "line 2: \"about 60\" is not a duration"},
        {"[\n{\"op\":\"get\",\"key\":\"a\"}\n]\n", "line 1: this is a JSON array"},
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

CLI_SUITE(rocksdbs_text_deletes_a_whole_range_in_either_form, keys_expire_on_the_clock_of_the_trace,
          a_recorded_miss_is_a_miss, metas_traces_have_the_absent_gets_that_they_record,
          redis_commands_that_read_before_they_write_do_so,
          a_list_of_keys_is_gets_that_store_the_key_on_a_miss,
          one_workload_gives_the_same_figures_in_every_format,
          keys_that_hit_before_any_write_are_stored_first, a_meta_row_stands_for_several_operations,
          rocksdbs_types_are_read_and_its_column_families_stay_apart,
          flags_name_the_columns_and_the_operations, several_files_are_one_trace,
          a_bad_row_gives_file_line_and_cause, mistakes_in_the_flags_are_refused_by_name)
