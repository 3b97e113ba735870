/* Reads each rank's events as waits: in what, for whom and since when. */
#include "case.h"

#define DEFAULT_EXEC_TIMEOUT (1836 * HA_SECOND)
#define DEFAULT_CONNECT_TIMEOUT (120 * HA_SECOND)
#define REPORT_PERIOD (180 * HA_SECOND)
#define SAME_FAILURE (120 * HA_SECOND)

enum { HOST_COUNTER, DEVICE_COUNTER, AIV_COUNTER };

static int64_t setting_seconds(const ha_rank *rank, const char *name)
{
    const char *value = ha_setting(rank, name);
    double seconds = value ? g_ascii_strtod(value, NULL) : 0;
    return seconds > 0 && seconds < INT32_MAX ? (int64_t)(seconds * (double)HA_SECOND) : HA_NONE;
}

static int64_t logged_timeout(const ha_rank *rank, ha_event_kind first, ha_event_kind last)
{
    HA_FOR (ha_event, event, rank->events)
        if (event->kind >= first && event->kind <= last && event->timeout > 0)
            return event->timeout * HA_SECOND;
    return HA_NONE;
}

static int64_t exec_timeout(const ha_rank *rank, const ha_comm *comm)
{
    int64_t timeout = HA_NONE;
    HA_FOR (ha_log_setting, setting, rank->settings)
        if (comm && g_str_has_prefix(setting->name, "execTimeOut of ") &&
            ha_same(strrchr(setting->name, ' ') + 1, comm->name))
            timeout = setting_seconds(rank, setting->name);
    ha_fill(&timeout, setting_seconds(rank, "HCCL_EXEC_TIMEOUT"));
    int64_t logged = logged_timeout(rank, HA_EV_DEVICE_TIMEOUT, HA_EV_DEVICE_TIMEOUT);
    return ha_least(timeout, logged);
}

static int64_t connect_timeout(const ha_rank *rank, ha_event_kind first, ha_event_kind last)
{
    int64_t timeout = logged_timeout(rank, first, last);
    ha_fill(&timeout, setting_seconds(rank, "HCCL_CONNECT_TIMEOUT"));
    return timeout == HA_NONE ? DEFAULT_CONNECT_TIMEOUT : timeout;
}

static ha_wait *add_wait(ha_case *self, ha_rank *rank, ha_wait_kind kind, const ha_event *event, int64_t timeout)
{
    ha_wait *wait = g_new(ha_wait, 1);
    int64_t began = event->time == HA_NONE ? HA_NONE : MAX(0, event->time - timeout);
    *wait = (ha_wait){.kind = kind,
                      .who = rank,
                      .peer_rank = HA_NONE,
                      .op = HA_NO_OP,
                      .index = HA_NONE,
                      .began = began,
                      .issued = began,
                      .ended = event->time,
                      .timeout = timeout,
                      .event = event,
                      .node = HA_NONE};
    ha_standing *standing = ha_standing_of(self, rank);
    standing->waits = standing->waits ? standing->waits : g_ptr_array_new();
    standing->timed_out |= event->kind != HA_EV_WAITING;
    g_ptr_array_add(standing->waits, wait);
    g_ptr_array_add(self->waits, wait);
    return wait;
}

static bool is_near(const ha_event *a, const ha_event *b)
{
    return a->time == HA_NONE || b->time == HA_NONE || ABS(a->time - b->time) < SAME_FAILURE;
}

static bool is_aiv(const ha_event *event)
{
    return (event->kind == HA_EV_TASK || event->kind == HA_EV_DEVICE_TIMEOUT) &&
           ((event->name && strstr(event->name, "AIV")) || strstr(event->text, "[AIV]"));
}

static bool is_transfer_task(const ha_event *event)
{
    return event->kind == HA_EV_TASK && event->name &&
           (strcasestr(event->name, "SDMA") || strcasestr(event->name, "Memcpy") || strcasestr(event->name, "Inline"));
}

