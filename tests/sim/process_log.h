/* The logs of one process: record headers, order in time, rotation and file names. */
#ifndef SIM_PROCESS_LOG_H
#define SIM_PROCESS_LOG_H

#include "store.h"

/* Who writes a record, at which level and into which file. */
typedef enum {
    HCCL_RUN,
    RUNTIME_RUN,
    HCCL_ERROR,
    RUNTIME_ERROR,
    DRV_ERROR,
    HCCL_INFO,
    RUNTIME_INFO,
    ASCENDCL_INFO,
    GE_INFO,
    DRV_INFO,
    APP_INFO,
    DEVICE_RUN,
    DEVICE_ERROR,
    APPLICATION, /* the console; its records have no header and may hold several lines */
} sim_voice;

/* What rotation and congestion took from a job's logs. */
typedef struct {
    bool split;          /* some log spans several files */
    bool heads;          /* init lines */
    bool fault_operator; /* Entry lines at the faulty operator */
    bool failure;        /* lines written after the stall */
} sim_losses;

typedef struct sim_log_files sim_log_files;

typedef struct {
    const sim_job *job;
    const sim_rank *rank;
    sim_losses *losses;
    sim_time now; /* of the next record; each record moves it on a little */
    sim_log_files *files;
} sim_log;

enum { TIME_TEXT_SIZE = sizeof "2025-01-01-00:00:00.000.000" };

/* One log serves every process in turn, so that its buffers are reused. It borrows `store`. Free it with log_free. */
sim_log *log_new(sim_store *store);
void log_free(sim_log *log);

/* The arguments are borrowed until log_end_process, which saves the files and adds to `losses`. */
void log_begin_process(sim_log *log, const sim_job *job, const sim_rank *rank, sim_losses *losses);
void log_end_process(sim_log *log);

/* Schedules a record for `log->now`, in any order of time. `where` is a static "file:line". Records dated after the
 * end of the process are left out. */
void say(sim_log *log, sim_voice voice, const char *where, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Writes a record at once, after the scheduled ones that precede it. For the bulk of the log: calls must come in
 * order of time, and after every call to say. */
void log_write(sim_log *log, sim_voice voice, const char *where, const char *message, size_t length);
void log_write_chatter(sim_log *log);

/* Notes that the next run-log record shows the faulty operator, so that its loss is known. */
void log_mark_fault_operator(sim_log *log);

/* Spells `time` as this process's host would. */
void log_format_time(sim_log *log, sim_time time, char text[TIME_TEXT_SIZE]);

static inline bool log_since(const sim_log *log, int cann)
{
    return log->job->options.cann >= cann;
}

#endif
