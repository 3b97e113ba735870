/* What a batch found, on one screen. */
#include <inttypes.h>

#include "json.h"
#include "terminal.h"

enum { JOBS_SHOWN = 20 };

static const ha_schema schemas[] = {HA_BATCH_TABLES(HA_AS_SCHEMA)};

void ha_batch_init(ha_batch *batch)
{
    ha_store_init(&batch->store, schemas, G_N_ELEMENTS(schemas));
}

enum { FAULTY, UNDECIDED, UNREADABLE, CLEAN, GRADES };

static int grade_of(const ha_batch_job *job)
{
    return !job->verdict                     ? UNREADABLE
           : ha_same(job->verdict, HA_FAULT) ? FAULTY
           : ha_same(job->verdict, HA_CLEAN) ? CLEAN
                                             : UNDECIDED;
}

static int worst_first(const void *a, const void *b)
{
    const ha_batch_job *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(grade_of(left), grade_of(right)));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->unchanged, right->unchanged));
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->ranks, left->ranks));
    return strverscmp(left->job, right->job);
}

void ha_print_digest(ha_batch *batch, ha_style style, const ha_terminal *terminal)
{
    int counts[GRADES] = {0}, unchanged = 0, shown = 0;
    HA_EACH (ha_batch_job, job, batch->jobs) {
        g_autofree char *name = ha_printable(job->job);
        g_autofree char *summary = ha_printable(ha_or(job->summary, ""));
        job->job = ha_keep(&batch->store, name);
        job->summary = ha_keep(&batch->store, summary);
        counts[grade_of(job)]++;
        unchanged += job->unchanged > 0;
    }
    g_array_sort(batch->jobs, worst_first);
    if (style == HA_AS_JSON) {
        ha_dump_json(
            json_pack("{s:i, s:o}", "schema", HA_JSON_SCHEMA, "jobs", ha_json_of_table(&batch->store, batch->jobs)),
            terminal->out);
        return;
    }
    fprintf(terminal->out, "%u job%s, %d unchanged: %d fault, %d undecided, %d unreadable, %d clean\n",
            batch->jobs->len, ha_plural(batch->jobs->len), unchanged, counts[FAULTY], counts[UNDECIDED],
            counts[UNREADABLE], counts[CLEAN]);
    HA_EACH (ha_batch_job, job, batch->jobs)
        if (grade_of(job) != CLEAN && shown++ < JOBS_SHOWN)
            ha_print_item(terminal, ha_or(job->verdict, "unread"), NULL, 1, "%s%s  %s%s%s", job->job,
                          job->unchanged > 0 ? "" : " (new)", ha_or(job->cause, ""), job->cause ? ": " : "",
                          job->summary);
    if (shown > JOBS_SHOWN)
        ha_print_item(terminal, "", HA_DIM, 1, "and %d more, in --json", shown - JOBS_SHOWN);
}
