/* hccl-sim: plays a distributed training job, injects a fault, and writes the logs that it would leave together with
 * the true answer. Every line is simulated; none was captured on hardware. */
#include "ending.h"
#include "faults.h"
#include "lines.h"
#include "play.h"
#include "truth.h"

#include <stdio.h>

#define FIRST_START (INT64_C(1762207200) * SECOND) /* 2025-11-03 22:00, so that long hangs cross midnight */

enum { EXIT_CANNOT_RUN = 2, CHILD_PID_OFFSET = 120 };

typedef struct {
    sim_job *job;
    sim_losses losses;
} attempt;

static sim_options earlier_attempt_options(const sim_options *latest, GRand *dice)
{
    static const int faults[] = {FAULT_COUNT, FAULT_DROPPED_BATCH, FAULT_STUCK,       FAULT_EXIT,     FAULT_AICORE,
                                 FAULT_ECC,   FAULT_CQE,           FAULT_LINK_SILENT, FAULT_LINK_PORT};
    sim_options options = *latest;
    options.fault = DRAW_FROM(dice, faults);
    options.culprit = ANY_RANK;
    options.second_fault = FAULT_NONE;
    options.running = options.killed_early = options.uncollected = false;
    return options;
}

static void play_attempts(const sim_options *latest, attempt *attempts)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)latest->seed);
    sim_time start = FIRST_START + draw_time(dice, 0, 7200 * SECOND);
    for (int i = 0; i <= latest->restarts; i++) {
        sim_options options = i < latest->restarts ? earlier_attempt_options(latest, dice) : *latest;
        sim_job *job = attempts[i].job = job_new(&options, latest->restarts - i, start);
        fault_inject(job);
        play(job);
        fault_follow_up(job);
        ending_decide(job);
        start = job->end + draw_time(dice, 60 * SECOND, 240 * SECOND);
    }
}

static void write_rank(sim_log *log, attempt *a, const sim_rank *rank)
{
    const sim_job *job = a->job;
    if (job->options.uncollected && rank->id == job->fault.culprit)
        return;
    log_begin_process(log, job, rank, &a->losses);
    say_startup(log);
    say_link_failure(log);
    say_execution(log);
    say_shutdown(log);
    write_operators(log);
    log_end_process(log);

    if (job->options.noise && chance(job->dice, 0.3)) {
        sim_rank child = *rank;
        child.pid = child.tid = rank->pid + CHILD_PID_OFFSET;
        log_begin_process(log, job, &child, &a->losses);
        say_child_process(log);
        log_end_process(log);
    }
}

static void write_hosts(sim_store *store, const sim_options *options, attempt *attempts)
{
    sim_log *log = log_new(store);
    int ranks = options_ranks(options);
    for (int first = 0; first < ranks; first += options->devices) {
        store_begin_host(store, first / options->devices);
        for (int i = 0; i <= options->restarts; i++)
            for (int id = first; id < MIN(ranks, first + options->devices); id++)
                write_rank(log, &attempts[i], &attempts[i].job->ranks[id]);
        store_end_host(store);
    }
    log_free(log);
}

static bool print_truth(const sim_options *options, const attempt *attempts, GError **error)
{
    const attempt *latest = &attempts[options->restarts];
    g_autofree char *arguments = options_describe(options);
    json_t *truth = truth_of(latest->job, &latest->losses), *earlier = json_array();
    for (const attempt *a = attempts; a < latest; a++)
        json_array_append_new(earlier, truth_of(a->job, &a->losses));
    json_object_set_new(truth, "attempts", json_integer(options->restarts + 1));
    json_object_set_new(truth, "earlier", earlier);
    json_object_set_new(truth, "options", json_string(arguments));
    bool ok = json_dumpf(truth, stdout, 0) == 0 && puts("") >= 0 && fflush(stdout) == 0;
    json_decref(truth);
    if (!ok)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO, "cannot write to standard output");
    return ok;
}

static bool simulate(const sim_options *options, const char *out_dir, GError **error)
{
    sim_store *store = store_open(out_dir, options->form, error);
    if (!store)
        return false;
    attempt *attempts = g_new0(attempt, (gsize)options->restarts + 1);
    play_attempts(options, attempts);
    write_hosts(store, options, attempts);
    bool ok = store_close(store, error) && print_truth(options, attempts, error);
    for (int i = 0; i <= options->restarts; i++)
        job_free(attempts[i].job);
    g_free(attempts);
    return ok;
}

int main(int argc, char **argv)
{
    sim_options options;
    const char *out_dir = NULL;
    g_autoptr(GError) error = NULL;
    if (options_parse(argc, argv, &options, &out_dir, &error) && simulate(&options, out_dir, &error))
        return 0;
    fprintf(stderr, "hccl-sim: %s\n", error->message);
    return EXIT_CANNOT_RUN;
}
