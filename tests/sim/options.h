/* The command line: everything that determines a simulated job. */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

enum { CANN_8_0, CANN_8_1, CANN_8_5, CANN_9_0, CANN_9_2, CANN_950 };
enum { MODE_FFTS, MODE_PLAIN, MODE_AIV, MODE_AICPU };
enum { P2P_GROUP, P2P_PAIR, P2P_BATCH };
enum { NAMES_UNIQUE, NAMES_ROOTID, NAMES_REPEATED };
enum {
    FORM_PLAIN,
    FORM_GZ,
    FORM_ZST,
    FORM_XZ,
    FORM_TAR_PER_NODE,
    FORM_TAR,
    FORM_ZIP,
    FORM_CONSOLE,
    FORM_FLAT,
    FORM_CRLF,
};
enum { WORKLOAD_NONE, WORKLOAD_FIXED, WORKLOAD_DYNAMIC, WORKLOAD_ROTATED, WORKLOAD_CHATTER, WORKLOAD_TIMEOUTS };
enum { ANY_RANK = -1, DEFAULT_TIMEOUT = 1836, CONNECT_TIMEOUT = 120 };

/* Plain data; `hccl-sim --help` explains each field. */
typedef struct {
    int seed, tp, pp, dp, devices, steps, layers;
    int cann, mode, p2p, names, timeout;
    gboolean trace, dynamic, ranktable, containers;
    int fault, culprit, second_fault, restarts;
    gboolean killed_early, running, noise;
    int skew, rotate, keep, chatter, relays, form;
    gboolean zones, console, uncollected, heavy_node;
    double drop;
    gboolean random;
    int workload;
    double scale;
} sim_options;

/* Fills `options` from the defaults, then a preset, then the arguments. `*out_dir` points into `argv`. */
bool options_parse(int argc, char **argv, sim_options *options, const char **out_dir, GError **error);

/* Arguments that give the same job with no preset. The caller frees them with g_free. */
char *options_describe(const sim_options *options);

static inline int options_ranks(const sim_options *options)
{
    return options->tp * options->pp * options->dp;
}

#endif