/* HCCL's own kernels run on the AI cores and AI CPUs, and fail as any other does when they time out. */
static bool is_symptom(const ha_rank *rank, const ha_event *error)
{
    bool core = ha_same(error->name, "AI Core fault"), cpu = ha_same(error->name, "AI CPU fault");
    HA_FOR (ha_event, event, rank->events)
        if (is_near(event, error) && ((core && is_aiv(event)) || (cpu && event->kind == HA_EV_TASK)))
            return true;
    return false;
}

static const ha_event *own_error_of(const ha_rank *rank)
{
    const ha_event *first = NULL;
    HA_FOR (ha_event, event, rank->events) {
        bool hard = event->kind == HA_EV_OWN_ERROR && !is_symptom(rank, event);
        if ((hard || event->kind == HA_EV_TRANSFER_ERROR || is_transfer_task(event)) &&
            !ha_outlived(rank, event->time) &&
            (!first || (hard && first->kind != HA_EV_OWN_ERROR && is_near(event, first))))
            first = event;
    }
    return first;
}

static ha_op op_of_task(const ha_event *task, ha_tag tag, const ha_member *member)
{
    ha_op op = HA_NO_OP;
    op.kind = task->op != HA_NONE ? task->op : tag.kind;
    if (op.kind == HA_OP_TRANSFER && member && tag.from != HA_NONE && member->log.rank != HA_NONE)
        op.kind = tag.from == member->log.rank ? HA_OP_SEND : HA_OP_RECV;
    int agreed = op.kind == HA_NONE ? HA_AGREE_TYPE : ha_op_agreed(op.kind);
    op.count = agreed & HA_AGREE_COUNT ? task->count : HA_NONE;
    op.type = op.recv_type = agreed & HA_AGREE_TYPE ? task->type : HA_NONE;
    op.reduce = agreed & HA_AGREE_REDUCE ? task->reduce : HA_NONE;
    return op;
}

static int64_t transfer_peer(const ha_event *task, ha_tag tag, const ha_member *member)
{
    if (!member || member->log.rank == HA_NONE)
        return task->peer;
    if (tag.from == member->log.rank || tag.to == member->log.rank)
        return tag.from + tag.to - member->log.rank;
    return member->comm->size == 2 ? 1 - member->log.rank : task->peer;
}

static int detail_of(const ha_event *task)
{
    return (task->count != HA_NONE) * 4 + !task->value * 2 + (task->index != HA_NONE);
}

/* One failure is reported for each stream, and again in the device log and on the console. */
static ha_wait *wait_for_task(ha_case *self, ha_rank *rank, const ha_event *task, ha_wait like)
{
    const GPtrArray *waits = ha_standing_of(self, rank)->waits;
    for (guint i = 0; waits && i < waits->len; i++) {
        ha_wait *known = waits->pdata[i];
        if (known->event->kind != HA_EV_TASK || (known->comm != like.comm && like.comm))
            continue;
        if (!like.comm || (known->kind == like.kind &&
                           (like.kind == HA_IN_COLLECTIVE || !ha_clash(known->peer_rank, like.peer_rank)))) {
            bool earlier = like.counter == known->counter && like.index != HA_NONE && like.index < known->index;
            ha_fill(&known->peer_rank, like.peer_rank);
            return like.comm && (earlier || detail_of(task) > detail_of(known->event)) ? known : NULL;
        }
    }
    return add_wait(self, rank, like.kind, task, 0);
}

/* When a wait began, as far as the run log shows; for when rotation has taken the timeout setting. */
static int64_t last_activity(const ha_rank *rank, const ha_event *task)
{
    const ha_event *reports = ha_first_event(rank, HA_EV_WAITING);
    int64_t time =
        reports && task->time - reports->time < HA_WAIT_REPORT_GAP ? reports->since - REPORT_PERIOD : HA_NONE;
    HA_FOR (ha_member, member, rank->members)
        time = member->channels ? rank->log.progress : time;
    return time < task->time ? time : HA_NONE;
}

