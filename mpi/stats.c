#include "stats.h"

#include <inttypes.h>
#include <stdio.h>

#define WORK_COLUMNS(C) C(INT, bytes_read) C(INT, parse_memory)
#define WORK_TABLES(T) T(work, work_row, WORK_COLUMNS, "each process's share")
WORK_TABLES(HA_AS_ROW_TYPE)

/* Not getrusage, whose peak includes that of the program that started this one. */
static int64_t peak_memory(void)
{
    g_autofree char *status = NULL;
    const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, "VmHWM:") : NULL;
    return line ? g_ascii_strtoll(line + strlen("VmHWM:"), NULL, 10) * 1024 : 0;
}

void ha_stats_end_phase(ha_stats *stats, ha_phase phase)
{
    double now = ha_team_clock();
    stats->seconds[phase] += now - stats->last;
    stats->last = now;
    if (phase == HA_PARSING)
        stats->parse_memory = peak_memory();
}

void ha_stats_print(const ha_stats *stats, ha_team *team, int threads)
{
    static const char *const phases[] = {HA_PHASES(HA_AS_NAME)};
    const ha_schema schemas[] = {WORK_TABLES(HA_AS_SCHEMA)};
    struct {
        ha_store store;
        WORK_TABLES(HA_AS_TABLE)
    } all;
    int64_t received = team->bytes_received;
    ha_store_init(&all.store, schemas, G_N_ELEMENTS(schemas));
    g_array_append_vals(all.work, &(work_row){stats->bytes_read, stats->parse_memory}, 1);
    ha_team_reduce(team, &all.store, NULL);
    int64_t total = 0, most = 0, memory = 0;
    HA_EACH (work_row, row, all.work) {
        total += row->bytes_read;
        most = MAX(most, row->bytes_read);
        memory = MAX(memory, row->parse_memory);
    }
    ha_store_clear(&all.store);
    if (team->rank != 0)
        return;
    for (int phase = 0; phase < HA_PHASE_COUNT; phase++)
        fprintf(stderr, "%s_seconds %.4f\n", phases[phase], stats->seconds[phase]);
    fprintf(stderr, "processes %d\nthreads %d\ntree_depth %d\n", team->size, threads, team->rounds);
    fprintf(stderr, "bytes_read %" PRId64 "\nbytes_read_by_busiest %" PRId64 "\n", total, most);
    fprintf(stderr, "summary_bytes_at_rank_0 %" PRId64 "\nall_bytes_at_rank_0 %" PRId64 "\n", stats->summary_bytes,
            received);
    fprintf(stderr, "sequences_aligned %" PRId64 "\n", stats->sequences_aligned);
    fprintf(stderr, "peak_memory_parsing %" PRId64 "\npeak_memory_rank_0 %" PRId64 "\n", memory, peak_memory());
}
