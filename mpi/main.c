#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "batch.h"
#include "report.h"

static void print_error(const char *message)
{
    g_autofree char *printable = ha_printable(message);
    fprintf(stderr, "hccl-audit: %s\n", printable);
}

/* GLib ends the program when memory runs out. This makes that one message and the documented status. */
static void end_on_fatal_error(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
    (void)domain, (void)level, (void)unused;
    fprintf(stderr, "hccl-audit: %s\n",
            strstr(message, "alloc") ? "out of memory; use more processes or nodes" : message);
    ha_team_abort(HA_EXIT_CANNOT_RUN);
}

static bool check_outputs(const ha_options *options, GError **error)
{
    return (!options->output || ha_check_output(options->output, HA_RESULT_FILE, error)) &&
           (!options->html || ha_check_output(options->html, HA_HTML_FILE, error));
}

/* The report is printed even if a file cannot be written, so that the answer is not lost. */
static ha_exit report(const ha_result *result, const ha_options *options, GError **error)
{
    ha_terminal terminal = ha_terminal_for(stdout);
    ha_selection selection = {options->rank, options->node, options->comm};
    ha_style style = options->json ? HA_AS_JSON : options->csv ? HA_AS_CSV : HA_AS_TEXT;
    bool done = (!options->output || ha_write_result(result, options->output, error)) &&
                (!options->html || ha_write_html(result, options->html, error));
    if (options->command == HA_DIFF)
        done = ha_print_diff(result, options->comm, &terminal, error);
    else if (options->counts || options->by_node || options->csv)
        done = done && ha_print_counts(result, &selection, options->by_node, style, stdout, error);
    else if (selection.rank != HA_NONE || selection.node || selection.comm)
        done = done && ha_print_selection(result, &selection, style, &terminal, error);
    else if (options->json)
        ha_print_json(result, stdout);
    else
        ha_print_report(result, &terminal);
    return done ? ha_exit_for(ha_run_of(result)->verdict) : HA_EXIT_CANNOT_RUN;
}

static ha_exit run_on_logs(ha_team *team, const ha_options *options, GError **error)
{
    g_autoptr(ha_rules) rules = ha_rules_new(options->rules, error);
    if (rules && team->rank == 0)
        check_outputs(options, error);
    if (!ha_team_agree(team, error))
        return HA_EXIT_CANNOT_RUN;
    ha_auditor auditor = {team, rules, options->threads,
                          .show_progress = isatty(STDERR_FILENO) && options->command != HA_BATCH};
    if (options->command == HA_BATCH)
        return ha_run_batch(&auditor, options, error);

    g_auto(ha_files) files = {0};
    if (!ha_list_files(&auditor, (const char *const *)options->inputs, &files, error))
        return HA_EXIT_CANNOT_RUN;
    g_autoptr(ha_result) result = ha_audit(&auditor, &files, &options->question, error);
    ha_exit status = result ? report(result, options, error) : HA_EXIT_CANNOT_RUN;
    ha_stats_end_phase(&auditor.stats, HA_WRITING);
    if (options->stats)
        ha_stats_print(&auditor.stats, team, options->threads);
    return status;
}

static ha_exit run_on_results(const ha_options *options, GError **error)
{
    if (options->command == HA_HISTORY) {
        ha_terminal terminal = ha_terminal_for(stdout);
        ha_history_options history = {options->inputs[0], options->hosts, options->json, options->exclude_list};
        return ha_print_history(&history, &terminal, error) ? HA_EXIT_CLEAN : HA_EXIT_CANNOT_RUN;
    }
    g_autoptr(ha_result) result =
        check_outputs(options, error) ? ha_read_result(options->inputs[0], HA_READ_ALL, error) : NULL;
    return result ? report(result, options, error) : HA_EXIT_CANNOT_RUN;
}

static ha_exit run(ha_team *team, int argc, char **argv, GError **error)
{
    g_auto(ha_options) options = {0};
    if (!ha_team_start(team, error) || !ha_read_options(argc, argv, &options, error))
        return HA_EXIT_CANNOT_RUN;
    if (options.command == HA_SCAN || options.command == HA_DIFF || options.command == HA_BATCH)
        return run_on_logs(team, &options, error);
    if (team->rank == 0 && options.command == HA_PRINT_TEXT)
        fputs(options.text, stdout);
    return team->rank == 0 && options.command != HA_PRINT_TEXT ? run_on_results(&options, error) : HA_EXIT_CLEAN;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives member names in the locale's encoding */
    signal(SIGXFSZ, SIG_IGN);       /* so that a quota shows as a failed write */
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, end_on_fatal_error, NULL);
    ha_team team;
    g_autoptr(GError) error = NULL;
    ha_exit status = run(&team, argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        ha_fail(&error, "cannot write the report: %s", g_strerror(errno));
    if (error && team.rank == 0)
        print_error(error->message);
    ha_team_finish();
    /* A launcher passes on the first status that is not 0, and ends the other processes. */
    return team.rank != 0 ? 0 : error ? HA_EXIT_CANNOT_RUN : (int)status;
}
