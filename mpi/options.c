#include "options.h"

#include <sched.h>
#include <unistd.h>

#include "parse.h"

enum { MOST_THREADS = 1024, MOST_CONTEXT = 10000, UNSET = -2 };

// clang-format off
static const char overview[] =
    "hccl-audit names the rank that hung an Ascend training job, from its HCCL logs.\n"
    "\n"
    "Usage:\n"
    "  hccl-audit scan LOGS...             audit one job and write hccl-audit.h5\n"
    "  hccl-audit show FILE.h5             the same report, from the result file alone\n"
    "  hccl-audit diff LOGS... --comm NAME a communicator's operators side by side\n"
    "  hccl-audit batch ROOT --store DIR   audit every job under ROOT, skipping unchanged ones\n"
    "  hccl-audit history DIR              faults by cause, day, host and device\n"
    "  hccl-audit COMMAND --help           a command's options\n"
    "  hccl-audit --version\n"
    "\n"
    "LOGS are folders, log files or archives; - is standard input. Run it alone, under mpirun\n"
    "or under srun --mpi=pmix.\n"
    "\n"
    "Exit status: 0 clean, 1 a fault was found, 2 could not run, 3 undecided.\n";

static const struct {
    const char *name, *arguments, *summary;
} commands[] = {
    [HA_SCAN] = {"scan", "LOGS...", "Audits one job: prints the culprit, cause and evidence, and writes a result file."},
    [HA_SHOW] = {"show", "FILE.h5", "Prints a scan's report again, or part of it, without the logs."},
    [HA_DIFF] = {"diff", "LOGS... --comm NAME", "Prints the members' operators side by side around the first difference."},
    [HA_BATCH] = {"batch", "ROOT --store DIR", "Audits each folder or archive under ROOT as a job, skipping unchanged ones."},
    [HA_HISTORY] = {"history", "DIR", "Reads a store of results for hosts and devices that fail again and again."},
};

#define IN(command) (1 << HA_##command)

static GArray *entries_for(ha_command command, ha_options *o, gboolean *help)
{
    const struct {
        int commands;
        GOptionEntry entry;
    } all[] = {
        {IN(SCAN), {"output", 'o', 0, G_OPTION_ARG_FILENAME, &o->output, "The result file (default: hccl-audit.h5)", "FILE.h5"}},
        {IN(BATCH), {"store", 0, 0, G_OPTION_ARG_FILENAME, &o->store, "The folder of result files", "DIR"}},
        {IN(DIFF) | IN(SHOW), {"comm", 0, 0, G_OPTION_ARG_FILENAME, &o->comm, "This communicator", "NAME"}},
        {IN(DIFF), {"ranks", 0, 0, G_OPTION_ARG_FILENAME, &o->ranks, "Only these of its ranks, such as 0,4-7", "LIST"}},
        {IN(DIFF), {"position", 0, 0, G_OPTION_ARG_INT64, &o->position, "Look around the Nth operator instead", "N"}},
        {IN(DIFF), {"context", 'C', 0, G_OPTION_ARG_INT64, &o->context, "Operators before and after (default: 3)", "N"}},
        {IN(SHOW), {"rank", 0, 0, G_OPTION_ARG_INT64, &o->rank, "This rank of the job", "N"}},
        {IN(SHOW), {"node", 0, 0, G_OPTION_ARG_FILENAME, &o->node, "This node, by folder or address", "NAME"}},
        {IN(SHOW), {"counts", 0, 0, G_OPTION_ARG_NONE, &o->counts, "List the event counts per rank", NULL}},
        {IN(SHOW), {"by-node", 0, 0, G_OPTION_ARG_NONE, &o->by_node, "List the event counts per node", NULL}},
        {IN(SHOW), {"csv", 0, 0, G_OPTION_ARG_NONE, &o->csv, "Print the event counts as CSV", NULL}},
        {~IN(DIFF), {"json", 0, 0, G_OPTION_ARG_NONE, &o->json, "Print one JSON object", NULL}},
        {IN(SCAN) | IN(SHOW), {"html", 0, 0, G_OPTION_ARG_FILENAME, &o->html, "Also write a self-contained page", "FILE"}},
        {IN(SCAN) | IN(DIFF), {"since", 0, 0, G_OPTION_ARG_FILENAME, &o->since, "Only attempts that ran at or after this log time", "TIME"}},
        {IN(SCAN) | IN(DIFF), {"until", 0, 0, G_OPTION_ARG_FILENAME, &o->until, "Only attempts that began by then, as '2025-11-03 18:00'", "TIME"}},
        {IN(SCAN) | IN(DIFF) | IN(BATCH), {"rules", 0, 0, G_OPTION_ARG_FILENAME, &o->rules, "Site rules: lines of 'count|ignore|local NAME PATTERN'", "FILE"}},
        {IN(SCAN) | IN(DIFF) | IN(BATCH), {"threads", 'j', 0, G_OPTION_ARG_INT, &o->threads, "Threads per process (default: its cores)", "N"}},
        {IN(SCAN), {"stats", 0, 0, G_OPTION_ARG_NONE, &o->stats, "Print phase times and message sizes on standard error", NULL}},
        {IN(HISTORY), {"exclude-list", 0, 0, G_OPTION_ARG_NONE, &o->exclude_list, "Print hosts with repeated hardware or network faults, for sbatch --exclude", NULL}},
        {IN(HISTORY), {"hosts", 0, 0, G_OPTION_ARG_FILENAME, &o->hosts, "Names for addresses, in the form of /etc/hosts", "FILE"}},
        {~0, {"help", 'h', 0, G_OPTION_ARG_NONE, help, "Print this help", NULL}},
        {~0, {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &o->inputs, NULL, NULL}},
    };
    // clang-format on
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].commands >> command & 1)
            g_array_append_val(entries, all[i].entry);
    return entries;
}

