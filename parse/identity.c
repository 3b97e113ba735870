/* Who wrote a fragment, and where one life of a process ends and the next begins. */
#include "events.h"
#include "fields.h"

#define BIT(field) (UINT64_C(1) << (field))
#define IDENTITY_FIELDS                                                                                                \
    (BIT(HA_F_OWN) | BIT(HA_F_IP) | BIT(HA_F_NIC) | BIT(HA_F_PHY) | BIT(HA_F_LOGIC) | BIT(HA_F_JOB_RANK))

void ha_learn_identity(ha_reader *reader, const ha_record *record)
{
    ha_log_process *process = &record->fragment->process;
    if (!(record->match->present & IDENTITY_FIELDS & ~record->fragment->identity_read))
        return;
    if (!process->server)
        process->server = ha_kept_server(reader, record, HA_F_OWN);
    if (!process->device_ip)
        process->device_ip = ha_field_text(reader, record, HA_F_IP);
    if (!process->nic)
        process->nic = ha_field_text(reader, record, HA_F_NIC);
    if (process->device == HA_NONE)
        process->device = ha_field_number(record, HA_F_PHY, HA_MAX_DEVICE);
    if (process->logic_device == HA_NONE)
        process->logic_device = ha_field_number(record, HA_F_LOGIC, HA_MAX_DEVICE);
    ha_fill(&process->job_rank, ha_field_number(record, HA_F_JOB_RANK, HA_MAX_RANKS));
    record->fragment->identity_read = (process->server ? BIT(HA_F_OWN) : 0) | (process->device_ip ? BIT(HA_F_IP) : 0) |
                                      (process->device != HA_NONE ? BIT(HA_F_PHY) : 0) |
                                      (process->logic_device != HA_NONE ? BIT(HA_F_LOGIC) : 0);
}

/* The runtime and HCCL each announce their start once. Returns a bit for either; 0 for any other record. */
static unsigned start_mark(const ha_record *record)
{
    ha_event_kind kind = record->match->rule->kind;
    if (kind == HA_EV_SETTING && ha_field_equals(record, HA_F_NAME, "HCCL_CONNECT_TIMEOUT"))
        return 2;
    return kind == HA_EV_START;
}

bool ha_begins_new_life(const ha_record *record)
{
    const ha_fragment *fragment = record->fragment;
    /* A console with only error codes has no start-up lines. The parts rejoin later if they are one process's. */
    if (record->match->kind == HA_RECORD_CONSOLE_ERROR && !fragment->fresh && !fragment->has_init &&
        !fragment->channels->len)
        return fragment->last_error > 0 && record->time - fragment->last_error > HA_QUICKEST_RESTART;
    if (!record->match->rule)
        return false;
    if (record->match->rule->kind == HA_EV_INIT_ENTRY)
        return ha_field_equals(record, HA_F_COMM, fragment->widest);
    return start_mark(record) && (fragment->has_init || fragment->channels->len);
}

void ha_note_start(const ha_record *record)
{
    unsigned mark = start_mark(record);
    if (!mark)
        return;
    record->fragment->start_marks |= mark;
    record->fragment->fresh = true;
    ha_fill(&record->fragment->process.started, record->time);
}
