/* What parsing keeps of the logs. Summaries merge in any order to the same rows. */
#ifndef HA_SUMMARY_H
#define HA_SUMMARY_H

#include "clock.h"
#include "sequence.h"

/* The second column names the event in event counts. */
#define HA_EVENT_KINDS(X)                                                                                              \
    X(HA_EV_IGNORED, "ignored")                                                                                        \
    X(HA_EV_OPERATOR, "operator")                                                                                      \
    X(HA_EV_BATCH_ITEM, "batch_item")                                                                                  \
    X(HA_EV_START, "start")                                                                                            \
    X(HA_EV_SETTING, "setting")                                                                                        \
    X(HA_EV_ADDRESS, "address")                                                                                        \
    X(HA_EV_INIT_ENTRY, "init_entry")                                                                                  \
    X(HA_EV_INIT_AGENT, "init_agent")                                                                                  \
    X(HA_EV_INIT_DONE, "init_done")                                                                                    \
    X(HA_EV_DESTROY, "destroy")                                                                                        \
    X(HA_EV_RESUME, "resume")                                                                                          \
    X(HA_EV_FORGIVEN, "errors_forgiven")                                                                               \
    X(HA_EV_HEARTBEAT, "heartbeat")                                                                                    \
    X(HA_EV_WAITING, "report_timeout")                                                                                 \
    X(HA_EV_DEVICE_TIMEOUT, "device_timeout")                                                                          \
    X(HA_EV_TASK, "task_exception")                                                                                    \
    X(HA_EV_TASK_DETAIL, "task_exception_detail")                                                                      \
    X(HA_EV_CQE, "cqe_error")                                                                                          \
    X(HA_EV_LINK, "link_failure")                                                                                      \
    X(HA_EV_LINK_TAG, "link_failure_operator")                                                                         \
    X(HA_EV_DETECT, "link_detect")                                                                                     \
    X(HA_EV_CHECK, "check_failure")                                                                                    \
    X(HA_EV_INCONSISTENT, "op_inconsistent")                                                                           \
    X(HA_EV_PORT, "port_in_use")                                                                                       \
    X(HA_EV_ROOT_TIMEOUT, "init_root_timeout")                                                                         \
    X(HA_EV_CONNECTED, "init_connected_list")                                                                          \
    X(HA_EV_UNCONNECTED, "init_missing_list")                                                                          \
    X(HA_EV_AGENT_TIMEOUT, "init_agent_timeout")                                                                       \
    X(HA_EV_INIT_FAILED, "init_failure")                                                                               \
    X(HA_EV_PEER_GONE, "socket_receive_failure")                                                                       \
    X(HA_EV_OWN_CONFIG, "config_error")                                                                                \
    X(HA_EV_CLUSTER_CONFIG, "cluster_config_error")                                                                    \
    X(HA_EV_OWN_ERROR, "local_error")                                                                                  \
    X(HA_EV_MEMORY, "out_of_memory")                                                                                   \
    X(HA_EV_TRANSFER_ERROR, "transfer_error")                                                                          \
    X(HA_EV_ERROR, "other_error")

typedef enum { HA_EVENT_KINDS(HA_AS_ENUM) HA_EV_KINDS } ha_event_kind;
extern const char *const ha_event_names[HA_EV_KINDS];

/* Which of a communicator's sequences an operator belongs to. */
typedef enum { HA_COLLECTIVES, HA_GRAPH_COLLECTIVES, HA_SENDS, HA_RECEIVES } ha_channel_kind;

/* Heartbeat statuses. HA_BEAT_OTHER ones name no culprit. */
typedef enum { HA_BEAT_CQE, HA_BEAT_STUCK, HA_BEAT_LOST, HA_BEAT_OTHER, HA_BEAT_KINDS } ha_beat_status;
extern const char *const ha_beat_names[HA_BEAT_KINDS];

#define HA_SITE_COUNT_PREFIX "site."
#define HA_OPERATOR_COUNT_PREFIX "operator."

/* `report timeout` repeats every three minutes. A longer gap ends a wait. */
#define HA_WAIT_REPORT_GAP (400 * HA_SECOND)
#define HA_QUICKEST_RESTART (10 * HA_SECOND)