/* A log may rotate between a report's first line, which has the tag, and the rest. */
static const char *tag_of(const ha_rank *rank, const ha_event *task)
{
    if (task->tag)
        return task->tag;
    HA_FOR (ha_event, head, rank->events)
        if (head->kind == HA_EV_TASK && head->tag && head->thread == task->thread && !ha_same(head->file, task->file) &&
            head->time <= task->time && task->time - head->time < HA_SECOND)
            return head->tag;
    return "";
}

static void add_task_wait(ha_case *self, ha_rank *rank, const ha_event *task)
{
    ha_wait like = {.comm = ha_comm_of_event(rank, task), .index = task->index};
    const ha_member *member = like.comm ? ha_member_of(rank, like.comm) : NULL;
    const char *tag_text = tag_of(rank, task);
    ha_tag tag = ha_read_tag(tag_text, strlen(tag_text));
    like.op = op_of_task(task, tag, member);
    like.counter = is_aiv(task) ? AIV_COUNTER : task->value ? DEVICE_COUNTER : HOST_COUNTER;
    like.kind = !like.comm ? HA_ON_DEVICE : ha_op_is_collective(like.op.kind) ? HA_IN_COLLECTIVE : HA_IN_TRANSFER;
    like.peer_rank = like.kind == HA_IN_TRANSFER ? transfer_peer(task, tag, member) : task->peer;
    ha_wait *wait = wait_for_task(self, rank, task, like);
    if (!wait)
        return;
    int64_t timeout = exec_timeout(rank, like.comm);
    /* The host runs ahead, so the device's wait may begin well after the operator was issued. */
    int64_t began = timeout != HA_NONE ? HA_NONE : task->since != HA_NONE ? task->since : last_activity(rank, task);
    ha_fill(&timeout, began != HA_NONE ? MAX(HA_SECOND, task->time - began) : DEFAULT_EXEC_TIMEOUT);
    ha_fill(&began, task->time == HA_NONE ? HA_NONE : MAX(task->since, MAX(0, task->time - timeout)));
    ha_fill(&like.peer_rank, wait->peer_rank);
    *wait =
        (ha_wait){like.kind,      rank,
                  like.comm,      NULL,
                  like.peer_rank, like.op,
                  like.index,     like.counter,
                  began,          task->since != HA_NONE && began - task->since < HA_BEFORE_STALL ? task->since : began,
                  task->time,     timeout,
                  task,           HA_NONE};
}

static int64_t link_operator(const ha_rank *rank, const ha_comm *comm)
{
    HA_FOR (ha_event, event, rank->events) {
        bool of_link = event->kind == HA_EV_LINK || event->kind == HA_EV_LINK_TAG;
        int64_t kind = of_link && event->tag ? ha_read_tag(event->tag, strlen(event->tag)).kind : HA_NONE;
        if (kind != HA_NONE && ha_comm_of_event(rank, event) == comm)
            return kind;
    }
    return HA_NONE;
}

static void add_link_waits(ha_case *self, ha_rank *rank)
{
    const ha_event *first = ha_first_event(rank, HA_EV_LINK);
    first = first ? first : ha_first_event(rank, HA_EV_LINK_TAG);
    if (!first)
        return;
    bool timed_out = false, has_peer = false;
    HA_FOR (ha_event, event, rank->events) {
        timed_out |= event->kind == HA_EV_LINK && event->name;
        has_peer |= event->kind == HA_EV_LINK && (event->peer != HA_NONE || event->peer_device != HA_NONE);
    }
    int64_t timeout = connect_timeout(rank, HA_EV_LINK, HA_EV_LINK);
    HA_FOR (ha_event, event, rank->events) {
        if (has_peer ? event->kind != HA_EV_LINK || (event->peer == HA_NONE && event->peer_device == HA_NONE)
                     : event != first)
            continue;
        ha_wait *wait = add_wait(self, rank, HA_IN_LINK, first, timed_out ? timeout : 0);
        wait->event = event;
        wait->timeout = timeout;
        wait->comm = ha_comm_of_event(rank, event);
        wait->peer_rank = event->peer;
        wait->op.kind = link_operator(rank, wait->comm);
    }
}

