/* What a process of a played job logs, spelt as each CANN version spells it. Where the form of a line is not known
 * for Ascend 950, the 9.2 line stands in; 8.0 has the error lines of 8.1. */
#ifndef SIM_LINES_H
#define SIM_LINES_H

#include "process_log.h"

/* Settings, communicator init and its failures, and destruction. */
void say_startup(sim_log *log);
void say_shutdown(sim_log *log);

/* All that a helper process logs, such as a data loader: no HCCL line. */
void say_child_process(sim_log *log);

/* The link failure, if this process takes part in one. */
void say_link_failure(sim_log *log);

/* EI0019. Socket type 2 is a host port; 0 and 1 are device ports. */
void say_port_in_use(sim_log *log, int socket_type);

/* Progress, waits, heartbeat events, the process's own errors and its task exception. */
void say_execution(sim_log *log);

/* Entry and exit lines, and the chatter around them. Comes last: see log_write. */
void write_operators(sim_log *log);

enum { TAG_SIZE = 128, BUFFER_MIB = 200, ODD_BUFFER_MIB = 512 };

/* The strings returned are static. */
const char *cann_version(const sim_log *log, bool outdated);
void format_tag(const sim_log *log, const sim_op *op, char tag[TAG_SIZE]);
const char *operator_name(const sim_log *log, const sim_op *op);
const char *type_name(const sim_op *op);
const char *reduce_name(const sim_op *op);

/* An error record as the framework prints it on the console. */
void say_console_error(sim_log *log, const char *code, const char *title, const char *message);

static inline bool is_batched(const sim_log *log, const sim_op *op)
{
    return op_is_p2p(op) && log->job->options.p2p == P2P_BATCH;
}

static inline bool suffers(const sim_log *log, int fault)
{
    return log->job->fault.kind == fault && log->job->fault.culprit == log->rank->id;
}

#endif
