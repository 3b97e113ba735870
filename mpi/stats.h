/* What `--stats` prints: phase times on process 0, and the work of every process. */
#ifndef HA_STATS_H
#define HA_STATS_H

#include "team.h"

#define HA_PHASES(X)                                                                                                   \
    X(HA_LISTING, "list")                                                                                              \
    X(HA_PARSING, "parse")                                                                                             \
    X(HA_REDUCING, "reduce")                                                                                           \
    X(HA_COMPARING, "compare") X(HA_ALIGNING, "align") X(HA_DIAGNOSING, "diagnose") X(HA_WRITING, "write")

typedef enum { HA_PHASES(HA_AS_ENUM) HA_PHASE_COUNT } ha_phase;

typedef struct {
    double seconds[HA_PHASE_COUNT], last;
    int64_t bytes_read, parse_memory; /* by this process; its peak memory when parsing had ended */
    int64_t summary_bytes;            /* that arrived here in the first reduction */
    int64_t sequences_aligned;
} ha_stats;

/* Charges the time since the last call to a phase. */
void ha_stats_end_phase(ha_stats *stats, ha_phase phase);

/* Collective. Process 0 prints "name value" lines on standard error. */
void ha_stats_print(const ha_stats *stats, ha_team *team, int threads);

#endif