/* Its cores; processes that a launcher has not bound share the host's. */
static int default_threads(void)
{
    cpu_set_t usable;
    int all = (int)sysconf(_SC_NPROCESSORS_ONLN),
        own = sched_getaffinity(0, sizeof usable, &usable) ? all : CPU_COUNT(&usable);
    const char *neighbours = g_getenv("OMPI_COMM_WORLD_LOCAL_SIZE"), *granted = g_getenv("SLURM_CPUS_PER_TASK");
    if (granted)
        return (int)CLAMP(g_ascii_strtoll(granted, NULL, 10), 1, own);
    return own == all && neighbours ? MAX(1, own / (int)CLAMP(g_ascii_strtoll(neighbours, NULL, 10), 1, own)) : own;
}

/* As an upper bound, a day, hour or minute means its end. */
static bool read_time(const char *option, const char *text, bool upper, GString *choice, int64_t *time, GError **error)
{
    static const int64_t spans[] = {1440 * HA_MINUTE, 60 * HA_MINUTE, HA_MINUTE, HA_SECOND};
    *time = HA_NONE;
    if (!text)
        return true;
    if (!g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d([ T-]\\d\\d(:\\d\\d(:\\d\\d(\\.\\d+)*)?)?)?$", text, G_REGEX_RAW,
                              0) ||
        (*time = ha_parse_time(text, strlen(text))) == HA_NONE)
        return ha_fail(error, "%s takes a time as the logs give it, such as '2025-11-03 18:00'", option);
    *time += upper ? spans[MIN((strlen(text) - 10) / 3, 3)] - 1 : 0;
    g_autofree char *word = ha_shell_word(text);
    g_string_append_printf(choice, " %s %s", option, word);
    return true;
}

static bool pose_question(ha_options *options, GError **error)
{
    ha_question *question = &options->question;
    GString *inputs = g_string_new(NULL), *choice = g_string_new(NULL);
    for (char **input = options->inputs; *input; input++) {
        g_autofree char *word = ha_shell_word(*input);
        g_string_append_printf(inputs, "%s%s%s", inputs->len ? " " : "", word[0] == '-' && word[1] ? "./" : "", word);
    }
    bool valid = read_time("--since", options->since, false, choice, &question->since, error) &&
                 read_time("--until", options->until, true, choice, &question->until, error);
    question->inputs = g_string_free(inputs, FALSE);
    question->choice = g_string_free(choice, FALSE);
    question->comm = options->command == HA_DIFF ? options->comm : NULL;
    question->position = MAX(options->position, HA_NONE);
    question->context = options->context;
    if (valid && options->ranks && !(question->comm_ranks = ha_parse_ranges(options->ranks)))
        return ha_fail(error, "--ranks takes a list such as 0,4-7");
    return valid;
}

