/* What Redis's MONITOR prints: a line for each command, with its time, database and client, and no answer.
 *
 *   1700000000.123456 [0 127.0.0.1:50000] "SET" "a \"key\"" "\xff" "EX" "60"
 *
 * A script's commands have lines of their own. A hash, list or set is replayed as one value. */
#include "trace/reader.h"

#include "cli/encoding.h"
#include "system/system.h"

/* The commands that are more than an op_kind on the first key. */
enum {
    GET_ALL = OP_SKIP + 1,
    DELETE_ALL,
    PUT_PAIRS,
    FILL_PAIRS,
    SET,
    SETEX,
    GETEX,
    GETSET,
    GETDEL,
    EXPIRE,
    GROW,
    FLUSH
};

static const op_names commands[] = {
    {" get strlen getrange getbit bitcount bitpos ttl pttl expiretime pexpiretime type dump hget hmget "
     "hgetall hexists hlen hkeys hvals hscan hstrlen hrandfield lrange llen lindex lpos smembers sismember "
     "smismember scard srandmember sscan zscore zmscore zcard zcount zrank zrevrank zrange zrevrange "
     "zrangebyscore zrevrangebyscore zrangebylex zscan xlen xrange xrevrange geopos geodist geosearch "
     "georadius json.get ",
     OP_GET},
    {" set ", SET},
    {" setex psetex ", SETEX},
    {" mset ", PUT_PAIRS},
    {" setnx msetnx ", FILL_PAIRS},
    {" mget exists touch sinter sunion sdiff pfcount ", GET_ALL},
    {" del unlink ", DELETE_ALL},
    {" expire pexpire expireat pexpireat ", EXPIRE},
    {" persist ", OP_EXPIRE},
    {" getex ", GETEX},
    {" getset ", GETSET},
    {" getdel ", GETDEL},
    {" flushdb flushall ", FLUSH},
    {" incr decr incrby decrby incrbyfloat ", OP_UPSERT},
    {" append setrange setbit bitfield hset hmset hsetnx hincrby hincrbyfloat lpush rpush sadd zadd zincrby "
     "pfadd xadd geoadd json.set ",
     GROW},
    {" hdel lpushx rpushx lpop rpop blpop brpop lrem ltrim lset linsert srem spop zrem zremrangebyscore "
     "zremrangebyrank zpopmin zpopmax xtrim xdel xack ",
     OP_CHANGE},
    {" ping echo info time select auth hello client config command cluster readonly role quit reset dbsize "
     "scan keys randomkey memory object slowlog latency multi exec discard watch unwatch wait eval evalsha "
     "eval_ro evalsha_ro fcall fcall_ro script function publish subscribe psubscribe unsubscribe "
     "punsubscribe pubsub ",
     OP_SKIP},
    {0}};

typedef struct command {
    trace_reader *reader;
    trace_op op;
    uint64_t database;
    petal_slice rest; /* The words that have not been taken, still quoted. */
} command;

/* Reads all but the words. A client's address may have brackets of its own. */
static bool split_line(petal_slice line, command *out)
{
    line = text_trim(line);
    line = slice_from(line, slice_starts_with(line, petal_str("+"))); /* As the protocol has it. */
    const char *start = line.data;
    const char *open = memmem(start, line.size, " [", 2);
    const char *close = memmem(start, line.size, "] \"", 3);
    const char *space = open && close > open ? memchr(open + 2, ' ', (size_t)(close - open)) : NULL;
    if (!space || !read_thousandths(slice_of(start, (size_t)(open - start)), &out->op.time) ||
        !read_thousandths(slice_of(open + 2, (size_t)(space - open - 2)), &out->database))
        return false;
    out->database /= 1000;
    out->rest = slice_from(line, (size_t)(close + 2 - start));
    return true;
}

bool looks_like_redis(petal_slice line)
{
    return split_line(line, &(command){0});
}

/* The word lies in `into`. */
static petal_status take_word(command *self, buffer *into, petal_slice *word, petal_error *error)
{
    const char *text = self->rest.data;
    const size_t size = self->rest.size;
    if (size == 0 || text[0] != '"')
        return fail_usage(error, size ? "an argument is not in quotes" : "the command lacks an argument");
    size_t i = 1;
    for (into->size = 0; i < size && text[i] != '"'; i++) {
        const bool is_escape = text[i] == '\\' && i + 1 < size;
        i += is_escape;
        const char *named = is_escape && text[i] ? strchr("nrtab", text[i]) : NULL;
        if (is_escape && text[i] == 'x' && i + 2 < size && hex_decode(into, slice_of(text + i + 1, 2)))
            i += 2;
        else
            buffer_append_byte(into, (char)(named ? "\n\r\t\a\b"[5 - strlen(named)] : text[i]));
    }
    if (i == size)
        return fail_usage(error, "the line ends within an argument");
    self->rest = text_trim(slice_from(self->rest, i + 1));
    *word = buffer_slice(into);
    return PETAL_OK;
}

