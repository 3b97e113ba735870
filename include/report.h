/* A result as HDF5, text, JSON, CSV and HTML, and a store of results as a history. */
#ifndef HA_REPORT_H
#define HA_REPORT_H

#include <stdio.h>

#include "result.h"

typedef enum { HA_RESULT_FILE, HA_HTML_FILE } ha_output_kind;

/* Fails unless the path can be written and holds nothing but an earlier output of this kind. */
bool ha_check_output(const char *path, ha_output_kind kind, GError **error);

/* These replace the file in one step, or leave it as it was. HDF5 is not thread-safe: one thread at a time. */
bool ha_write_result(const ha_result *result, const char *path, GError **error);
bool ha_write_html(const ha_result *result, const char *path, GError **error);

typedef enum { HA_READ_ALL, HA_READ_RUN_ONLY, HA_READ_FAULTS_ONLY } ha_reading;

/* The caller owns the result. Every row number in it has been checked. */
ha_result *ha_read_result(const char *path, ha_reading reading, GError **error);

typedef struct {
    FILE *out;
    bool colour;
    int width;
} ha_terminal;

/* Colour only on a terminal, and not under NO_COLOR. */
ha_terminal ha_terminal_for(FILE *out);

void ha_print_report(const ha_result *result, const ha_terminal *terminal);
void ha_print_json(const ha_result *result, FILE *out);

/* The members' operators side by side. Fails if the result has none for this communicator. */
bool ha_print_diff(const ha_result *result, const char *comm, const ha_terminal *terminal, GError **error);

/* Some of the chosen attempt's processes. An unset field selects all. */
typedef struct {
    int64_t rank;
    const char *node, *comm;
} ha_selection;

typedef enum { HA_AS_TEXT, HA_AS_JSON, HA_AS_CSV } ha_style;

/* These fail if nothing is selected. */
bool ha_print_selection(const ha_result *result, const ha_selection *selection, ha_style style,
                        const ha_terminal *terminal, GError **error);
bool ha_print_counts(const ha_result *result, const ha_selection *selection, bool by_node, ha_style style, FILE *out,
                     GError **error);

/* `verdict` is NULL for a job that could not be audited, and `summary` then says why. */
#define HA_BATCH_JOB_COLUMNS(C)                                                                                        \
    C(TEXT, job) C(INT, bytes) C(INT, unchanged) C(TEXT, verdict) C(TEXT, cause) C(INT, ranks) C(TEXT, summary)
#define HA_BATCH_TABLES(T) T(jobs, ha_batch_job, HA_BATCH_JOB_COLUMNS, "the jobs of a batch")

HA_BATCH_TABLES(HA_AS_ROW_TYPE)

typedef struct {
    ha_store store;
    HA_BATCH_TABLES(HA_AS_TABLE)
} ha_batch;

/* Release it with ha_store_clear. */
void ha_batch_init(ha_batch *batch);

/* Sorts the jobs, the worst first. */
void ha_print_digest(ha_batch *batch, ha_style style, const ha_terminal *terminal);

typedef struct {
    const char *store;
    const char *hosts_file; /* may be NULL */
    bool json, exclude_list;
} ha_history_options;

bool ha_print_history(const ha_history_options *options, const ha_terminal *terminal, GError **error);

#endif
