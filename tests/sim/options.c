#include "options.h"

#include "fault_kinds.h"
#include "presets.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

enum { MAX_RANKS = 1 << 20, MAX_DRAWS = 10000, NOT_GIVEN = INT_MIN };

typedef enum { FLAG, INTEGER, REAL, CHOICE } value_type;

#define AS_CHOICE(id, name, stage, cause, traits) "|" name
#define FAULT_CHOICES (&SIM_FAULTS(AS_CHOICE)[1])
#define AT(field) offsetof(sim_options, field)

static const struct setting {
    const char *name;
    value_type type;
    size_t offset;
    double low, high;
    const char *argument; /* of a CHOICE: its values, in the order of their enum */
    const char *help;
} settings[] = {
    {"seed", INTEGER, AT(seed), 0, INT_MAX, "N", "The same seed and options give the same files"},
    {"tp", INTEGER, AT(tp), 1, MAX_RANKS, "N", "Tensor-parallel size (4)"},
    {"pp", INTEGER, AT(pp), 1, 32, "N", "Pipeline stages (2)"},
    {"dp", INTEGER, AT(dp), 1, MAX_RANKS, "N", "Data-parallel size (2)"},
    {"devices", INTEGER, AT(devices), 1, 8, "N", "Ranks on each host (8)"},
    {"steps", INTEGER, AT(steps), 4, 1e6, "N", "Training steps; a hang comes in the last (6)"},
    {"layers", INTEGER, AT(layers), 1, 32, "N", "Layers in each stage (2)"},
    {"cann", CHOICE, AT(cann), 0, 0, "8.0|8.1|8.5|9.0|9.2|950", "Line spellings (8.5)"},
    {"mode", CHOICE, AT(mode), 0, 0, "ffts|plain|aiv|aicpu", "Form of task-exception reports"},
    {"p2p", CHOICE, AT(p2p), 0, 0, "group|pair|batch", "How pipeline stages send and receive"},
    {"names", CHOICE, AT(names), 0, 0, "unique|rootid|repeated", "How communicators are named"},
    {"timeout", INTEGER, AT(timeout), 180, 86400, "SECONDS", "HCCL_EXEC_TIMEOUT (1836)"},
    {"trace", FLAG, AT(trace), 0, 1, NULL, "Log each operator's Entry and exit lines"},
    {"dynamic", FLAG, AT(dynamic), 0, 1, NULL, "Change counts each micro-batch, and add V operators"},
    {"ranktable", FLAG, AT(ranktable), 0, 1, NULL, "Initialise from a rank table"},
    {"containers", FLAG, AT(containers), 0, 1, NULL, "Repeat pids on every host and renumber the devices"},
    {"fault", CHOICE, AT(fault), 0, 0, FAULT_CHOICES, "The fault to inject"},
    {"culprit", INTEGER, AT(culprit), ANY_RANK, MAX_RANKS, "RANK", "Where to inject it (drawn from the seed)"},
    {"second-fault", CHOICE, AT(second_fault), 0, 0, FAULT_CHOICES,
     "A later fault on another rank: stuck, exit, aicore, ecc, oom or sdma"},
    {"restarts", INTEGER, AT(restarts), 0, 100, "N", "Earlier failed attempts in the same folders"},
    {"killed-early", FLAG, AT(killed_early), 0, 1, NULL, "Kill the hung job before any timeout"},
    {"running", FLAG, AT(running), 0, 1, NULL, "Collect the logs while the job runs"},
    {"noise", FLAG, AT(noise), 0, 1, NULL, "Add survived pauses and errors, tear-down events and child processes"},
    {"skew", INTEGER, AT(skew), 0, 86400, "SECONDS", "Largest error of a host's clock"},
    {"zones", FLAG, AT(zones), 0, 1, NULL, "Put hosts in different time zones"},
    {"rotate", INTEGER, AT(rotate), 2048, INT_MAX, "BYTES", "Size of a log file (20 MiB)"},
    {"keep", INTEGER, AT(keep), 0, 1000, "FILES", "Files kept for each process and folder (0: all)"},
    {"drop", REAL, AT(drop), 0, 1, "PROBABILITY", "Chance that a loss begins at an operator line"},
    {"chatter", INTEGER, AT(chatter), 0, 1000, "N", "INFO lines for each Entry or exit line"},
    {"relays", INTEGER, AT(relays), 0, 10000, "N", "Tear-down heartbeat events that every rank relays"},
    {"form", CHOICE, AT(form), 0, 0, "plain|gz|zst|xz|tar-per-node|tar|zip|console|flat|crlf", "How logs are saved"},
    {"console", FLAG, AT(console), 0, 1, NULL, "Write each host's console log beside its plogs"},
    {"uncollected", FLAG, AT(uncollected), 0, 1, NULL, "Leave out the culprit's logs"},
    {"heavy-node", FLAG, AT(heavy_node), 0, 1, NULL, "Give the first host ten times the log bytes"},
    {"random", FLAG, AT(random), 0, 1, NULL, "Draw from the seed every option that is not given"},
    {"workload", CHOICE, AT(workload), 0, 0, "none|fixed|dynamic|rotated|chatter|timeouts", "A benchmark's input"},
    {"scale", REAL, AT(scale), 1e-4, 60, "F", "Size of the workload (1: about 2 GB; timeouts: 16,384 ranks)"},
};
enum { SETTINGS = G_N_ELEMENTS(settings) };

