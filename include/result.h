/* The outcome of an audit: the tables of the result file, from which every report is made. docs/results.md explains
 * each column. Columns named after a table's row (`process`, `finding`, ...) hold that row's number. */
#ifndef HA_RESULT_H
#define HA_RESULT_H

#include "failure.h"
#include "summary.h"
#include "text.h"

enum { HA_FORMAT_VERSION = 1, HA_JSON_SCHEMA = 1 };

typedef enum { HA_EXIT_CLEAN, HA_EXIT_FAULT, HA_EXIT_CANNOT_RUN, HA_EXIT_UNDECIDED } ha_exit;

#define HA_CLEAN "clean"
#define HA_FAULT "fault"
#define HA_UNDECIDED "undecided"
#define HA_NOTE "note" /* a finding that does not bear on the verdict */

#define HA_TIMED_OUT "timed out" /* how the state of such a process begins */

/* What evidence rows that quote a console log show. */
#define HA_OWN_CONSOLE "its console"
#define HA_HOST_CONSOLE "its host's console"

#define HA_RUN_COLUMNS(C)                                                                                              \
    C(TEXT, program_version)                                                                                           \
    C(TEXT, inputs)                                                                                                    \
    C(TEXT, signature)                                                                                                 \
    C(TEXT, verdict)                                                                                                   \
    C(TEXT, stage)                                                                                                     \
    C(TEXT, cause)                                                                                                     \
    C(TEXT, summary)                                                                                                   \
    C(INT, attempt)                                                                                                    \
    C(TIME, stall_time)                                                                                                \
    C(INT, files)                                                                                                      \
    C(INT, bytes)                                                                                                      \
    C(INT, lines)                                                                                                      \
    C(INT, nodes)                                                                                                      \
    C(INT, ranks)                                                                                                      \
    C(INT, ranks_not_collected)                                                                                        \
    C(INT, ranks_timed_out)                                                                                            \
    C(INT, victims)                                                                                                    \
    C(INT, communicators)                                                                                              \
    C(INT, communicators_compared)                                                                                     \
    C(INT, operators)

#define HA_ATTEMPT_COLUMNS(C)                                                                                          \
    C(TIME, first_time) C(TIME, last_time) C(INT, ranks) C(TEXT, verdict) C(TEXT, stage) C(TEXT, cause) C(TEXT, summary)

#define HA_PROCESS_COLUMNS(C)                                                                                          \
    C(INT, attempt)                                                                                                    \
    C(TEXT, node)                                                                                                      \
    C(TEXT, server)                                                                                                    \
    C(INT, device)                                                                                                     \
    C(INT, logic_device)                                                                                               \
    C(INT, pid)                                                                                                        \
    C(INT, rank)                                                                                                       \
    C(TEXT, role)                                                                                                      \
    C(TEXT, state)                                                                                                     \
    C(TIME, first_time)                                                                                                \
    C(TIME, last_time)

#define HA_COMMUNICATOR_COLUMNS(C)                                                                                     \
    C(INT, attempt) C(TEXT, name) C(TEXT, root_id) C(INT, size) C(INT, members) C(TEXT, comparison)

#define HA_MEMBER_COLUMNS(C)                                                                                           \
    C(INT, communicator)                                                                                               \
    C(INT, process)                                                                                                    \
    C(INT, comm_rank)                                                                                                  \
    C(TEXT, channel)                                                                                                   \
    C(INT, peer)                                                                                                       \
    C(INT, length)                                                                                                     \
    C(HASH, fingerprint_high)                                                                                          \
    C(HASH, fingerprint_low)

#define HA_COUNT_COLUMNS(C) C(INT, process) C(TEXT, event) C(INT, count)
#define HA_SETTING_COLUMNS(C) C(TEXT, name) C(TEXT, value) C(INT, processes) C(TEXT, ranks)

