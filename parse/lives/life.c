#include "life.h"

enum { EVENTS_KEPT_OF_A_KIND = 32, OTHER_ERRORS_KEPT = 4 };

static void keep_event(ha_life *self, ha_event event)
{
    ha_store *store = &self->summary->store;
    ha_place_event(self, &event);
    event.process = self->process.id;
    event.text = event.text ? g_string_chunk_insert(store->text, event.text) : NULL;
    event.detail = event.detail ? g_string_chunk_insert(store->text, event.detail) : NULL;
    event.file = event.file == self->last_file ? self->last_file_kept
                                               : g_string_chunk_insert(store->text, self->last_file = event.file);
    self->last_file_kept = event.file;
    const char **names[] = {&event.comm,        &event.tag,    &event.name,       &event.value,
                            &event.other_value, &event.server, &event.peer_server};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = ha_keep(store, *names[i]);
    g_array_append_val(self->summary->events, event);
}

static void add_setting(ha_life *self, const ha_event *event, guint first)
{
    ha_store *store = &self->summary->store;
    const char *name =
        event->comm ? ha_format(store, "%s of %s", event->name, event->comm) : ha_keep(store, event->name);
    for (guint i = first; i < self->summary->settings->len; i++)
        if (ha_same(HA_AT(ha_log_setting, self->summary->settings, i)->name, name))
            return;
    ha_log_setting setting = {self->process.id, name, ha_keep(store, event->value ? event->value : "")};
    g_array_append_val(self->summary->settings, setting);
}

/* Keeps the first events of each kind since the last recovery; of waits and unknown errors, the last. */
static void add_events(ha_life *self, const GPtrArray *fragments)
{
    int64_t seen[HA_EV_KINDS] = {0}, other_errors = 0;
    guint first_setting = self->summary->settings->len;
    ha_event wait = {.time = HA_NONE};
    for (guint i = 0; i < fragments->len; i++)
        other_errors += ((ha_fragment *)fragments->pdata[i])->kept_events[HA_EV_ERROR];
    for (guint i = 0; i < fragments->len; i++) {
        HA_EACH (ha_event, event, ((ha_fragment *)fragments->pdata[i])->events) {
            bool history = event->time != HA_NONE && event->time <= self->process.recovered;
            bool wanted = event->kind == HA_EV_ERROR
                              ? other_errors-- <= OTHER_ERRORS_KEPT
                              : event->kind == HA_EV_CONNECTED || seen[event->kind] < EVENTS_KEPT_OF_A_KIND;
            if (event->kind == HA_EV_SETTING) {
                add_setting(self, event, first_setting);
            } else if (event->kind == HA_EV_WAITING && !history && event->time > wait.time) {
                if (wait.time != HA_NONE && event->since - wait.time < HA_WAIT_REPORT_GAP)
                    wait.time = event->time;
                else
                    wait = *event;
            } else if (event->kind > HA_EV_WAITING && !history && wanted) {
                seen[event->kind]++;
                keep_event(self, *event);
            }
        }
    }
    if (wait.time != HA_NONE)
        keep_event(self, wait);
}

static void add_count(ha_life *self, guint first, const char *prefix, const char *name, int64_t count)
{
    if (!count)
        return;
    char label[600];
    g_strlcpy(stpcpy(label, prefix), name, sizeof label - strlen(prefix));
    ha_log_count row = {self->process.id, ha_keep(&self->summary->store, label), count};
    for (guint i = first; i < self->summary->counts->len; i++) {
        if (ha_same(HA_AT(ha_log_count, self->summary->counts, i)->name, row.name)) {
            HA_AT(ha_log_count, self->summary->counts, i)->count += count;
            return;
        }
    }
    g_array_append_val(self->summary->counts, row);
}

static void add_counts(ha_life *self, const ha_fragment *fragment, guint first)
{
    for (int kind = 1; kind < HA_OP_KINDS; kind++)
        add_count(self, first, HA_OPERATOR_COUNT_PREFIX, ha_op_name(kind), fragment->operator_counts[kind]);
    for (int kind = HA_EV_WAITING; kind < HA_EV_KINDS; kind++)
        if (kind != HA_EV_TASK_DETAIL)
            add_count(self, first, "", ha_event_names[kind], fragment->event_counts[kind]);
    for (int status = 0; status < HA_BEAT_KINDS; status++)
        add_count(self, first, "heartbeat.", ha_beat_names[status], fragment->beat_counts[status]);
    HA_EACH (ha_tally, tally, fragment->tallies)
        add_count(self, first, "", tally->name, tally->count);
    if (fragment->event_counts[HA_EV_HEARTBEAT] && fragment->process.id != self->process.id)
        g_array_append_vals(self->summary->aliases, &(ha_alias){fragment->process.id, self->process.id}, 1);
}

void ha_summarise_life(const ha_log_process *process, const GPtrArray *fragments, ha_summary *summary, int holder)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    g_autoptr(GArray) earlier = HA_ARRAY(int64_t);
    g_autoptr(GArray) threads = HA_ARRAY(int64_t);
    ha_life self = {summary, *process, summary->memberships->len, by_name, earlier, threads, NULL, NULL};
    guint first_count = summary->counts->len;

    ha_replay_inits(&self, fragments);
    ha_join_channels(&self, fragments, holder);
    for (guint i = 0; i < fragments->len; i++)
        add_counts(&self, fragments->pdata[i], first_count);
    add_events(&self, fragments);

    const char **names[] = {&self.process.node, &self.process.server, &self.process.device_ip, &self.process.nic};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = ha_keep(&summary->store, *names[i]);
    g_array_append_val(summary->processes, self.process);
}