static ha_member *unfinished_init(const ha_rank *rank)
{
    for (guint i = rank->members->len; i--;) {
        ha_member *member = rank->members->pdata[i];
        if (ha_is_still_joining(member))
            return member;
    }
    return NULL;
}

static void add_init_wait(ha_case *self, ha_rank *rank)
{
    const ha_member *member = unfinished_init(rank);
    HA_FOR (ha_event, event, rank->events) {
        if (event->kind < HA_EV_ROOT_TIMEOUT || event->kind > HA_EV_PEER_GONE ||
            (event->kind == HA_EV_PEER_GONE &&
             (ha_standing_of(self, rank)->timed_out || ha_outlived(rank, event->time))))
            continue;
        bool in_init = member || event->kind != HA_EV_PEER_GONE;
        int64_t timeout = connect_timeout(rank, HA_EV_ROOT_TIMEOUT, HA_EV_AGENT_TIMEOUT);
        ha_wait *wait = add_wait(self, rank, in_init ? HA_IN_INIT : HA_IN_LINK, event, timeout);
        ha_comm *world = self->attempt->world;
        bool world_failed =
            world && event->kind != HA_EV_PEER_GONE && ((ha_member *)world->members->pdata[0])->log.joined == HA_NONE;
        wait->comm = member ? member->comm : world_failed ? world : NULL;
        if (member && member->log.time < event->time)
            wait->began = wait->issued = MAX(member->log.time, wait->began - timeout);
        return;
    }
}

static void add_device_wait(ha_case *self, ha_rank *rank)
{
    const ha_event *timeout = ha_first_event(rank, HA_EV_DEVICE_TIMEOUT),
                   *reports = ha_first_event(rank, HA_EV_WAITING);
    int64_t limit = exec_timeout(rank, NULL);
    ha_fill(&limit, DEFAULT_EXEC_TIMEOUT);
    self->reports_waits |= reports != NULL;
    if (ha_standing_of(self, rank)->timed_out)
        return;
    if (timeout && !ha_outlived(rank, timeout->time)) {
        add_wait(self, rank, HA_ON_DEVICE, timeout, limit);
    } else if (reports && MAX(rank->log.progress, rank->log.finished) < reports->time &&
               rank->log.last_time - reports->time < HA_WAIT_REPORT_GAP) {
        ha_wait *wait = add_wait(self, rank, HA_ON_DEVICE, reports, limit);
        wait->began = wait->issued = MAX(0, reports->since - REPORT_PERIOD);
    }
}

static void add_waits_of(ha_case *self, ha_rank *rank)
{
    const ha_event *error = ha_standing_of(self, rank)->own_error = own_error_of(rank);
    /* A task that fails with the rank's own error was not waiting. */
    HA_FOR (ha_event, event, rank->events)
        if (event->kind == HA_EV_TASK && !is_transfer_task(event) &&
            !(error && is_near(event, error) && (event->since == HA_NONE || event->time - event->since < HA_MINUTE)))
            add_task_wait(self, rank, event);
    add_link_waits(self, rank);
    add_init_wait(self, rank);
    add_device_wait(self, rank);
}

void ha_collect_waits(ha_case *self)
{
    for (guint i = 0; i < self->attempt->collected; i++)
        add_waits_of(self, self->attempt->ranks->pdata[i]);
    ha_calibrate_by_waits(self);
    ha_date_stall(self);
    HA_FOR (ha_wait, wait, self->waits)
        if (wait->kind == HA_IN_LINK || wait->kind == HA_IN_TRANSFER)
            wait->peer = ha_peer_of(self, wait->who, wait->comm, wait->peer_rank, wait->event);
}