static const sim_options defaults = {.seed = 1,
                                     .tp = 4,
                                     .pp = 2,
                                     .dp = 2,
                                     .devices = 8,
                                     .steps = 6,
                                     .layers = 2,
                                     .cann = CANN_8_5,
                                     .timeout = DEFAULT_TIMEOUT,
                                     .culprit = ANY_RANK,
                                     .rotate = 20 << 20,
                                     .scale = 1};

/* What the command line says about one setting. */
typedef struct {
    int integer;
    double real;
    char *choice;
    char *negated_name;
} argument;

static bool refuse(GError **error, const char *name, const char *demand)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s %s", name, demand);
    return false;
}

static bool read_arguments(int *argc, char ***argv, argument *given, GError **error)
{
    GOptionEntry entries[2 * SETTINGS + 1] = {0}, *entry = entries;
    for (int i = 0; i < SETTINGS; i++) {
        const struct setting *setting = &settings[i];
        static const GOptionArg parsers[] = {G_OPTION_ARG_NONE, G_OPTION_ARG_INT, G_OPTION_ARG_DOUBLE,
                                             G_OPTION_ARG_STRING};
        void *targets[] = {&given[i].integer, &given[i].integer, &given[i].real, &given[i].choice};
        bool lists_faults = setting->offset == AT(fault) || setting->offset == AT(second_fault);
        given[i] = (argument){NOT_GIVEN, NOT_GIVEN, NULL, g_strconcat("no-", setting->name, NULL)};
        *entry++ = (GOptionEntry){setting->name,
                                  0,
                                  0,
                                  parsers[setting->type],
                                  targets[setting->type],
                                  setting->help,
                                  lists_faults ? "KIND" : setting->argument};
        if (setting->type == FLAG)
            *entry++ = (GOptionEntry){given[i].negated_name,
                                      0,
                                      G_OPTION_FLAG_REVERSE | G_OPTION_FLAG_HIDDEN,
                                      G_OPTION_ARG_NONE,
                                      &given[i].integer,
                                      NULL,
                                      NULL};
    }
    g_autoptr(GOptionContext) context = g_option_context_new("OUT_DIR");
    g_autofree char *footer =
        g_strconcat("--no-FLAG turns off a flag that a preset turned on.\n\nKIND: ", FAULT_CHOICES, "\n", NULL);
    g_option_context_set_summary(context, "Writes the simulated HCCL logs of a training job in OUT_DIR, and prints "
                                          "the true answer as JSON.");
    g_option_context_set_description(context, g_strdelimit(footer, "|", ' '));
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, argc, argv, error);
}

static int choice_index(const struct setting *setting, const char *choice)
{
    g_auto(GStrv) choices = g_strsplit(setting->argument, "|", 0);
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], choice) == 0)
            return i;
    return -1;
}

static bool apply_arguments(const argument *given, sim_options *options, GError **error)
{
    for (int i = 0; i < SETTINGS; i++) {
        const struct setting *setting = &settings[i];
        void *field = (char *)options + setting->offset;
        double number = setting->type == REAL ? given[i].real : given[i].integer;
        if (given[i].choice) {
            *(int *)field = choice_index(setting, given[i].choice);
            if (*(int *)field < 0) {
                g_autofree char *demand = g_strconcat("must be one of ", setting->argument, NULL);
                return refuse(error, setting->name, demand);
            }
        } else if (number == NOT_GIVEN) {
            continue;
        } else if (!(number >= setting->low && number <= setting->high)) {
            g_autofree char *demand = g_strdup_printf("must be from %.10g to %.10g", setting->low, setting->high);
            return refuse(error, setting->name, demand);
        } else if (setting->type == REAL) {
            *(double *)field = number;
        } else {
            *(int *)field = given[i].integer;
        }
    }
    return true;
}

