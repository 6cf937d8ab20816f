#include "input/file_format.h"

#include "input/names.h"
#include "system/system.h"

#define SIGNATURE(text) .bytes = {text, sizeof(text) - 1}

typedef struct signature {
    petal_slice bytes;
    size_t offset;
    const char *meaning;
} signature;

static const char *find_signature(const signature *known, size_t count, petal_slice start)
{
    for (size_t i = 0; i < count; i++)
        if (start.size >= known[i].offset + known[i].bytes.size &&
            memcmp((const char *)start.data + known[i].offset, known[i].bytes.data, known[i].bytes.size) == 0)
            return known[i].meaning;
    return NULL;
}

const char *compression_of(petal_slice start)
{
    static const signature known[] = {
        {SIGNATURE("\x1f\x8b\x08"), .meaning = "gzip"},
        {SIGNATURE("\x28\xb5\x2f\xfd"), .meaning = "zstd"},
        {SIGNATURE("\x50\x2a\x4d\x18"), .meaning = "zstd"}, /* pzstd starts with a skippable frame. */
        {SIGNATURE("\xfd\x37zXZ\0"), .meaning = "xz"},
        {SIGNATURE("\x04\x22\x4d\x18"), .meaning = "lz4"},
    };
    /* A key may well start with "BZh9", so the mark of the first block, or of the end, must follow. */
    static const signature bzip2_marks[] = {{SIGNATURE("1AY&SY"), 4, "bzip2"},
                                            {SIGNATURE("\x17\x72\x45\x38\x50\x90"), 4, "bzip2"}};
    if (slice_starts_with(start, petal_str("BZh")))
        return find_signature(bzip2_marks, COUNT_OF(bzip2_marks), start);
    return find_signature(known, COUNT_OF(known), start);
}

const char *encoding_of_mark(petal_slice start)
{
    static const signature known[] = {{SIGNATURE("\xff\xfe\0\0"), .meaning = "UTF-32LE"},
                                      {SIGNATURE("\0\0\xfe\xff"), .meaning = "UTF-32BE"},
                                      {SIGNATURE("\xff\xfe"), .meaning = "UTF-16LE"},
                                      {SIGNATURE("\xfe\xff"), .meaning = "UTF-16BE"}};
    return find_signature(known, COUNT_OF(known), start);
}

const char rocksdb_trace_advice[] = "is a trace of RocksDB; petal replay reads it";

const char *binary_format_advice(petal_slice start)
{
    static const signature known[] = {
        {SIGNATURE("PK\3\4"),
         .meaning = "is a ZIP archive or a workbook; unpack it, or save the sheet as CSV"},
        {SIGNATURE("7z\xbc\xaf\x27\x1c"), .meaning = "is a 7-Zip archive; unpack it"},
        {SIGNATURE("ustar\0"), 257, "is a tar archive; unpack it"},
        {SIGNATURE("ustar  \0"), 257, "is a tar archive; unpack it"},
        {SIGNATURE("\xd0\xcf\x11\xe0"), .meaning = "is an Excel workbook; save the sheet as CSV"},
        {SIGNATURE("SQLite format 3\0"), .meaning = "is an SQLite database; " EXPORT_ADVICE},
        {SIGNATURE("\xde\xc0\xef\xbe"), 16, "is an LMDB database; " EXPORT_ADVICE},
        {SIGNATURE("feedcafedeadbeef"), 13, rocksdb_trace_advice},
        {SIGNATURE("\x10"
                   "feedcafedeadbeef"),
         13, "is RocksDB's trace of its block cache or I/O, and no trace of queries"},
        {SIGNATURE("\x1f\x9d\x90"), .meaning = "is a .Z archive; pipe it through gzip -dc"},
        {SIGNATURE("\x02\x21\x4c\x18"), .meaning = "is in LZ4's legacy format; pipe it through lz4 -dc"},
        {SIGNATURE("PAR1\x15"), .meaning = "is a Parquet file; export it as CSV"},
    };
    const char *advice = find_signature(known, COUNT_OF(known), start);
    /* A key may hold those words too, but a trace's first record is of type 1. */
    return advice == rocksdb_trace_advice && ((const char *)start.data)[8] != 1 ? NULL : advice;
}

/* Takes the last extension off `name` and returns it, without its dot. */
static petal_slice take_extension(petal_slice *name)
{
    const char *text = name->data;
    size_t start = name->size;
    while (start > 0 && !strchr("." PATH_SEPARATORS, text[start - 1]))
        start--;
    if (start == 0 || text[start - 1] != '.')
        return slice_of("", 0);
    const petal_slice extension = slice_of(text + start, name->size - start);
    name->size = start - 1;
    return extension;
}

static bool is_compressors_suffix(petal_slice extension)
{
    static const char *const suffixes[] = {"gz", "gzip", "zst", "zstd", "xz", "bz2", "bzip2", "lz4"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_same_name(extension, petal_str(suffixes[i])))
            return true;
    return false;
}

file_format format_of_path(const char *path)
{
    static const struct {
        const char *extension;
        file_format format;
    } known[] = {{"csv", FORMAT_CSV},     {"tsv", FORMAT_TSV},      {"tab", FORMAT_TSV},
                 {"jsonl", FORMAT_JSONL}, {"ndjson", FORMAT_JSONL}, {"json", FORMAT_JSONL}};
    petal_slice name = petal_str(path);
    petal_slice extension = take_extension(&name);
    if (is_compressors_suffix(extension))
        extension = take_extension(&name);
    if (extension.size > 0 && strspn(extension.data, "0123456789") == extension.size)
        extension = take_extension(&name);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_same_name(extension, petal_str(known[i].extension)))
            return known[i].format;
    return FORMAT_LINES;
}
