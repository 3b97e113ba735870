#include "events.h"

#include "fields.h"
#include "template.h"

enum { EVENTS_OF_A_KIND = 256, LOOK_BACK = 64 };
#define LONGEST_TIMEOUT INT32_MAX
#define ERROR_BURST (30 * HA_SECOND)

static void read_operator(const ha_record *record, ha_event *event)
{
    const ha_match *match = record->match;
    const char *line = record->line;
    event->count = ha_number(match, line, HA_F_COUNT);
    if (ha_has(match, HA_F_TYPE))
        event->type = ha_data_type_named(HA_FIELD_TEXT(match, line, HA_F_TYPE));
    if (ha_has(match, HA_F_REDUCE))
        event->reduce = ha_reduce_op_named(HA_FIELD_TEXT(match, line, HA_F_REDUCE));
    if (ha_has(match, HA_F_OP) && g_ascii_isdigit(line[match->fields[HA_F_OP].start]))
        event->op = ha_field_number(record, HA_F_OP, HA_OP_BARRIER);
    else if (ha_has(match, HA_F_OP))
        event->op = ha_op_kind_named(HA_FIELD_TEXT(match, line, HA_F_OP));
    if (ha_has(match, HA_F_SINCE))
        event->since = ha_parse_time(HA_FIELD_TEXT(match, line, HA_F_SINCE));
}

static void read_event(ha_reader *reader, const ha_record *record, ha_event_kind kind, ha_event *event)
{
    ha_blank_event(event);
    event->kind = kind;
    event->time = record->time;
    event->file = reader->file;
    event->line = reader->line + 1;
    event->thread = record->thread;
    if (kind != HA_EV_SETTING && kind != HA_EV_INIT_AGENT && kind != HA_EV_INIT_DONE && kind != HA_EV_DESTROY)
        event->text = ha_record_text(reader, record);
    event->comm = ha_field_text(reader, record, HA_F_COMM);
    event->tag = ha_field_text(reader, record, ha_has(record->match, HA_F_TAG) ? HA_F_TAG : HA_F_ROOT_ID);
    event->rank = ha_field_number(record, HA_F_RANK, HA_MAX_RANKS);
    event->size = ha_field_number(record, HA_F_SIZE, HA_MAX_RANKS + 1);
    if (event->size == HA_NONE && ha_has(record->match, HA_F_SIZE))
        reader->problem = "a communicator claims more ranks than the limit";
    event->size = event->size ? event->size : HA_NONE;
    event->peer = ha_field_number(record, HA_F_PEER, HA_MAX_RANKS);
    event->index = ha_field_number(record, HA_F_INDEX, INT64_MAX);
    event->stream = ha_field_number(record, HA_F_STREAM, INT64_MAX);
    event->timeout = ha_field_number(record, HA_F_TIMEOUT, LONGEST_TIMEOUT);
    event->name = ha_field_text(reader, record, HA_F_NAME);
    ha_fill_text(&event->name, record->match->rule ? record->match->rule->label : NULL);
    event->value = ha_field_text(reader, record, HA_F_VALUE);
    event->other_value = ha_field_text(reader, record, HA_F_OTHER_VALUE);
    event->server = ha_kept_server(reader, record, HA_F_SERVER);
    event->device = ha_field_number(record, HA_F_DEVICE, HA_MAX_DEVICE);
    event->peer_server = ha_kept_server(reader, record, HA_F_PEER_SERVER);
    event->peer_device = ha_field_number(record, HA_F_PEER_DEVICE, HA_MAX_DEVICE);
    read_operator(record, event);
}

static bool is_full(const ha_fragment *fragment, ha_event_kind kind)
{
    bool lists = kind == HA_EV_CONNECTED || (kind >= HA_EV_INIT_ENTRY && kind <= HA_EV_DESTROY);
    return fragment->kept_events[kind] >= (lists ? 16 * HA_MAX_COMMS : EVENTS_OF_A_KIND);
}

