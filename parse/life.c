/* Turns one process's fragments into summary rows: memberships from its init lines, then channels, events, counts. */
#include <xxhash.h>

#include "clock.h"
#include "stitch.h"

enum { EVENTS_KEPT_OF_A_KIND = 32, OTHER_ERRORS_KEPT = 4, OPEN_INITS = 16 };

typedef struct {
    ha_summary *summary;
    ha_log_process process;
    guint first_membership;
    GHashTable *latest_by_name; /* a membership's ordinal, plus one */
    GArray *earlier;            /* per ordinal, that of the previous membership with its name */
    GArray *threads;            /* per ordinal, the thread that initialised it */
    const char *last_file, *last_file_kept;
} life;

static ha_membership *membership_at(const life *self, int64_t ordinal)
{
    return HA_AT(ha_membership, self->summary->memberships, self->first_membership + ordinal);
}

static int64_t membership_count(const life *self)
{
    return self->earlier->len;
}

static ha_membership *add_membership(life *self, int64_t thread)
{
    ha_membership *membership = ha_add_row(&self->summary->store, self->summary->memberships);
    membership->process = self->process.id;
    membership->ordinal = membership_count(self);
    g_array_append_vals(self->earlier, &(int64_t){HA_NONE}, 1);
    g_array_append_val(self->threads, thread);
    return membership;
}

static int64_t latest_named(const life *self, const char *name)
{
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(self->latest_by_name, name)) - 1;
}

static void name_membership(life *self, ha_membership *membership, const char *name)
{
    if (!name || membership->name)
        return;
    membership->name = ha_keep(&self->summary->store, name);
    *HA_AT(int64_t, self->earlier, membership->ordinal) = latest_named(self, name);
    g_hash_table_insert(self->latest_by_name, (void *)membership->name, GSIZE_TO_POINTER(membership->ordinal + 1));
}

/* The membership that had this name at this time. One whose init lines are gone is made here. */
static ha_membership *membership_named(life *self, const char *name, int64_t time)
{
    int64_t ordinal = latest_named(self, name);
    if (ordinal == HA_NONE) {
        ha_membership *membership = add_membership(self, HA_NONE);
        name_membership(self, membership, name);
        return membership;
    }
    for (int64_t before; membership_at(self, ordinal)->time > time + HA_MILLISECOND &&
                         (before = *HA_AT(int64_t, self->earlier, ordinal)) != HA_NONE;)
        ordinal = before;
    return membership_at(self, ordinal);
}

/* The recent init that a later init line belongs to, or NULL. */
static ha_membership *init_under_way(const life *self, const ha_event *event)
{
    ha_membership *other_thread = NULL;
    for (int64_t i = membership_count(self) - 1; i >= MAX(0, membership_count(self) - OPEN_INITS); i--) {
        ha_membership *membership = membership_at(self, i);
        bool repeats = event->kind == HA_EV_INIT_DONE && membership->destroyed == HA_NONE &&
                       event->time - membership->joined < HA_MINUTE;
        bool same_name = !ha_text_clash(membership->name, event->comm) || ha_same(membership->root_id, event->comm);
        if ((membership->joined != HA_NONE && !(repeats && (membership->name || !event->comm))) || !same_name ||
            ha_clash(membership->rank, event->rank) || ha_clash(membership->size, event->size) ||
            (event->kind == HA_EV_INIT_AGENT && ha_text_clash(membership->root_id, event->tag)))
            continue;
        if (*HA_AT(int64_t, self->threads, i) == event->thread)
            return membership;
        other_thread = other_thread ? other_thread : membership;
    }
    return other_thread;
}

static void replay_init(life *self, const ha_event *event)
{
    ha_store *store = &self->summary->store;
    ha_membership *membership = event->kind == HA_EV_INIT_ENTRY ? NULL : init_under_way(self, event);
    if (!membership) {
        membership = add_membership(self, event->thread);
        membership->time = event->time;
        membership->file = event->file;
        membership->line = event->line;
        membership->text = event->text;
    }
    name_membership(self, membership, event->comm);
    ha_fill(&membership->rank, event->rank);
    ha_fill(&membership->size, event->size);
    ha_fill_text(&membership->root_id, ha_keep(store, event->tag));
    if (event->server && event->value) {
        g_autofree char *address = g_strconcat(event->server, ":", event->value, NULL);
        membership->root_address = ha_keep(store, address);
    }
    if (event->kind == HA_EV_INIT_DONE) {
        ha_fill(&membership->joined, event->time);
        self->process.progress = MAX(self->process.progress, event->time);
    }
}