static bool check_playable(const sim_options *o, GError **error)
{
    double ranks = (double)o->tp * o->pp * o->dp;
    sim_stage stage = fault_kinds[o->fault].stage;
    bool hangs = stage == STAGE_EXEC && !fault_is(o->fault, RUNS_ON);
    if (ranks < 2 || ranks > MAX_RANKS)
        return refuse(error, "tp", "times --pp times --dp must be from 2 to 1048576");
    if (o->culprit >= ranks)
        return refuse(error, "culprit", "is not a rank of this job");
    if (o->culprit == 0 && stage == STAGE_INIT && o->fault != FAULT_INIT_PORT)
        return refuse(error, "culprit", "cannot be the root, rank 0, for this fault");
    if (o->fault == FAULT_SEND_COUNT && o->pp < 2)
        return refuse(error, "fault", "send-count needs two pipeline stages");
    if (o->ranktable && (stage == STAGE_INIT || o->names != NAMES_UNIQUE))
        return refuse(error, "ranktable", "goes with neither init faults nor --names");
    if (o->running && !fault_is(o->fault, RUNS_ON))
        return refuse(error, "running", "needs a job that runs on");
    if (o->killed_early && !hangs)
        return refuse(error, "killed-early", "needs a fault that hangs execution");
    if (o->second_fault == FAULT_NONE)
        return true;
    if (!fault_is(o->second_fault, ON_ONE_RANK))
        return refuse(error, "second-fault", "must be stuck, exit, aicore, ecc, oom or sdma");
    if (!hangs || !fault_is(o->fault, ON_ONE_RANK | DISAGREES) || o->fault == FAULT_ROOT)
        return refuse(error, "second-fault", "needs a first fault of those kinds, or a mismatch that reports show");
    if (ranks < 4 || o->killed_early || o->uncollected)
        return refuse(error, "second-fault", "needs four ranks, and neither --killed-early nor --uncollected");
    return true;
}

static bool settle(const argument *given, sim_options *options, GError **error)
{
    *options = defaults;
    if (!apply_arguments(given, options, error))
        return false;
    if (options->random) {
        /* Draw again until the draw suits the options that were given. */
        const guint32 key[] = {(guint32)options->seed};
        g_autoptr(GRand) dice = g_rand_new_with_seed_array(key, 1);
        for (int i = 0; i < MAX_DRAWS; i++) {
            preset_random(options, dice);
            if (apply_arguments(given, options, NULL) && check_playable(options, NULL))
                break;
        }
    }
    preset_workload(options);
    return apply_arguments(given, options, error) && check_playable(options, error);
}

bool options_parse(int argc, char **argv, sim_options *options, const char **out_dir, GError **error)
{
    argument given[SETTINGS];
    bool ok = read_arguments(&argc, &argv, given, error) && settle(given, options, error);
    for (int i = 0; i < SETTINGS; i++) {
        g_free(given[i].choice);
        g_free(given[i].negated_name);
    }
    if (ok && argc != 2) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "give one OUT_DIR; see --help");
        return false;
    }
    *out_dir = ok ? argv[1] : NULL;
    return ok;
}

char *options_describe(const sim_options *options)
{
    GString *text = g_string_new(NULL);
    for (const struct setting *setting = settings; setting->offset != AT(random); setting++) {
        const void *field = (const char *)options + setting->offset;
        size_t size = setting->type == REAL ? sizeof(double) : sizeof(int);
        if (setting != settings && memcmp(field, (const char *)&defaults + setting->offset, size) == 0)
            continue;
        g_string_append_printf(text, "%s--%s", text->len ? " " : "", setting->name);
        if (setting->type == INTEGER) {
            g_string_append_printf(text, " %d", *(const int *)field);
        } else if (setting->type == REAL) {
            g_string_append_printf(text, " %.15g", *(const double *)field);
        } else if (setting->type == CHOICE) {
            g_auto(GStrv) choices = g_strsplit(setting->argument, "|", 0);
            g_string_append_printf(text, " %s", choices[*(const int *)field]);
        }
    }
    return g_string_free(text, FALSE);
}
