#include "workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OPERATIONS_PER_KEY 4
#define SMALLEST_VALUE 50

uint64_t next_random(uint64_t *state)
{
    *state = (*state * UINT64_C(6364136223846793005)) + UINT64_C(1442695040888963407);
    return *state >> 32;
}

/* The fifth power makes half of all operations go to 3% of the keys, as in a Zipf law with an exponent of
 * 0.8. */
operation *workload_new(size_t count)
{
    const size_t keys = (count / OPERATIONS_PER_KEY) + 1;
    operation *operations = calloc(count, sizeof *operations);
    uint8_t *sizes = calloc(keys, 1);
    uint64_t random = 1;
    for (size_t i = 0; operations && sizes && i < count; i++) {
        const size_t number = (size_t)((double)keys * pow((double)next_random(&random) * 0x1p-32, 5));
        const uint64_t roll = next_random(&random) % 100;
        operation *op = &operations[i];
        op->kind = roll < 85 || number % 3 == 0 ? GET : roll < 99 ? PUT : DELETE;
        if (op->kind == PUT)
            sizes[number] =
                (uint8_t)(SMALLEST_VALUE + (next_random(&random) % (LARGEST_VALUE - SMALLEST_VALUE + 1)));
        else if (op->kind == DELETE)
            sizes[number] = 0;
        op->size = sizes[number];
        const uint64_t scattered = number * UINT64_C(0x9e3779b97f4a7c15);
        for (int digit = 0; digit < KEY_SIZE; digit++)
            op->key[digit] = "0123456789abcdef"[scattered >> (60 - 4 * digit) & 15];
    }
    if (!sizes)
        free(operations);
    operations = sizes ? operations : NULL;
    free(sizes);
    return operations;
}

static const char *const names[] = {[GET] = "get", [PUT] = "set", [DELETE] = "delete"};

static void write_csv(FILE *file, const operation *op)
{
    fprintf(file, "%s,%.16s,%d\n", names[op->kind], op->key, op->size);
}

static void write_json(FILE *file, const operation *op)
{
    fprintf(file, "{\"op\":\"%s\",\"key\":\"%.16s\",\"value_size\":%d}\n", names[op->kind], op->key,
            op->size);
}

static void write_twitter(FILE *file, const operation *op)
{
    fprintf(file, "1234,%.16s,16,%d,17,%s,0\n", op->key, op->size, names[op->kind]);
}

static void write_meta(FILE *file, const operation *op)
{
    static const char *const capitals[] = {[GET] = "GET", [PUT] = "SET", [DELETE] = "DELETE"};
    fprintf(file, "%.16s,%s,%d,1,16\n", op->key, capitals[op->kind], op->size);
}

static void write_rocksdb(FILE *file, const operation *op)
{
    fputs("0x", file);
    for (int i = 0; i < KEY_SIZE; i++)
        fprintf(file, "%02X", (unsigned)op->key[i]);
    fprintf(file, " %d 0 %d 1700000000000000\n", op->kind, op->kind == PUT ? op->size : 0);
}

bool workload_write(const operation *operations, size_t count, const char *format, FILE *file)
{
    static const struct {
        const char *name, *header;
        void (*write_row)(FILE *file, const operation *op);
    } formats[] = {{"csv", "op,key,value_size\n", write_csv},
                   {"jsonl", "", write_json},
                   {"twitter", "", write_twitter},
                   {"meta", "key,op,size,op_count,key_size\n", write_meta},
                   {"rocksdb", "", write_rocksdb}};
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++) {
        if (strcmp(format, formats[f].name) != 0)
            continue;
        fputs(formats[f].header, file);
        for (size_t i = 0; i < count; i++)
            formats[f].write_row(file, &operations[i]);
        return true;
    }
    return false;
}