static void replay_lifecycle(life *self, const ha_event *event)
{
    if (event->kind >= HA_EV_INIT_ENTRY && event->kind <= HA_EV_INIT_DONE) {
        replay_init(self, event);
    } else if (event->kind == HA_EV_DESTROY) {
        self->process.finished = MAX(self->process.finished, event->time);
        if (event->comm && latest_named(self, event->comm) != HA_NONE)
            membership_named(self, event->comm, event->time)->destroyed = event->time;
    } else if (event->kind == HA_EV_RESUME || event->kind == HA_EV_FORGIVEN) {
        self->process.recovered = MAX(self->process.recovered, event->time);
        self->process.progress = MAX(self->process.progress, event->time);
    }
}

/* The communicator of the items at a fragment's head, if they are just those that the previous one still lacked. */
static const ha_named_comm *continued_batch(life *self, const ha_fragment *previous, const ha_fragment *fragment)
{
    int64_t items = 0;
    for (guint i = 0; i < fragment->channels->len; i++) {
        const ha_open_channel *open = fragment->channels->pdata[i];
        items += ha_same(open->comm->name, HA_EARLIER_BATCH) ? open->piece->length : 0;
    }
    bool completes = previous && previous->batch && previous->batch_items == items;
    self->process.lost_lines += previous && items && !completes;
    return completes ? previous->batch : NULL;
}

static void add_channels(life *self, const ha_fragment *previous, const ha_fragment *fragment, GHashTable *rows,
                         int holder)
{
    ha_summary *summary = self->summary;
    const ha_named_comm *continued = continued_batch(self, previous, fragment);
    for (guint i = 0; i < fragment->channels->len; i++) {
        ha_open_channel *open = fragment->channels->pdata[i];
        const ha_named_comm *comm = ha_same(open->comm->name, HA_EARLIER_BATCH) ? continued : open->comm;
        if (!comm || !open->piece->length)
            continue;
        ha_membership *membership = membership_named(self, comm->name, open->piece->first_ms * HA_MILLISECOND);
        ha_fill(&membership->rank, comm->rank);
        const int64_t parts[] = {membership->ordinal, open->kind, open->peer, open->pair_tag};
        uint64_t key = XXH3_64bits_withSeed(parts, sizeof parts, self->process.id);
        if (!g_hash_table_contains(rows, GSIZE_TO_POINTER(key))) {
            ha_channel row = {self->process.id, membership->ordinal, open->kind,     open->peer,
                              open->pair_tag,   .holder = holder,    .sequence = key};
            g_hash_table_insert(rows, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(summary->channels->len));
            g_hash_table_insert(summary->sequences, GSIZE_TO_POINTER(key), ha_sequence_new());
            g_array_append_val(summary->channels, row);
        }
        ha_channel *row =
            HA_AT(ha_channel, summary->channels, GPOINTER_TO_SIZE(g_hash_table_lookup(rows, GSIZE_TO_POINTER(key))));
        row->last_time = open->piece->last_ms * HA_MILLISECOND;
        row->stream_switches += open->stream_switches;
        g_ptr_array_add(g_hash_table_lookup(summary->sequences, GSIZE_TO_POINTER(key)), g_steal_pointer(&open->piece));
    }
}

static void seal_channels(const life *self, guint first)
{
    for (guint i = first; i < self->summary->channels->len; i++) {
        ha_channel *row = HA_AT(ha_channel, self->summary->channels, i);
        const ha_sequence *sequence = g_hash_table_lookup(self->summary->sequences, GSIZE_TO_POINTER(row->sequence));
        ha_fingerprint fingerprint = ha_sequence_fingerprint(sequence);
        row->length = ha_sequence_length(sequence);
        row->fingerprint_high = (uint64_t)(fingerprint >> 64);
        row->fingerprint_low = (uint64_t)fingerprint;
    }
}

