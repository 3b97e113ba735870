/* Diagnoses each attempt and writes it all into the result's tables, in an order that no process count changes. */
#include <inttypes.h>

#include "conclude.h"

enum { MOST_ABSENT_LISTED = 65536 };

static const char *const channel_names[] = {"collectives", "graph collectives", "sends", "receives"};

static int by_site(const void *a, const void *b)
{
    const ha_side *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->lane, right->lane));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->site, right->site));
    return HA_ORDER(left->class_row, right->class_row);
}

static int by_cell(const void *a, const void *b)
{
    const ha_view_cell *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->lane, right->lane));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->step, right->step));
    return HA_ORDER(left->column, right->column);
}

static int by_file(const void *a, const void *b)
{
    HA_RETURN_UNLESS_TIED(strcmp(((const ha_unread *)a)->file, ((const ha_unread *)b)->file));
    return strcmp(((const ha_unread *)a)->reason, ((const ha_unread *)b)->reason);
}

static int by_excerpt_file(const void *a, const void *b)
{
    return strcmp(((const ha_excerpt *)a)->file, ((const ha_excerpt *)b)->file);
}

static void put_inputs_in_order(ha_job *job, ha_alignment *alignment)
{
    g_array_sort(alignment->sides, by_site);
    g_array_sort(alignment->cells, by_cell);
    GArray *unread = job->summary->unread;
    g_array_sort(unread, by_file);
    /* Each layer of a damaged file fails in its own words, and one is enough. */
    guint kept = 0;
    HA_EACH (ha_unread, row, unread)
        if (!kept || !ha_same(row->file, HA_AT(ha_unread, unread, kept - 1)->file))
            *HA_AT(ha_unread, unread, kept++) = *row;
    g_array_set_size(unread, kept);
    g_array_sort(job->summary->excerpts, by_excerpt_file);
    HA_EACH (ha_excerpt, excerpt, job->summary->excerpts)
        if (g_str_has_prefix(excerpt->text, "Traceback"))
            g_hash_table_add(job->ranks_with_traceback, GSIZE_TO_POINTER(excerpt->job_rank));
    job->alignment = alignment;
    job->outcomes = g_new0(const ha_outcome *, (size_t)job->classes + 1);
    HA_EACH (ha_outcome, outcome, alignment->outcomes)
        job->outcomes[outcome->class_row] = outcome;
}

static void list_absent_ranks(ha_job *job, ha_attempt *attempt)
{
    if (!attempt->world || attempt->not_collected <= 0 || attempt->not_collected > MOST_ABSENT_LISTED)
        return;
    /* After rotation a rank may have logs that no longer give its number. */
    if (attempt->world->size - attempt->world->members->len == attempt->not_collected)
        for (int64_t number = 0; number < attempt->world->size; number++)
            ha_rank_in_comm(job, attempt, attempt->world, number);
}

static int by_job_rank(const void *a, const void *b)
{
    return HA_ORDER((uint64_t)(*(ha_rank *const *)a)->rank, (uint64_t)(*(ha_rank *const *)b)->rank);
}

static void add_counts(ha_result *result, const ha_rank *rank)
{
    guint first = result->event_counts->len;
    HA_FOR (ha_log_count, count, rank->counts) {
        guint row = first;
        while (row < result->event_counts->len &&
               !ha_same(HA_AT(ha_count_row, result->event_counts, row)->event, count->name))
            row++;
        if (row == result->event_counts->len)
            g_array_append_vals(result->event_counts, &(ha_count_row){rank->row, count->name, 0}, 1);
        HA_AT(ha_count_row, result->event_counts, row)->count += count->count;
    }
}

static void add_processes(ha_result *result, ha_attempt *attempt)
{
    g_ptr_array_sort(attempt->ranks, by_job_rank);
    HA_FOR (ha_rank, rank, attempt->ranks) {
        const ha_log_process *log = &rank->log;
        ha_process_row row = {attempt->number, log->node,  log->server, ha_device_of(rank), log->logic_device, log->pid,
                              rank->rank,      rank->role, rank->state, log->first_time,    log->last_time};
        rank->row = result->processes->len;
        g_array_append_val(result->processes, row);
        add_counts(result, rank);
    }
}

