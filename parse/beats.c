/* Heartbeat lines go straight into the summary, where relays of one event fold. */
#include <time.h>
#include <xxhash.h>

#include "events.h"
#include "fields.h"

static ha_beat_status status_of(const ha_record *record)
{
    static const char *const spellings[][2] = {[HA_BEAT_CQE] = {"ERROR CQE", "Error cqe Occurred"},
                                               [HA_BEAT_STUCK] = {"STUCK", "Stuck Occurred"},
                                               [HA_BEAT_LOST] = {"LOST", "Heartbeat Lost Occurred"}};
    for (int status = 0; status < HA_BEAT_OTHER; status++)
        if (ha_field_equals(record, HA_F_NAME, spellings[status][0]) ||
            ha_field_equals(record, HA_F_NAME, spellings[status][1]) ||
            ha_same(record->match->rule->label, spellings[status][0]))
            return (ha_beat_status)status;
    return HA_BEAT_OTHER;
}

static int64_t arrival_time(ha_reader *reader, const ha_record *record)
{
    struct tm parts = {0};
    const char *text = ha_field_text(reader, record, HA_F_SINCE);
    return text && strptime(text, "%a %b %d %H:%M:%S %Y", &parts) ? MAX(timegm(&parts) * HA_SECOND, HA_NONE) : HA_NONE;
}

void ha_add_beat(ha_reader *reader, const ha_record *record)
{
    ha_fragment *fragment = record->fragment;
    char subject[HA_LONGEST_SERVER + 1] = "", informer[HA_LONGEST_SERVER + 1] = "", text[HA_MAX_EVIDENCE + 1];
    ha_span span = record->match->record;
    *(char *)mempcpy(text, record->line + span.start, MIN(span.size, HA_MAX_EVIDENCE)) = '\0';
    ha_beat beat = {.status = status_of(record),
                    .server = ha_field_server(record, HA_F_SERVER, subject),
                    .device = ha_field_number(record, HA_F_DEVICE, HA_MAX_DEVICE),
                    .informer_server = ha_field_server(record, HA_F_PEER_SERVER, informer),
                    .informer_device = ha_field_number(record, HA_F_PEER_DEVICE, HA_MAX_DEVICE),
                    .process = fragment->process.id,
                    .relays = 1,
                    .time = ha_has(record->match, HA_F_OWN) ? record->time : arrival_time(reader, record),
                    .file = reader->file,
                    .line = reader->line + 1,
                    .text = text};
    fragment->beat_counts[beat.status]++;
    beat.undated = beat.time == HA_NONE;
    ha_fill(&beat.time, record->time);

    const int64_t numbers[] = {beat.status, beat.device, beat.informer_device, beat.time / HA_MINUTE, beat.undated};
    uint64_t seed = XXH3_64bits_withSeed(subject, strlen(subject), XXH3_64bits(numbers, sizeof numbers));
    beat.event = XXH3_64bits_withSeed(informer, strlen(informer), seed);
    bool first_hand = beat.informer_device == fragment->process.device && ha_same(informer, fragment->process.server);
    beat.priority = first_hand ? 0 : fragment->process.id;
    ha_summary_add_beat(reader->summary, &beat);
}
