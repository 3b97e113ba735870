/* A process's memberships, from its init lines and from the names that its other lines use. */
#include "life.h"

enum { OPEN_INITS = 16 };

static ha_membership *membership_at(const ha_life *self, int64_t ordinal)
{
    return HA_AT(ha_membership, self->summary->memberships, self->first_membership + ordinal);
}

static int64_t membership_count(const ha_life *self)
{
    return self->earlier->len;
}

static ha_membership *add_membership(ha_life *self, int64_t thread)
{
    ha_membership *membership = ha_add_row(&self->summary->store, self->summary->memberships);
    membership->process = self->process.id;
    membership->ordinal = membership_count(self);
    g_array_append_vals(self->earlier, &(int64_t){HA_NONE}, 1);
    g_array_append_val(self->threads, thread);
    return membership;
}

static int64_t latest_named(const ha_life *self, const char *name)
{
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(self->latest_by_name, name)) - 1;
}

static void name_membership(ha_life *self, ha_membership *membership, const char *name)
{
    if (!name || membership->name)
        return;
    membership->name = ha_keep(&self->summary->store, name);
    *HA_AT(int64_t, self->earlier, membership->ordinal) = latest_named(self, name);
    g_hash_table_insert(self->latest_by_name, (void *)membership->name, GSIZE_TO_POINTER(membership->ordinal + 1));
}

ha_membership *ha_membership_named(ha_life *self, const char *name, int64_t time)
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
static ha_membership *init_under_way(const ha_life *self, const ha_event *event)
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

static void replay_init(ha_life *self, const ha_event *event)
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

static void replay_lifecycle(ha_life *self, const ha_event *event)
{
    if (event->kind >= HA_EV_INIT_ENTRY && event->kind <= HA_EV_INIT_DONE) {
        replay_init(self, event);
    } else if (event->kind == HA_EV_DESTROY) {
        self->process.finished = MAX(self->process.finished, event->time);
        if (event->comm && latest_named(self, event->comm) != HA_NONE)
            ha_membership_named(self, event->comm, event->time)->destroyed = event->time;
    } else if (event->kind == HA_EV_RESUME || event->kind == HA_EV_FORGIVEN) {
        self->process.recovered = MAX(self->process.recovered, event->time);
        self->process.progress = MAX(self->process.progress, event->time);
    }
}

/* Gives every membership a name, and keeps only a root id that is unique and the Entry line of an unfinished init. */
static void seal_memberships(ha_life *self)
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
static char *comm_in_tag(const ha_life *self, const char *tag)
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

void ha_place_event(ha_life *self, ha_event *event)
{
    bool has_operator = event->kind != HA_EV_CLUSTER_CONFIG && event->tag;
    g_autofree char *tagged = has_operator && !event->comm ? comm_in_tag(self, event->tag) : NULL;
    const char *name = event->comm ? event->comm : tagged;
    if (!name)
        return;
    ha_membership *membership = ha_membership_named(self, name, event->time);
    event->membership = membership->ordinal;
    ha_fill(&membership->rank, event->rank);
    ha_fill(&membership->size, event->size);
}

void ha_replay_inits(ha_life *self, const GPtrArray *fragments)
{
    for (guint i = 0; i < fragments->len; i++)
        HA_EACH (ha_event, event, ((ha_fragment *)fragments->pdata[i])->events)
            replay_lifecycle(self, event);
    seal_memberships(self);
}