static void add_comms(ha_result *result, const ha_attempt *attempt)
{
    HA_FOR (ha_comm, comm, attempt->comms) {
        ha_communicator_row row = {attempt->number, comm->name,         comm->root_id,
                                   comm->size,      comm->members->len, comm->comparison};
        comm->row = result->communicators->len;
        g_array_append_val(result->communicators, row);
        HA_FOR (ha_member, member, comm->members) {
            for (guint i = 0; i < (member->channels ? member->channels->len : 1); i++) {
                const ha_channel *channel =
                    member->channels ? member->channels->pdata[i] : &(ha_channel){.peer = HA_NONE};
                ha_member_row part = {
                    comm->row,     member->who->row, member->log.rank,          channel_names[channel->kind],
                    channel->peer, channel->length,  channel->fingerprint_high, channel->fingerprint_low};
                g_array_append_val(result->members, part);
            }
        }
    }
}

static const char *lane_name(const ha_job *job, const ha_lane *lane)
{
    if (lane->kind != HA_SENDS)
        return channel_names[lane->kind];
    return ha_format(ha_text_of(job), "transfers from its rank %" PRId64 " to its rank %" PRId64, lane->from, lane->to);
}

static void add_lane_view(ha_result *result, const ha_job *job, const ha_lane *lane, int64_t finding)
{
    g_autoptr(GHashTable) by_column = ha_lists_new();
    HA_EACH (ha_party, party, lane->parties)
        if (party->class_row != HA_NONE && ha_is_asked_for(job->question, party->member))
            g_ptr_array_add(ha_list_at(by_column, GSIZE_TO_POINTER(job->outcomes[party->class_row]->column)),
                            party->member->who);
    HA_EACH (ha_view_cell, cell, job->alignment->cells) {
        if (job->lanes->pdata[cell->lane] != lane)
            continue;
        ha_operator_row row = {
            finding,       lane->comm->row, lane_name(job, lane),
            cell->step,    cell->column,    ha_rank_list(job, ha_list_at(by_column, GSIZE_TO_POINTER(cell->column))),
            cell->differs, cell->position,  cell->time,
            cell->file,    cell->line,      cell->text};
        g_array_append_val(result->operators, row);
    }
}

static void add_operators(ha_result *result, const ha_job *job, const ha_finding *finding, int64_t number)
{
    if (finding->lane) {
        if (!job->question->comm)
            add_lane_view(result, job, finding->lane, number);
        return;
    }
    HA_EACH (ha_operator_row, row, finding->operators) {
        row->finding = number;
        row->communicator = finding->comm ? finding->comm->row : HA_NONE;
        g_array_append_vals(result->operators, row, 1);
    }
}

static const char *diff_command(const ha_job *job, const ha_attempt *attempt, const ha_finding *finding)
{
    if (attempt != job->chosen || !finding->comm || (!finding->lane && !finding->operators->len))
        return NULL;
    g_autofree char *name = ha_shell_word(finding->comm->name);
    return ha_format(ha_text_of(job), "hccl-audit diff %s --comm %s%s", job->question->inputs, name,
                     job->question->choice);
}

static void add_finding(ha_result *result, const ha_job *job, const ha_attempt *attempt, const ha_finding *finding)
{
    int64_t number = result->findings->len;
    ha_finding_row row = {attempt->number,
                          finding->verdict,
                          ha_stage_names[finding->stage],
                          ha_cause_names[finding->cause],
                          finding->time,
                          finding->comm ? finding->comm->name : NULL,
                          finding->cause == HA_LOCAL_ERROR ? finding->label : NULL,
                          finding->difference,
                          finding->position,
                          finding->victims,
                          finding->summary,
                          finding->next_step,
                          diff_command(job, attempt, finding)};
    g_array_append_val(result->findings, row);
    g_ptr_array_sort(finding->suspects, by_job_rank);
    HA_FOR (ha_rank, rank, finding->suspects) {
        const ha_comm *comm = finding->comm;
        const ha_member *member = comm ? ha_member_of(rank, comm) : NULL;
        comm = member ? comm : attempt->world;
        ha_suspect_row suspect = {number, rank->row, comm ? comm->name : NULL,
                                  member ? member->log.rank
                                  : comm ? rank->rank
                                         : HA_NONE};
        g_array_append_val(result->suspects, suspect);
    }
    HA_EACH (ha_proof, proof, finding->proofs) {
        proof->row.finding = number;
        proof->row.process = proof->who ? proof->who->row : HA_NONE;
        g_array_append_val(result->evidence, proof->row);
    }
    HA_EACH (ha_chain_row, link, finding->chain) {
        link->finding = number;
        g_array_append_vals(result->chain, link, 1);
    }
    add_operators(result, job, finding, number);
}

