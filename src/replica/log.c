/* The public calls on a log. */
#include "replica/checkpoint.h"
#include "replica/create.h"
#include "replica/history.h"
#include "replica/options.h"
#include "replica/pipeline.h"

struct petal_log {
    pt_connection connection;
    pthread_mutex_t mutex; /* Guards the pipeline. */
    pt_pipeline pipeline;
};

static petal_status check_handle(const petal_log *log, petal_error *error)
{
    return log ? pt_connection_check(&log->connection, error) : pt_fail_null(error, "the log");
}

petal_status petal_log_create(const char *url, const petal_replica_options *options, petal_error *error)
{
    petal_error own;
    petal_replica_options checked;
    petal_status status = pt_copy_options(options, &checked, sizeof checked, &own);
    if (status != PETAL_OK)
        return pt_report(error, status, &own);
    pt_connection connection;
    status = pt_connection_open(&connection, url, &checked, &own);
    if (status == PETAL_OK)
        status = pt_create_log(&connection, &checked, &own);
    pt_connection_close(&connection);
    return pt_report(error, status, &own);
}

static void free_log(petal_log *log)
{
    pt_pipeline_deinit(&log->pipeline);
    pt_connection_close(&log->connection);
    pthread_mutex_destroy(&log->mutex);
    free(log);
}

static petal_status start(petal_log *log, const char *url, const petal_replica_options *options,
                          petal_error *error)
{
    petal_replica_options checked;
    TRY(pt_copy_options(options, &checked, sizeof checked, error));
    TRY(pt_connection_open(&log->connection, url, &checked, error));
    TRY(pt_history_join(&log->connection, error));
    return pt_pipeline_init(&log->pipeline, &log->connection, error);
}

petal_status petal_log_open(const char *url, const petal_replica_options *options, petal_log **out,
                            petal_error *error)
{
    petal_error own;
    if (!out)
        return pt_report(error, pt_fail_null(&own, "out"), &own);
    *out = NULL;
    petal_log *log = calloc(1, sizeof *log);
    if (!log)
        return pt_report(error, pt_fail_no_memory(&own), &own);
    log->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    const petal_status status = start(log, url, options, &own);
    if (status == PETAL_OK)
        *out = log;
    else
        free_log(log);
    return pt_report(error, status, &own);
}

petal_status petal_log_append(petal_log *log, const petal_write_options *options, const petal_batch *batch,
                              petal_error *error)
{
    petal_error own;
    petal_write_options checked;
    petal_status status = pt_copy_write_options(options, &checked, &own);
    if (status == PETAL_OK)
        status = check_handle(log, &own);
    if (status == PETAL_OK && batch) {
        pthread_mutex_lock(&log->mutex);
        status = pt_pipeline_append(&log->pipeline, batch, checked.sync, &own);
        pthread_mutex_unlock(&log->mutex);
    }
    return pt_report(error, status, &own);
}

petal_status petal_log_flush(petal_log *log, petal_error *error)
{
    petal_error own;
    petal_status status = check_handle(log, &own);
    if (status == PETAL_OK) {
        pthread_mutex_lock(&log->mutex);
        status = pt_pipeline_flush(&log->pipeline, &own);
        pthread_mutex_unlock(&log->mutex);
    }
    return pt_report(error, status, &own);
}

petal_status petal_log_close(petal_log *log, petal_error *error)
{
    if (!log)
        return PETAL_OK;
    petal_error own;
    petal_status status = check_handle(log, &own);
    if (status == PETAL_OK) {
        status = pt_pipeline_flush(&log->pipeline, &own);
        free_log(log);
    }
    return pt_report(error, status, &own);
}

static petal_status get_info(petal_log *log, petal_log_info *info, petal_error *error)
{
    if (!info)
        return pt_fail_null(error, "info");
    *info = (petal_log_info){0};
    TRY(check_handle(log, error));
    pt_checkpoint checkpoint = {0};
    pt_stream_state state;
    TRY(pt_history_get_state(&log->connection, 0, &state, error));
    const petal_status status = pt_history_find_checkpoint(&log->connection, &checkpoint, NULL, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    *info = (petal_log_info){.log_id = log->connection.log_id,
                             .first_index = state.last ? state.first : 0,
                             .last_index = state.last,
                             .last_time = state.last_time,
                             .bytes = state.bytes,
                             .checkpoint_index = checkpoint.position.index,
                             .checkpoint_bytes = checkpoint.bytes,
                             .max_batch_size = log->connection.max_batch_size,
                             .copies = state.copies,
                             .current_copies = state.current_copies};
    return PETAL_OK;
}

petal_status petal_log_get_info(petal_log *log, petal_log_info *info, petal_error *error)
{
    petal_error own;
    return pt_report(error, get_info(log, info, &own), &own);
}

petal_status petal_log_checkpoint(petal_log *log, const petal_checkpoint_options *options, const char *path,
                                  petal_error *error)
{
    petal_error own;
    petal_checkpoint_options checked;
    petal_status status = check_handle(log, &own);
    if (status == PETAL_OK)
        status = pt_copy_options(options, &checked, sizeof checked, &own);
    if (status == PETAL_OK)
        status = pt_check_reserved(checked.reserved, sizeof checked.reserved, &own);
    if (status == PETAL_OK)
        status = pt_checkpoint_make(&log->connection, path, &checked, &own);
    return pt_report(error, status, &own);
}