/* A flood of one kind keeps its beginning. The count starts again after a pause, which may follow a recovery. */
static bool has_room(ha_fragment *fragment, ha_event_kind kind, int64_t time)
{
    bool after_pause = time - fragment->last_error > ERROR_BURST;
    if (after_pause && is_full(fragment, kind) && fragment->events->len < 64 * EVENTS_OF_A_KIND)
        fragment->kept_events[kind] -= 8;
    return !is_full(fragment, kind);
}

static void keep(ha_fragment *fragment, const ha_event *event)
{
    fragment->kept_events[event->kind]++;
    g_array_append_vals(fragment->events, event, 1);
}

/* The thread's latest event of a kind, if it is recent. `after` continues the search. */
static ha_event *recent(const ha_fragment *fragment, const ha_event *like, ha_event_kind kind, ha_event *after)
{
    int last = (int)fragment->events->len - 1;
    for (int i = after ? HA_INDEX(ha_event, fragment->events, after) - 1 : last; i >= MAX(0, last - LOOK_BACK); i--) {
        ha_event *event = HA_AT(ha_event, fragment->events, i);
        if (event->kind == kind && event->thread == like->thread && like->time - event->time < HA_MINUTE)
            return event;
    }
    return NULL;
}

static void note_comm(ha_reader *reader, ha_fragment *fragment, const ha_event *event)
{
    ha_named_comm *comm = ha_fragment_comm(fragment, &reader->scratch, event->comm, strlen(event->comm));
    if (!comm) {
        reader->problem = "a process uses more communicators than the limit";
        return;
    }
    bool initialises = event->kind == HA_EV_INIT_ENTRY || event->kind == HA_EV_INIT_DONE;
    if (initialises || event->kind == HA_EV_DESTROY)
        ha_unbind_templates(reader);
    if (initialises && comm->has_operators) {
        *comm = (ha_named_comm){comm->name, HA_NONE, comm->generation + 1, false};
    }
    if (event->kind == HA_EV_INIT_DONE && ha_clash(comm->rank, event->rank))
        reader->problem = "one pid has several ranks: hosts share this file with no prefix to tell them apart, "
                          "or one process drives several devices";
    if (event->kind == HA_EV_INIT_ENTRY || (event->kind == HA_EV_DESTROY && !comm->has_operators))
        comm->rank = event->rank;
    ha_fill(&comm->rank, event->rank);
    if (event->kind == HA_EV_INIT_ENTRY && event->size > fragment->widest_size) {
        fragment->widest = comm->name;
        fragment->widest_size = event->size;
    }
}

static void add_task_detail(ha_reader *reader, ha_fragment *fragment, ha_event *detail)
{
    ha_event *task = recent(fragment, detail, HA_EV_TASK, NULL);
    if (!task || ha_text_clash(task->comm, detail->comm) || ha_clash(task->count, detail->count)) {
        detail->kind = HA_EV_TASK;
        if (!is_full(fragment, HA_EV_TASK))
            keep(fragment, detail);
        return;
    }
    if (task->line != detail->line && (detail->count != HA_NONE || !task->detail)) {
        task->detail = detail->text;
        task->detail_line = detail->line;
    }
    ha_fill_text(&task->comm, detail->comm);
    ha_fill_text(&task->tag, detail->tag);
    ha_fill_text(&task->name, detail->name);
    ha_fill(&task->rank, detail->rank);
    ha_fill(&task->size, detail->size);
    ha_fill(&task->peer, detail->peer);
    ha_fill(&task->op, detail->op);
    ha_fill(&task->index, detail->index);
    ha_fill(&task->count, detail->count);
    ha_fill(&task->type, detail->type);
    ha_fill(&task->reduce, detail->reduce);
    ha_fill(&task->since, detail->since);
    if (task->comm)
        note_comm(reader, fragment, task);
}

/* A failed check names no rank; the link failure that it causes does. Returns whether the link was such a one. */
static bool complete_checks(ha_fragment *fragment, const ha_event *link)
{
    bool completed = false;
    for (ha_event *check = NULL; (check = recent(fragment, link, HA_EV_CHECK, check));) {
        if (check->detail || ha_clash(check->peer, link->peer))
            continue;
        check->peer = link->peer;
        check->peer_server = link->peer_server;
        check->peer_device = link->peer_device;
        check->rank = link->rank;
        check->tag = link->tag;
        check->detail = link->text;
        check->detail_line = link->line;
        completed = true;
    }
    return completed;
}