static ha_attempt_row describe_attempt(const ha_job *job, const ha_attempt *attempt)
{
    ha_attempt_row row = {attempt->first_time, attempt->last_time, attempt->collected, .verdict = HA_CLEAN};
    const ha_finding *first = attempt->findings->len ? attempt->findings->pdata[0] : NULL;
    if (first && !ha_same(first->verdict, HA_NOTE)) {
        row.verdict = first->verdict;
        row.stage = ha_stage_names[first->stage];
        row.cause = ha_cause_names[first->cause];
        row.summary = first->summary;
        return row;
    }
    guint compared = 0;
    HA_FOR (ha_comm, comm, attempt->comms)
        compared += ha_was_compared(comm);
    row.summary =
        compared
            ? ha_format(
                  ha_text_of(job),
                  "No failure, and the operators agree wherever they could be compared: in %u of %u communicators.",
                  compared, attempt->comms->len)
            : "No failure. No operators could be compared: set HCCL_ENTRY_LOG_ENABLE=1 to log them.";
    return row;
}

static void add_run(ha_result *result, const ha_job *job)
{
    const ha_attempt *attempt = job->chosen;
    const ha_attempt_row *row = HA_AT(ha_attempt_row, result->attempts, attempt->number);
    ha_run run = {.program_version = HA_VERSION,
                  .inputs = job->question->inputs,
                  .verdict = row->verdict,
                  .stage = row->stage,
                  .cause = row->cause,
                  .summary = row->summary,
                  .attempt = attempt->number,
                  .stall_time = attempt->stall,
                  .ranks = attempt->collected,
                  .ranks_not_collected = MAX(0, attempt->not_collected),
                  .ranks_timed_out = attempt->timed_out,
                  .victims = attempt->victims,
                  .communicators = attempt->comms->len};
    HA_EACH (ha_volume, volume, job->summary->volumes) {
        run.files += volume->files;
        run.bytes += volume->bytes;
        run.lines += volume->lines;
    }
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    HA_FOR (ha_rank, rank, attempt->ranks) {
        if (rank->collected)
            run.nodes += g_hash_table_add(hosts, (void *)(rank->log.server ? rank->log.server : rank->log.node));
        HA_FOR (ha_log_count, count, rank->counts)
            run.operators += g_str_has_prefix(count->name, HA_OPERATOR_COUNT_PREFIX) ? count->count : 0;
    }
    HA_FOR (ha_comm, comm, attempt->comms)
        run.communicators_compared += ha_was_compared(comm);
    g_array_append_val(result->run, run);
}

ha_result *ha_conclude(ha_job *job, ha_alignment *alignment)
{
    put_inputs_in_order(job, alignment);
    ha_result *result = ha_result_new();
    HA_FOR (ha_attempt, attempt, job->attempts) {
        list_absent_ranks(job, attempt);
        ha_diagnose(job, attempt);
        ha_grade_comms(job, attempt);
        add_processes(result, attempt);
        add_comms(result, attempt);
        ha_attempt_row row = describe_attempt(job, attempt);
        g_array_append_val(result->attempts, row);
    }
    HA_FOR (ha_finding, finding, job->chosen->findings)
        add_finding(result, job, job->chosen, finding);
    for (guint i = job->attempts->len; i--;) {
        const ha_attempt *attempt = job->attempts->pdata[i];
        for (guint k = 0; attempt != job->chosen && k < attempt->findings->len; k++)
            add_finding(result, job, attempt, attempt->findings->pdata[k]);
    }
    HA_FOR (ha_lane, lane, job->chosen->lanes)
        if (ha_same(lane->comm->name, job->question->comm))
            add_lane_view(result, job, lane, HA_NONE);
    ha_add_differing_settings(result, job);
    g_array_append_vals(result->timeline, job->chosen->timeline->data, job->chosen->timeline->len);
    g_array_append_vals(result->unread, job->summary->unread->data, job->summary->unread->len);
    add_run(result, job);
    ha_result_own_text(result);
    return result;
}
