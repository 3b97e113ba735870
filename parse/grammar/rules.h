/* What log lines mean: the rule table, compiled. */
#ifndef HA_RULES_H
#define HA_RULES_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "needles.h"
#include "parse.h"

/* The group names that patterns may use. own, phy, logic, ip and nic identify the writing process in any rule. */
// clang-format off
#define HA_FIELDS(X) \
    X(HA_F_LEVEL, "level") X(HA_F_MODULE, "module") X(HA_F_PID, "pid") X(HA_F_TIME, "time") \
    X(HA_F_THREAD, "thread") X(HA_F_JOB_RANK, "job_rank") X(HA_F_OWN, "own") X(HA_F_PHY, "phy") \
    X(HA_F_LOGIC, "logic") X(HA_F_IP, "ip") X(HA_F_NIC, "nic") X(HA_F_COMM, "comm") \
    X(HA_F_RANK, "rank") X(HA_F_SIZE, "size") X(HA_F_ROOT_ID, "root_id") X(HA_F_ENTRY, "entry") \
    X(HA_F_OP, "op") X(HA_F_TOOK, "took") X(HA_F_TAG, "tag") X(HA_F_COUNT, "count") \
    X(HA_F_RECV_COUNT, "recv_count") X(HA_F_TYPE, "type") X(HA_F_RECV_TYPE, "recv_type") X(HA_F_REDUCE, "reduce") \
    X(HA_F_ROOT, "root") X(HA_F_PEER, "peer") X(HA_F_PAIR_TAG, "pair_tag") X(HA_F_STREAM, "stream") \
    X(HA_F_INDEX, "index") X(HA_F_SINCE, "since") X(HA_F_TIMEOUT, "timeout") X(HA_F_NAME, "name") \
    X(HA_F_VALUE, "value") X(HA_F_OTHER_VALUE, "other_value") X(HA_F_SERVER, "server") X(HA_F_DEVICE, "device") \
    X(HA_F_PEER_SERVER, "peer_server") X(HA_F_PEER_DEVICE, "peer_device")
// clang-format on

typedef enum { HA_FIELDS(HA_AS_ENUM) HA_FIELD_COUNT } ha_field;

/* Which records a rule applies to. The chatter scan relies on this: see kernels/chatter.c. */
typedef enum {
    HA_IN_ERRORS,  /* ERROR records, console error records and their continuation lines */
    HA_IN_HCCL,    /* those, and every record of HCCL and HCCP */
    HA_IN_ANY,     /* every record; the needle must hold one of the scan's anchors */
    HA_IN_OPENING, /* every record among a plog's first lines, or on a console */
} ha_scope;

typedef struct {
    ha_event_kind kind;
    ha_scope scope;
    const char *label;   /* the event's `name` unless the pattern captures one */
    const char *needles; /* literals, parted by newlines, of which a record must hold one */
    const char *pattern;
    const char *sample;
} ha_rule;

extern const ha_rule ha_builtin_rules[];
extern const size_t ha_builtin_rule_count;
extern const char ha_header_pattern[];
extern const char ha_prefix_pattern[];

enum { HA_MAX_GROUPS = 64 };

typedef struct {
    pcre2_code *code;
    uint32_t groups;
    int8_t field_of_group[HA_MAX_GROUPS]; /* -1 for none */
} ha_pattern;

typedef struct {
    const ha_rule *rules;
    size_t count;
    ha_pattern **patterns; /* compiled on first use, since a small audit needs few of them */
    ha_needles *needles;
    uint32_t options;
} ha_rule_set;

struct ha_rules {
    ha_rule_set builtin, site;
    ha_needles *outside_errors; /* of the rules that apply to records below ERROR */
    ha_pattern *header, *prefix;
    GArray *site_rules;
    GStringChunk *site_text;
    uint64_t digest;
};

/* The site's count rules have this kind, which is otherwise unused in the table. */
#define HA_EV_SITE_COUNT HA_EV_ERROR

ha_pattern *ha_pattern_new(const char *text, uint32_t options, GError **error);
const ha_pattern *ha_pattern_of(const ha_rule_set *set, size_t rule);

/* Fills `site_rules`, `site_text`, the site's patterns and `digest` from a rules file. */
bool ha_read_site_rules(ha_rules *rules, const char *path, GError **error);

#endif