#define HA_FINDING_COLUMNS(C)                                                                                          \
    C(INT, attempt)                                                                                                    \
    C(TEXT, verdict)                                                                                                   \
    C(TEXT, stage)                                                                                                     \
    C(TEXT, cause)                                                                                                     \
    C(TIME, time)                                                                                                      \
    C(TEXT, comm)                                                                                                      \
    C(TEXT, error)                                                                                                     \
    C(TEXT, difference)                                                                                                \
    C(INT, position)                                                                                                   \
    C(INT, victims)                                                                                                    \
    C(TEXT, summary)                                                                                                   \
    C(TEXT, next_step)                                                                                                 \
    C(TEXT, command)

#define HA_SUSPECT_COLUMNS(C) C(INT, finding) C(INT, process) C(TEXT, comm) C(INT, comm_rank)
#define HA_EVIDENCE_COLUMNS(C) C(INT, finding) C(INT, process) C(TEXT, shows) HA_PLACE_COLUMNS(C)

#define HA_CHAIN_COLUMNS(C)                                                                                            \
    C(INT, finding) C(INT, depth) C(INT, count) C(TEXT, ranks) C(TEXT, waits_in) C(TEXT, waits_for) C(INT, in_cycle)

#define HA_MOMENT_COLUMNS(C) C(TIME, time) C(TEXT, kind) C(TEXT, text)

#define HA_OPERATOR_COLUMNS(C)                                                                                         \
    C(INT, finding)                                                                                                    \
    C(INT, communicator)                                                                                               \
    C(TEXT, channel)                                                                                                   \
    C(INT, step)                                                                                                       \
    C(INT, side)                                                                                                       \
    C(TEXT, ranks)                                                                                                     \
    C(INT, differs)                                                                                                    \
    C(INT, position)                                                                                                   \
    HA_PLACE_COLUMNS(C)

#define HA_RESULT_TABLES(T)                                                                                            \
    T(run, ha_run, HA_RUN_COLUMNS, "One row: what was audited, and the verdict of the chosen attempt")                 \
    T(attempts, ha_attempt_row, HA_ATTEMPT_COLUMNS, "Sets of processes that ran together, oldest first")               \
    T(processes, ha_process_row, HA_PROCESS_COLUMNS, "Training processes, and ranks known only from others' logs")     \
    T(communicators, ha_communicator_row, HA_COMMUNICATOR_COLUMNS, "Communicators and how their members compared")     \
    T(members, ha_member_row, HA_MEMBER_COLUMNS, "Each member's operator sequences: length and fingerprint")           \
    T(event_counts, ha_count_row, HA_COUNT_COLUMNS, "Operators, errors and events per process")                        \
    T(settings, ha_setting_row, HA_SETTING_COLUMNS, "Settings and versions that differ between ranks")                 \
    T(findings, ha_finding_row, HA_FINDING_COLUMNS, "Faults, open questions and notes, the earliest fault first")      \
    T(suspects, ha_suspect_row, HA_SUSPECT_COLUMNS, "The culprits of a fault, or the candidates of another finding")   \
    T(evidence, ha_evidence_row, HA_EVIDENCE_COLUMNS, "The log lines that support each finding")                       \
    T(chain, ha_chain_row, HA_CHAIN_COLUMNS, "Who waited for whom, from the root outwards, equal ranks folded")        \
    T(timeline, ha_moment_row, HA_MOMENT_COLUMNS, "The chosen attempt's key moments, on one host's clock")             \
    T(operators, ha_operator_row, HA_OPERATOR_COLUMNS, "Members' operators side by side around a difference")          \
    T(unread, ha_unread_row, HA_UNREAD_COLUMNS, "Input that could not be read")

HA_RESULT_TABLES(HA_AS_ROW_TYPE)

typedef struct {
    ha_store store;
    HA_RESULT_TABLES(HA_AS_TABLE)
} ha_result;

ha_result *ha_result_new(void);
void ha_result_free(ha_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_result, ha_result_free)

static inline ha_run *ha_run_of(const ha_result *result)
{
    return HA_AT(ha_run, result->run, 0);
}

/* Copies every string into the result as ha_printable gives it, so that no report need check. */
void ha_result_own_text(ha_result *result);

ha_exit ha_exit_for(const char *verdict);

#endif