/* Whether a name is complete by one of the usual conventions. */
static bool has_usual_form(const char *name)
{
    size_t stem = strlen(name);
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
        stem--;
    bool numbered = name[stem] && ((stem == strlen("group_name_") && g_str_has_prefix(name, "group_name_")) ||
                                   (stem > 5 && strncmp(name + stem - 5, "_sub_", 5) == 0) || ha_is_root_id(name));
    return numbered || ha_same(name, "hccl_world_group");
}

/* A tag may have an algorithm's name, or even a number, glued to its communicator's. The caller frees the name. */
static char *comm_in_tag(const life *self, const char *tag)
{
    ha_tag parts = ha_read_tag(tag, strlen(tag));
    const char *misspelt = parts.kind == HA_NONE && !g_ascii_isdigit(*tag) ? strchr(tag, '_') : NULL;
    char *name = g_strdup(misspelt && latest_named(self, tag) == HA_NONE ? misspelt + 1 : parts.comm);
    bool knows_all = self->process.started != HA_NONE && membership_count(self) > 0;
    for (int digit_may_follow = 0; digit_may_follow <= knows_all; digit_may_follow++) {
        for (size_t size = strlen(name); size > 0; size--) {
            char next = name[size];
            name[size] = '\0';
            if ((digit_may_follow || !g_ascii_isdigit(next)) &&
                (latest_named(self, name) != HA_NONE || (!knows_all && has_usual_form(name))))
                return name;
            name[size] = next;
        }
    }
    g_free(name);
    return NULL;
}

static void place_event(life *self, ha_event *event)
{
    bool has_operator = event->kind != HA_EV_CLUSTER_CONFIG && event->tag;
    g_autofree char *tagged = has_operator && !event->comm ? comm_in_tag(self, event->tag) : NULL;
    const char *name = event->comm ? event->comm : tagged;
    if (!name)
        return;
    ha_membership *membership = membership_named(self, name, event->time);
    event->membership = membership->ordinal;
    ha_fill(&membership->rank, event->rank);
    ha_fill(&membership->size, event->size);
}

static void keep_event(life *self, ha_event event)
{
    ha_store *store = &self->summary->store;
    place_event(self, &event);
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

static void add_setting(life *self, const ha_event *event, guint first)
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
static void add_events(life *self, const GPtrArray *fragments)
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

static void add_count(life *self, guint first, const char *prefix, const char *name, int64_t count)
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

static void add_counts(life *self, const ha_fragment *fragment, guint first)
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

/* Gives every membership a name, and keeps only a root id that is unique and the Entry line of an unfinished init. */
static void seal_memberships(life *self)
{
    ha_store *store = &self->summary->store;
    for (int64_t i = 0; i < membership_count(self); i++) {
        ha_membership *membership = membership_at(self, i);
        name_membership(self, membership,
                        membership->root_id ? membership->root_id
                        : i == 0            ? "hccl_world_group"
                                            : "unnamed");
        membership->root_id = ha_is_root_id(membership->root_id) ? membership->root_id : NULL;
        membership->file = membership->joined == HA_NONE ? ha_keep(store, membership->file) : NULL;
        membership->text = membership->joined == HA_NONE ? ha_keep(store, membership->text) : NULL;
    }
}

void ha_summarise_life(const ha_log_process *process, const GPtrArray *fragments, ha_summary *summary, int holder)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) channel_rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) earlier = HA_ARRAY(int64_t);
    g_autoptr(GArray) threads = HA_ARRAY(int64_t);
    life self = {summary, *process, summary->memberships->len, by_name, earlier, threads, NULL, NULL};
    guint first_channel = summary->channels->len, first_count = summary->counts->len;

    for (guint i = 0; i < fragments->len; i++)
        HA_EACH (ha_event, event, ((ha_fragment *)fragments->pdata[i])->events)
            replay_lifecycle(&self, event);
    seal_memberships(&self);
    for (guint i = 0; i < fragments->len; i++) {
        add_channels(&self, i ? fragments->pdata[i - 1] : NULL, fragments->pdata[i], channel_rows, holder);
        add_counts(&self, fragments->pdata[i], first_count);
    }
    seal_channels(&self, first_channel);
    add_events(&self, fragments);

    const char **names[] = {&self.process.node, &self.process.server, &self.process.device_ip, &self.process.nic};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = ha_keep(&summary->store, *names[i]);
    g_array_append_val(summary->processes, self.process);
}