/* Consecutive `report timeout` lines make one event, from `since` to `time`. */
static void add_wait(ha_reader *reader, const ha_record *record)
{
    ha_fragment *fragment = record->fragment;
    if (fragment->open_wait != HA_NONE) {
        ha_event *wait = HA_AT(ha_event, fragment->events, fragment->open_wait);
        if (record->time - wait->time < HA_WAIT_REPORT_GAP) {
            wait->time = record->time;
            wait->count++;
            return;
        }
    }
    ha_event wait;
    read_event(reader, record, HA_EV_WAITING, &wait);
    wait.since = wait.time;
    wait.count = 1;
    /* Only the latest run can belong to the stall. */
    if (fragment->open_wait == HA_NONE) {
        fragment->open_wait = fragment->events->len;
        keep(fragment, &wait);
    }
    *HA_AT(ha_event, fragment->events, fragment->open_wait) = wait;
}

/* It helps to find the run log that a debug log belongs with. A name with an algorithm's glued on just matches none. */
static void note_tagged_rank(ha_reader *reader, ha_fragment *fragment, const ha_event *event)
{
    ha_tag tag = ha_read_tag(event->tag, strlen(event->tag));
    ha_named_comm *comm = ha_fragment_comm(fragment, &reader->scratch, tag.comm, tag.comm_size);
    if (comm)
        ha_fill(&comm->rank, event->rank);
}

static void add_event(ha_reader *reader, const ha_record *record, ha_event_kind kind)
{
    ha_fragment *fragment = record->fragment;
    if (!has_room(fragment, kind, record->time))
        return;
    ha_event event;
    read_event(reader, record, kind, &event);
    if (kind == HA_EV_INIT_DONE)
        ha_fill_text(&event.comm, event.name);
    if (event.comm && kind != HA_EV_SETTING)
        note_comm(reader, fragment, &event);
    if (kind == HA_EV_LINK && event.tag && event.rank != HA_NONE)
        note_tagged_rank(reader, fragment, &event);
    if ((kind == HA_EV_INIT_ENTRY || kind == HA_EV_INIT_FAILED) && event.rank != HA_NONE)
        fragment->init_rank = event.rank;
    fragment->has_init |= kind >= HA_EV_INIT_ENTRY && kind <= HA_EV_INIT_DONE;
    if (kind == HA_EV_TASK_DETAIL)
        add_task_detail(reader, fragment, &event);
    else if (kind != HA_EV_LINK || event.peer == HA_NONE || !complete_checks(fragment, &event))
        keep(fragment, &event);
}

void ha_apply_event(ha_reader *reader, const ha_record *record)
{
    ha_fragment *fragment = record->fragment;
    ha_event_kind kind = record->match->rule->kind;
    fragment->event_counts[kind]++;
    ha_note_start(record);
    if (kind == HA_EV_HEARTBEAT)
        ha_add_beat(reader, record);
    else if (kind == HA_EV_WAITING)
        add_wait(reader, record);
    else if (kind != HA_EV_IGNORED && kind != HA_EV_START && kind != HA_EV_ADDRESS)
        add_event(reader, record, kind);
    if (kind > HA_EV_WAITING)
        fragment->last_error = record->time;
}

/* One failure prints many errors, so only the first of a burst is kept. */
void ha_apply_other_error(ha_reader *reader, const ha_record *record)
{
    ha_fragment *fragment = record->fragment;
    bool opens_burst = fragment->last_error == HA_NONE || record->time - fragment->last_error > ERROR_BURST;
    if (opens_burst && has_room(fragment, HA_EV_ERROR, record->time)) {
        ha_event event;
        read_event(reader, record, HA_EV_ERROR, &event);
        event.name = ha_field_text(reader, record, HA_F_MODULE);
        keep(fragment, &event);
    }
    fragment->last_error = record->time;
}