#define HA_PLACE_COLUMNS(C) C(TIME, time) C(TEXT, file) C(INT, line) C(TEXT, text)

#define HA_LOG_PROCESS_COLUMNS(C)                                                                                      \
    C(HASH, id)                                                                                                        \
    C(TEXT, node)                                                                                                      \
    C(INT, pid)                                                                                                        \
    C(TEXT, server)                                                                                                    \
    C(INT, device) /* physical */                                                                                      \
    C(INT, logic_device)                                                                                               \
    C(TEXT, device_ip)                                                                                                 \
    C(TEXT, nic)                                                                                                       \
    C(INT, job_rank) /* as a launcher printed it */                                                                    \
    C(TIME, first_time)                                                                                                \
    C(TIME, last_time)                                                                                                 \
    C(TIME, started)        /* its start-up lines, if they survive */                                                  \
    C(TIME, unbroken_since) /* its last pause between two files, which may have been a restart */                      \
    C(TIME, progress)       /* its last operator, init or resume */                                                    \
    C(TIME, finished)       /* its last communicator destroyed */                                                      \
    C(TIME, recovered)      /* errors before this are history */                                                       \
    C(INT, lost_lines)                                                                                                 \
    C(INT, console) /* 1 if its lines came from no plog file */                                                        \
    C(INT, partial) /* 1 if some of its log could not be read */

/* The place is that of the init Entry line, kept only while the init has not succeeded. */
#define HA_MEMBERSHIP_COLUMNS(C)                                                                                       \
    C(HASH, process)                                                                                                   \
    C(INT, ordinal) /* among the process's memberships */                                                              \
    C(TEXT, name)                                                                                                      \
    C(TEXT, root_id)                                                                                                   \
    C(TEXT, root_address)                                                                                              \
    C(INT, size)                                                                                                       \
    C(INT, rank)                                                                                                       \
    C(TIME, joined)                                                                                                    \
    C(TIME, destroyed)                                                                                                 \
    HA_PLACE_COLUMNS(C)

#define HA_CHANNEL_COLUMNS(C)                                                                                          \
    C(HASH, process)                                                                                                   \
    C(INT, membership)                                                                                                 \
    C(INT, kind)                                                                                                       \
    C(INT, peer)                                                                                                       \
    C(INT, pair_tag) /* graph mode's srTag */                                                                          \
    C(INT, length)                                                                                                     \
    C(HASH, fingerprint_high)                                                                                          \
    C(HASH, fingerprint_low)                                                                                           \
    C(TIME, last_time)                                                                                                 \
    C(INT, stream_switches)                                                                                            \
    C(INT, holder)    /* the MPI process that keeps the sequence */                                                    \
    C(HASH, sequence) /* its key there */

/* What `name`, `value` and the two addresses hold depends on the kind: see parse/grammar/rule_table.c. */
#define HA_EVENT_COLUMNS(C)                                                                                            \
    C(HASH, process)                                                                                                   \
    C(INT, kind)                                                                                                       \
    HA_PLACE_COLUMNS(C)                                                                                                \
    C(INT, detail_line)                                                                                                \
    C(TEXT, detail) /* a second line of the same report */                                                             \
    C(INT, thread)                                                                                                     \
    C(INT, membership)                                                                                                 \
    C(TEXT, comm)                                                                                                      \
    C(TEXT, tag)                                                                                                       \
    C(INT, rank)                                                                                                       \
    C(INT, size)                                                                                                       \
    C(INT, peer)                                                                                                       \
    C(INT, op)                                                                                                         \
    C(INT, index)                                                                                                      \
    C(INT, count)                                                                                                      \
    C(INT, type)                                                                                                       \
    C(INT, reduce)                                                                                                     \
    C(INT, stream)                                                                                                     \
    C(TIME, since)                                                                                                     \
    C(INT, timeout) /* seconds */                                                                                      \
    C(TEXT, name)                                                                                                      \
    C(TEXT, value)                                                                                                     \
    C(TEXT, other_value)                                                                                               \
    C(TEXT, server)                                                                                                    \
    C(INT, device)                                                                                                     \
    C(TEXT, peer_server)                                                                                               \
    C(INT, peer_device)

