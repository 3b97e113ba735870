/* Small jobs go one to a thread. A job too large to balance that way is audited by the whole team. Each result is
 * written as its job ends, so a batch that is killed loses nothing. */
#include "batch.h"

#include <errno.h>
#include <sys/stat.h>

#include "report.h"
#include "share.h"

enum { SMALL_JOB = 64 * 1024 * 1024, JOBS_PER_PROCESS = 16 };

typedef struct {
    const ha_options *options;
    const ha_auditor *auditor;
    GError *write_error; /* the first; a store that cannot be written fails the batch */
} batch_run;

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

static bool find_jobs(const ha_options *options, ha_batch *batch, GError **error)
{
    g_autoptr(GDir) root = g_dir_open(options->inputs[0], 0, error);
    if (!root)
        return false;
    struct stat store;
    if (g_mkdir_with_parents(options->store, 0777) != 0 || stat(options->store, &store) != 0)
        return ha_fail(error, "cannot create %s: %s", options->store, g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(root));) {
        g_autofree char *path = g_build_filename(options->inputs[0], name, NULL);
        if (*name != '.' && !is_same_file(path, &store) &&
            (ha_is_archive_name(name) || g_file_test(path, G_FILE_TEST_IS_DIR)))
            ((ha_batch_job *)ha_add_row(&batch->store, batch->jobs))->job = ha_keep(&batch->store, name);
    }
    g_array_sort(batch->jobs, ha_compare_strings);
    g_autofree char *probe = g_build_filename(options->store, ".probe", NULL);
    return ha_check_output(probe, HA_RESULT_FILE, error);
}

static char *result_path(const batch_run *run, const char *job)
{
    return g_strconcat(run->options->store, "/", job, ".h5", NULL);
}

static void add_outcome(ha_batch *out, const char *job, int64_t bytes, const ha_result *result, bool unchanged,
                        const GError *error)
{
    const ha_run *run = result ? ha_run_of(result) : &(ha_run){.summary = error ? error->message : NULL};
#pragma omp critical(outcomes)
    {
        ha_store *text = &out->store;
        ha_batch_job row = {ha_keep(text, job),
                            bytes,
                            unchanged,
                            ha_keep(text, run->verdict),
                            ha_keep(text, run->cause),
                            run->ranks,
                            ha_keep(text, run->summary)};
        g_array_append_val(out->jobs, row);
    }
}

/* Adds the job's size, and its old outcome if that still holds. */
static void survey_job(const batch_run *run, const char *job, ha_batch *out)
{
    ha_auditor alone = {&HA_ALONE, run->auditor->rules, .threads = 1};
    g_autofree char *input = g_build_filename(run->options->inputs[0], job, NULL);
    g_autofree char *path = result_path(run, job);
    g_autoptr(GError) error = NULL;
    g_autoptr(ha_result) old = NULL;
    g_auto(ha_files) files = {0};
    ha_list_files(&alone, (const char *[]){input, NULL}, &files, &error);
#pragma omp critical(hdf5)
    old = ha_read_result(path, HA_READ_RUN_ONLY, NULL);
    bool unchanged = old && files.signature && ha_same(ha_run_of(old)->signature, files.signature);
    add_outcome(out, job, files.bytes, unchanged ? old : NULL, unchanged, NULL);
}

static void audit_job(batch_run *run, ha_auditor *auditor, const ha_batch_job *job, ha_batch *out)
{
    g_autofree char *input = g_build_filename(run->options->inputs[0], job->job, NULL);
    g_autofree char *quoted = ha_shell_word(input);
    g_autofree char *path = result_path(run, job->job);
    ha_question question = run->options->question;
    question.inputs = quoted;
    g_autoptr(GError) error = NULL;
    g_auto(ha_files) files = {0};
    g_autoptr(ha_result) result = ha_list_files(auditor, (const char *[]){input, NULL}, &files, &error)
                                      ? ha_audit(auditor, &files, &question, &error)
                                      : NULL;
    if (auditor->team->rank != 0)
        return;
#pragma omp critical(hdf5)
    if (result && ha_check_output(path, HA_RESULT_FILE, &error) && !ha_write_result(result, path, &error) &&
        !run->write_error)
        run->write_error = g_error_copy(error);
    add_outcome(out, job->job, job->bytes, error ? NULL : result, false, error);
}

static int largest_first(const void *a, const void *b)
{
    HA_RETURN_UNLESS_TIED(HA_ORDER(((const ha_batch_job *)b)->bytes, ((const ha_batch_job *)a)->bytes));
    return ha_compare_strings(a, b);
}

static void audit_changed(batch_run *run, ha_auditor *auditor, GArray *surveyed, ha_batch *out)
{
    const ha_team *team = auditor->team;
    int64_t total = 0;
    g_array_sort(surveyed, largest_first);
    HA_EACH (ha_batch_job, job, surveyed)
        total += job->unchanged ? 0 : job->bytes;
    g_autofree int64_t *loads = g_new0(int64_t, (size_t)team->size);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    HA_EACH (ha_batch_job, job, surveyed) {
        if (job->unchanged && team->rank == 0)
            g_array_append_vals(out->jobs, job, 1);
        else if (!job->unchanged && job->bytes > MAX(SMALL_JOB, total / team->size / JOBS_PER_PROCESS))
            audit_job(run, auditor, job, out);
        else if (!job->unchanged && ha_give_to_idlest(loads, team->size, job->bytes + 1) == team->rank)
            g_ptr_array_add(own, job);
    }
#pragma omp parallel for schedule(dynamic) num_threads(auditor->threads)
    for (guint i = 0; i < own->len; i++)
        audit_job(run, &(ha_auditor){&HA_ALONE, auditor->rules, .threads = 1}, own->pdata[i], out);
}

static ha_exit status_of(const ha_batch *batch)
{
    ha_exit status = HA_EXIT_CLEAN;
    HA_EACH (ha_batch_job, job, batch->jobs)
        if (status != HA_EXIT_FAULT && ha_exit_for(job->verdict) != HA_EXIT_CLEAN)
            status = ha_exit_for(job->verdict);
    return status;
}

ha_exit ha_run_batch(ha_auditor *auditor, const ha_options *options, GError **error)
{
    ha_team *team = auditor->team;
    batch_run run = {options, auditor, NULL};
    ha_batch found, surveyed, outcomes;
    ha_batch *all[] = {&found, &surveyed, &outcomes};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        ha_batch_init(all[i]);
    if (team->rank == 0)
        find_jobs(options, &found, error);
    ha_exit status = HA_EXIT_CANNOT_RUN;
    if (ha_team_agree(team, error)) {
        ha_team_broadcast(team, &found.store);
#pragma omp parallel for schedule(dynamic) num_threads(auditor->threads)
        for (int i = team->rank; i < (int)found.jobs->len; i += team->size)
            survey_job(&run, HA_AT(ha_batch_job, found.jobs, i)->job, &surveyed);
        ha_team_share(team, &surveyed.store);
        audit_changed(&run, auditor, surveyed.jobs, &outcomes);
        ha_team_reduce(team, &outcomes.store, NULL);
        ha_terminal terminal = ha_terminal_for(stdout);
        if (team->rank == 0)
            ha_print_digest(&outcomes, options->json ? HA_AS_JSON : HA_AS_TEXT, &terminal);
        *error = run.write_error;
        status = ha_team_agree(team, error) ? status_of(&outcomes) : HA_EXIT_CANNOT_RUN;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        ha_store_clear(&all[i]->store);
    return status;
}
