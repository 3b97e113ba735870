#include "audit.h"

#include <inttypes.h>
#include <stdio.h>

#include "share.h"

enum { BAR_WIDTH = 30 };

bool ha_list_files(ha_auditor *auditor, const char *const *inputs, ha_files *files, GError **error)
{
    ha_team *team = auditor->team;
    auditor->stats.last = ha_team_clock();
    *files = (ha_files){.listing = ha_listing_new(inputs, error)};
    if (!ha_team_agree(team, error))
        return false;
    /* Sizes and device numbers may differ between hosts, so process 0's view of the inputs holds for all. */
    ha_listing *listing = files->listing;
    if (team->rank != 0)
        ha_store_drop_rows(&listing->store);
    ha_team_broadcast(team, &listing->store);
    while (listing->folders->len) {
        g_autoptr(ha_listing) found = ha_listing_expand(listing, team->rank, team->size, auditor->threads);
        ha_team_share(team, &found->store);
        ha_store_absorb(&listing->store, &found->store);
    }
    files->units = ha_listing_units(listing);
    HA_EACH (ha_unit, unit, files->units)
        files->bytes += unit->bytes;
    files->signature = g_strdup_printf("%s %016" PRIx64 " %016" PRIx64, HA_VERSION, ha_rules_digest(auditor->rules),
                                       ha_listing_digest(listing));
    ha_stats_end_phase(&auditor->stats, HA_LISTING);
    return true;
}

void ha_files_clear(ha_files *files)
{
    ha_listing_free(files->listing);
    g_clear_pointer(&files->units, g_array_unref);
    g_free(files->signature);
}

static void draw_progress(double fraction)
{
    static int drawn = -1;
    int percent = (int)(fraction * 100), filled = percent * BAR_WIDTH / 100;
    if (percent != drawn)
        fprintf(stderr, percent < 100 ? "\r[%.*s%*s] %d%%" : "\r\033[K", filled, "##############################",
                BAR_WIDTH - filled, "", percent);
    drawn = percent;
}

static bool merge_summary(void *summary, ha_wire *message)
{
    return ha_summary_merge_packed(summary, message);
}

/* Round one. Only process 0's summary ends up whole; each keeps its own sequences. */
static ha_summary *summarise(ha_auditor *auditor, const ha_files *files)
{
    ha_team *team = auditor->team;
    g_autoptr(GArray) own = ha_share_of_units(files->units, team->rank, team->size);
    ha_parse_options options = {auditor->rules, auditor->threads, team->rank, false,
                                auditor->show_progress && team->rank == 0 ? draw_progress : NULL};
    ha_summary *summary = ha_parse(files->listing, own, &options);
    HA_EACH (ha_volume, volume, summary->volumes)
        auditor->stats.bytes_read += volume->bytes;
    ha_stats_end_phase(&auditor->stats, HA_PARSING);

    int64_t before = team->bytes_received;
    ha_team_reduce(team, &summary->store, merge_summary);
    auditor->stats.summary_bytes += team->bytes_received - before;
    HA_EACH (ha_unlisted, unlisted, files->listing->unread)
        ha_summary_add_unread(summary, unlisted->file, unlisted->reason);
    ha_stats_end_phase(&auditor->stats, HA_REDUCING);
    return summary;
}

static bool take_sequences(void *sequences, ha_wire *message)
{
    while (ha_wire_has_more(message)) {
        void *key = GSIZE_TO_POINTER(ha_get_number(message));
        g_hash_table_insert(sequences, key, ha_sequence_unpack(message));
    }
    return !message->bad;
}

/* Sends one sequence per class from the process that parsed it to the one that aligns its lane. */
static void deliver_sequences(ha_team *team, const ha_plan *plan, GHashTable *sequences)
{
    g_autofree GString **outgoing = g_new0(GString *, (size_t)team->size);
    g_autofree bool *expected = g_new0(bool, (size_t)team->size);
    HA_EACH (ha_class, class, plan->classes) {
        if (class->holder == class->owner)
            continue;
        expected[class->holder] |= class->owner == team->rank;
        if (class->holder != team->rank)
            continue;
        GString *message = outgoing[class->owner] =
            outgoing[class->owner] ? outgoing[class->owner] : g_string_new(NULL);
        ha_put_number(message, (int64_t) class->sequence);
        ha_sequence_pack(g_hash_table_lookup(sequences, GSIZE_TO_POINTER(class->sequence)), message);
        g_hash_table_remove(sequences, GSIZE_TO_POINTER(class->sequence));
    }
    ha_team_exchange(team, outgoing, expected, take_sequences, sequences);
    for (int peer = 0; peer < team->size; peer++)
        if (outgoing[peer])
            g_string_free(outgoing[peer], TRUE);
}

ha_result *ha_audit(ha_auditor *auditor, const ha_files *files, const ha_question *question, GError **error)
{
    ha_team *team = auditor->team;
    g_autoptr(ha_summary) summary = summarise(auditor, files);
    g_autoptr(ha_job) job = team->rank == 0 ? ha_job_new(summary, question, error) : NULL;
    ha_plan plan;
    ha_plan_init(&plan);
    if (job)
        ha_job_plan(job, team->size, &plan);
    ha_stats_end_phase(&auditor->stats, HA_COMPARING);

    ha_alignment alignment;
    ha_alignment_init(&alignment);
    ha_team_broadcast(team, &plan.store);
    if (plan.classes->len) {
        deliver_sequences(team, &plan, summary->sequences);
        ha_align(&plan, team->rank, summary->sequences, auditor->threads, &alignment);
        ha_team_reduce(team, &alignment.store, NULL);
    }
    auditor->stats.sequences_aligned += plan.classes->len;
    ha_stats_end_phase(&auditor->stats, HA_ALIGNING);

    ha_result *result = job ? ha_conclude(job, &alignment) : NULL;
    /* What could not be read may be readable next time, with no change that a listing shows. */
    if (result && !result->unread->len)
        ha_run_of(result)->signature = ha_keep(&result->store, files->signature);
    ha_store_clear(&plan.store);
    ha_store_clear(&alignment.store);
    ha_stats_end_phase(&auditor->stats, HA_DIAGNOSING);
    return result;
}