/* One process's sighting of a heartbeat event. A few stand for all that saw it at about the same clock time. */
#define HA_BEAT_COLUMNS(C)                                                                                             \
    C(HASH, event) /* of what follows and of the minute */                                                             \
    C(INT, status)                                                                                                     \
    C(TEXT, server)                                                                                                    \
    C(INT, device)                                                                                                     \
    C(TEXT, informer_server)                                                                                           \
    C(INT, informer_device)                                                                                            \
    C(HASH, process)                                                                                                   \
    C(HASH, priority) /* the lowest are kept */                                                                        \
    C(INT, undated)   /* 1 if HCCL tied it to the stall without giving its time */                                     \
    HA_PLACE_COLUMNS(C)

#define HA_ALIAS_COLUMNS(C) C(HASH, alias) C(HASH, process)
#define HA_LOG_SETTING_COLUMNS(C) C(HASH, process) C(TEXT, name) C(TEXT, value)
#define HA_LOG_COUNT_COLUMNS(C) C(HASH, process) C(TEXT, name) C(INT, count)
#define HA_EXCERPT_COLUMNS(C) C(TEXT, label) C(INT, job_rank) HA_PLACE_COLUMNS(C)
#define HA_UNREAD_COLUMNS(C) C(TEXT, file) C(TEXT, reason)
#define HA_VOLUME_COLUMNS(C) C(INT, files) C(INT, bytes) C(INT, lines)

#define HA_SUMMARY_TABLES(T)                                                                                           \
    T(processes, ha_log_process, HA_LOG_PROCESS_COLUMNS, "one life of a training process")                             \
    T(memberships, ha_membership, HA_MEMBERSHIP_COLUMNS, "a process's part in a communicator")                         \
    T(channels, ha_channel, HA_CHANNEL_COLUMNS, "a member's operator sequence")                                        \
    T(events, ha_event, HA_EVENT_COLUMNS, "failures and waits")                                                        \
    T(beats, ha_beat, HA_BEAT_COLUMNS, "heartbeat events")                                                             \
    T(aliases, ha_alias, HA_ALIAS_COLUMNS, "other ids by which beats name a process")                                  \
    T(settings, ha_log_setting, HA_LOG_SETTING_COLUMNS, "settings and versions")                                       \
    T(counts, ha_log_count, HA_LOG_COUNT_COLUMNS, "event counts")                                                      \
    T(excerpts, ha_excerpt, HA_EXCERPT_COLUMNS, "a rank's last console lines")                                         \
    T(unread, ha_unread, HA_UNREAD_COLUMNS, "input that could not be read")                                            \
    T(volumes, ha_volume, HA_VOLUME_COLUMNS, "input that was read")

HA_SUMMARY_TABLES(HA_AS_ROW_TYPE)

typedef struct {
    ha_store store;
    HA_SUMMARY_TABLES(HA_AS_TABLE)
    GHashTable *sequences;   /* by a channel's `sequence`; owned, and never packed */
    GHashTable *first_beats; /* the row of each beat event's first sample, plus one */
} ha_summary;

enum { HA_BEAT_SAMPLES = 4 }; /* consecutive rows per beat event; those not in use have no `file` */

ha_summary *ha_summary_new(void);
void ha_summary_free(ha_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_summary, ha_summary_free)

/* Frees `from`. */
void ha_summary_merge(ha_summary *into, ha_summary *from);
/* Merges what ha_store_pack wrote of another summary. Returns false, changing nothing, on malformed bytes. */
bool ha_summary_merge_packed(ha_summary *into, ha_wire *in);

/* Whether a sighting with this priority could be among its event's best samples. */
bool ha_summary_wants_beat(const ha_summary *summary, uint64_t event, uint64_t priority);
/* Keeps a sighting, with copies of its text, if it is among its event's best samples. */
void ha_summary_add_beat(ha_summary *summary, const ha_beat *beat);
void ha_summary_add_unread(ha_summary *summary, const char *file, const char *reason);

/* Adds what another part of the same process's logs says. Strings are shared, not copied. */
void ha_process_absorb(ha_log_process *into, const ha_log_process *from);
/* Every fact unknown, and every count and flag 0. */
ha_log_process ha_blank_process(void);

/* Whether a name has the form ADDRESS%NIC_PORT_DEVICE_TIMESTAMP, which no other communicator shares. */
bool ha_is_root_id(const char *name);

#endif