/* Adds the next word, or all that are left, to the value's size. */
static petal_status take_value(command *self, bool all, petal_error *error)
{
    petal_slice word;
    size_t size = 0;
    for (bool more = !all || self->rest.size; more; more = all && self->rest.size) {
        TRY(take_word(self, &self->reader->end, &word, error));
        size += word.size;
    }
    self->op.value_size = (uint32_t)(size < PETAL_MAX_VALUE_SIZE ? size : PETAL_MAX_VALUE_SIZE);
    return PETAL_OK;
}

/* `name` starts with P for milliseconds, and ends with AT for a Unix time. One that is past ends at once. */
static petal_status take_ttl(command *self, petal_slice name, petal_error *error)
{
    const char *letters = name.data;
    const bool is_milliseconds = (letters[0] | 0x20) == 'p';
    const uint64_t since = (letters[name.size - 1] | 0x20) == 't' ? self->op.time : 0;
    petal_slice word;
    uint64_t time = 0;
    TRY(take_word(self, &self->reader->end, &word, error));
    time = !read_thousandths(word, &time) ? 0 : is_milliseconds ? time / 1000 : time;
    self->op.ttl = time > since ? time - since : 1;
    return PETAL_OK;
}

static bool is_among(petal_slice word, const char *names)
{
    return word.size < 16 &&
           strcasestr(names, phrase_of(" %.*s ", (int)word.size, (const char *)word.data).text);
}

/* Of SET and GETEX. */
static petal_status take_options(command *self, petal_error *error)
{
    trace_op *op = &self->op;
    for (petal_slice word; self->rest.size;) {
        TRY(take_word(self, &self->reader->end, &word, error));
        if (op->kind == OP_GET)
            op->kind = OP_EXPIRE;
        if (is_among(word, " ex px exat pxat ") && word.size >= 2)
            TRY(take_ttl(self, word, error));
        else if (is_among(word, " nx xx "))
            op->kind = is_among(word, " nx ") ? OP_FILL : OP_REPLACE;
        else if (is_among(word, " keepttl "))
            op->kind = op->kind == OP_REPLACE ? OP_CHANGE : OP_UPSERT;
    }
    return PETAL_OK;
}

static petal_status emit(command *self, op_kind kind, petal_error *error)
{
    self->op.kind = kind;
    return reader_emit(self->reader, self->op, self->database, error);
}

/* The command's first key, or its next, has been taken. */
static petal_status run_on_key(command *self, int meaning, petal_slice name, petal_error *error)
{
    self->reader->summary->collections += meaning == GROW || meaning == OP_CHANGE;
    if (meaning == SETEX || meaning == EXPIRE)
        TRY(take_ttl(self, name, error));
    switch (meaning) {
    case GET_ALL:
    case DELETE_ALL:
        return emit(self, meaning == GET_ALL ? OP_GET : OP_DELETE, error);
    case PUT_PAIRS:
    case FILL_PAIRS:
    case SETEX:
        TRY(take_value(self, false, error));
        return emit(self, meaning == FILL_PAIRS ? OP_FILL : OP_PUT, error);
    case SET:
    case GETEX:
        self->op.kind = meaning == SET ? OP_PUT : OP_GET;
        TRY(meaning == SET ? take_value(self, false, error) : PETAL_OK);
        TRY(take_options(self, error));
        return emit(self, self->op.kind, error);
    case GETSET:
    case GETDEL:
        TRY(take_value(self, true, error));
        TRY(emit(self, OP_GET, error));
        return emit(self, meaning == GETSET ? OP_PUT : OP_DELETE, error);
    default:
        TRY(take_value(self, true, error));
        return emit(self,
                    meaning == EXPIRE ? OP_EXPIRE
                    : meaning == GROW ? OP_UPSERT
                                      : (op_kind)meaning,
                    error);
    }
}

petal_status redis_read_line(trace_reader *self, petal_error *error)
{
    TRY(text_source_next(&self->source, error));
    const petal_slice line = text_trim(self->source.line);
    command each = {.reader = self};
    if (line.size == 0 || is_among(line, " ok +ok "))
        return PETAL_OK;
    if (!split_line(line, &each))
        return fail_usage(
            error, "this is not a line of MONITOR, such as: 1700000000.5 [0 127.0.0.1:5000] \"GET\" \"a\"");
    petal_slice word;
    int meaning = 0;
    TRY(take_word(&each, &self->key, &word, error));
    TRY(reader_find_op(self, commands, word, &meaning, error));
    const phrase name = format_brief(text_trim(word));
    if (meaning == FLUSH) { /* The other databases lie after the first. */
        const bool is_all = strcasestr(name.text, "all");
        each.database = is_all ? 0 : each.database;
        each.op.key = petal_str("");
        each.op.end = petal_str(is_all ? "\xff\xff\xff" : "\xff\xff");
    }
    if (meaning == FLUSH || meaning == OP_SKIP)
        return emit(&each, meaning == FLUSH ? OP_DELETE_RANGE : OP_SKIP, error);
    do {
        TRY(take_word(&each, &self->key, &each.op.key, error));
        TRY(run_on_key(&each, meaning, petal_str(name.text), error));
    } while (each.rest.size && meaning >= GET_ALL && meaning <= FILL_PAIRS);
    return PETAL_OK;
}