static bool check_options(ha_options *options, GError **error)
{
    ha_command command = options->command;
    bool takes_many = command == HA_SCAN || command == HA_DIFF;
    if (!options->inputs || (!takes_many && options->inputs[1]) || (command == HA_DIFF && !options->comm) ||
        (command == HA_BATCH && !options->store))
        return ha_fail(error, "usage: hccl-audit %s %s", commands[command].name, commands[command].arguments);
    if (options->threads < 1 || options->threads > MOST_THREADS)
        return ha_fail(error, "-j takes a number from 1 to %d", MOST_THREADS);
    if (options->context < 0 || options->context > MOST_CONTEXT)
        return ha_fail(error, "--context takes a number from 0 to %d", MOST_CONTEXT);
    if ((options->position != UNSET && options->position < 1) || (options->rank != UNSET && options->rank < 0))
        return ha_fail(error, "positions count from 1, and ranks from 0");
    if (options->json && (options->csv || options->exclude_list))
        return ha_fail(error, "--json cannot go with another form of output");
    options->rank = MAX(options->rank, HA_NONE);
    if (command == HA_SCAN && !options->output)
        options->output = g_strdup("hccl-audit.h5");
    if (ha_same(options->output, options->html) && options->html)
        return ha_fail(error, "-o and --html name the same file");
    return pose_question(options, error);
}

/* GOption takes "-j 4" but not "-j4". */
static char **split_short_options(int argc, char **argv)
{
    GPtrArray *words = g_ptr_array_new();
    for (int i = 0; i < argc; i++) {
        bool glued = argv[i][0] == '-' && argv[i][1] && strchr("jC", argv[i][1]) && g_ascii_isdigit(argv[i][2]);
        g_ptr_array_add(words, glued ? g_strndup(argv[i], 2) : g_strdup(argv[i]));
        if (glued)
            g_ptr_array_add(words, g_strdup(argv[i] + 2));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

bool ha_read_options(int argc, char **argv, ha_options *options, GError **error)
{
    *options = (ha_options){.command = HA_SCAN,
                            .threads = default_threads(),
                            .rank = UNSET,
                            .position = UNSET,
                            .context = HA_DEFAULT_CONTEXT};
    const char *word = argc > 1 ? argv[1] : "";
    while (options->command < HA_PRINT_TEXT && !ha_same(word, commands[options->command].name))
        options->command++;
    if (options->command == HA_PRINT_TEXT) {
        bool help = ha_same(word, "--help") || ha_same(word, "-h") || ha_same(word, "help");
        options->text = g_strdup(help ? overview : "hccl-audit " HA_VERSION "\n");
        return help || ha_same(word, "--version") ||
               ha_fail(error, "expected scan, show, diff, batch or history; see hccl-audit --help");
    }
    gboolean help = false;
    g_autofree char *name = g_strconcat("hccl-audit ", word, NULL);
    g_autoptr(GArray) entries = entries_for(options->command, options, &help);
    g_autoptr(GOptionContext) context = g_option_context_new(commands[options->command].arguments);
    g_auto(GStrv) words = split_short_options(argc - 1, argv + 1);
    g_set_prgname(name);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_summary(context, commands[options->command].summary);
    g_option_context_add_main_entries(context, HA_AT(GOptionEntry, entries, 0), NULL);
    if (!g_option_context_parse_strv(context, &words, error))
        return false;
    if (!help)
        return check_options(options, error);
    options->command = HA_PRINT_TEXT;
    options->text = g_option_context_get_help(context, TRUE, NULL);
    return true;
}

void ha_options_clear(ha_options *options)
{
    const char *strings[] = {options->text,           options->output, options->html,  options->rules,
                             options->store,          options->hosts,  options->comm,  options->node,
                             options->since,          options->until,  options->ranks, options->question.inputs,
                             options->question.choice};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free((char *)strings[i]);
    g_strfreev(options->inputs);
    if (options->question.comm_ranks)
        g_array_unref((GArray *)options->question.comm_ranks);
}
