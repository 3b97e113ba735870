/* Look-ups in a result that several reports share. */
#ifndef HA_ROWS_H
#define HA_ROWS_H

#include "report.h"

static inline const ha_process_row *ha_process_at(const ha_result *result, int64_t row)
{
    return HA_AT(ha_process_row, result->processes, row);
}

/* The finding that gives an attempt its verdict, or a note; NULL if it has none. */
const ha_finding_row *ha_first_finding(const ha_result *result, int64_t attempt);

/* In a job where some timed out, the ranks with logs that did not; else NULL. The caller frees it. */
char *ha_ranks_without_timeout(const ha_result *result, int max_ranges);

/* "rank 35  worker-4  10.0.0.5  device 3  pid 4251", less what is not known. The caller frees it. */
char *ha_describe_process(const ha_process_row *process);

const char *ha_comm_name(const ha_result *result, const ha_member_row *member);

/* A flag per process row, which the caller frees; NULL if none is set. */
bool *ha_select_processes(const ha_result *result, const ha_selection *selection, GError **error);

#endif
