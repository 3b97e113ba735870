/* Heartbeat lines go straight into the summary, where relays of one event fold. */
#include <time.h>
#include <xxhash.h>

#include "events.h"
#include "fields.h"

static ha_beat_status status_of(const ha_record *record)
{
    if (ha_field_equals(record, HA_F_NAME, "LOST") || ha_field_equals(record, HA_F_NAME, "Heartbeat Lost Occurred") ||
        ha_same(record->match->rule->label, "LOST"))
        return HA_BEAT_LOST;
    if (ha_field_equals(record, HA_F_NAME, "STUCK") || ha_field_equals(record, HA_F_NAME, "Stuck Occurred"))
        return HA_BEAT_STUCK;
    if (ha_field_equals(record, HA_F_NAME, "ERROR CQE") || ha_field_equals(record, HA_F_NAME, "Error cqe Occurred"))
        return HA_BEAT_CQE;
    return HA_BEAT_OTHER;
}

static int64_t arrival_time(ha_reader *reader, const ha_record *record)
{
    struct tm parts = {0};
    const char *text = ha_field_text(reader, record, HA_F_SINCE);
    return text && strptime(text, "%a %b %d %H:%M:%S %Y", &parts) ? MAX(timegm(&parts) * HA_SECOND, HA_NONE) : HA_NONE;
}

/* Of "SERVER/DEVICE" as the line spells it. */
static uint64_t hash_address(const ha_record *record, ha_field server, ha_field device, uint64_t seed)
{
    if (!ha_has(record->match, server) || !ha_has(record->match, device))
        return seed + 1;
    ha_span first = record->match->fields[server], last = record->match->fields[device];
    return XXH3_64bits_withSeed(record->line + first.start, (size_t)last.start + last.size - first.start, seed);
}

static bool is_first_hand(const ha_record *record)
{
    const ha_log_process *process = &record->fragment->process;
    char informer[HA_LONGEST_SERVER + 1];
    return ha_field_number(record, HA_F_PEER_DEVICE, HA_MAX_DEVICE) == process->device && process->server &&
           ha_same(ha_field_server(record, HA_F_PEER_SERVER, informer), process->server);
}

void ha_add_beat(ha_reader *reader, const ha_record *record)
{
    ha_beat_status status = status_of(record);
    int64_t dated = ha_has(record->match, HA_F_OWN) ? record->time : arrival_time(reader, record);
    int64_t time = dated != HA_NONE ? dated : record->time;
    uint64_t event = ((uint64_t)(time / HA_MINUTE) * HA_BEAT_KINDS + status) * 2 + (dated == HA_NONE);
    event = hash_address(record, HA_F_PEER_SERVER, HA_F_PEER_DEVICE,
                         hash_address(record, HA_F_SERVER, HA_F_DEVICE, event << 8));
    uint64_t priority = is_first_hand(record) ? 0 : record->fragment->process.id;
    record->fragment->beat_counts[status]++;
    if (!ha_summary_wants_beat(reader->summary, event, priority))
        return;
    ha_beat beat = {.event = event,
                    .status = status,
                    .server = ha_kept_server(reader, record, HA_F_SERVER),
                    .device = ha_field_number(record, HA_F_DEVICE, HA_MAX_DEVICE),
                    .informer_server = ha_kept_server(reader, record, HA_F_PEER_SERVER),
                    .informer_device = ha_field_number(record, HA_F_PEER_DEVICE, HA_MAX_DEVICE),
                    .process = record->fragment->process.id,
                    .priority = priority,
                    .undated = dated == HA_NONE,
                    .time = time,
                    .file = reader->file,
                    .line = reader->line + 1,
                    .text = ha_record_text(reader, record)};
    ha_summary_add_beat(reader->summary, &beat);
}
