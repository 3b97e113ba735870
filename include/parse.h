/* Finds logs and turns them into summaries. */
#ifndef HA_PARSE_H
#define HA_PARSE_H

#include "summary.h"

/* The built-in rules and a site's own. Safe to share between threads. */
typedef struct ha_rules ha_rules;

/* `site_file` may be NULL. Returns NULL, naming the line, if the file is bad. */
ha_rules *ha_rules_new(const char *site_file, GError **error);
void ha_rules_free(ha_rules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_rules, ha_rules_free)

/* Differs between different site rules. */
uint64_t ha_rules_digest(const ha_rules *rules);

#define HA_STANDARD_INPUT "-"

/* `path` is relative to the listing's base. */
#define HA_ENTRY_COLUMNS(C)                                                                                            \
    C(TEXT, path) C(INT, size) C(INT, modified) C(HASH, device) C(HASH, inode) C(INT, linked) C(INT, named)

#define HA_LISTING_TABLES(T)                                                                                           \
    T(files, ha_entry, HA_ENTRY_COLUMNS, "files that may hold logs")                                                   \
    T(folders, ha_folder, HA_ENTRY_COLUMNS, "folders still to be listed")                                              \
    T(unread, ha_unlisted, HA_UNREAD_COLUMNS, "what could not be listed")

HA_LISTING_TABLES(HA_AS_ROW_TYPE)

typedef struct {
    ha_store store;
    HA_LISTING_TABLES(HA_AS_TABLE)
    char *base;
    GHashTable *visited;
} ha_listing;

/* A listing of just the inputs. NULL if one of them does not exist. */
ha_listing *ha_listing_new(const char *const *inputs, GError **error);
ha_listing *ha_listing_new_empty(void);
void ha_listing_free(ha_listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_listing, ha_listing_free)

/* Lists one level of the tree: takes the pending folders, and returns the contents of share `part` of `parts`.
 * Absorb every share's contents into the listing before the next call. */
ha_listing *ha_listing_expand(ha_listing *listing, int part, int parts, int threads);

/* Files that must be parsed together: those of one pid under one log root, or one console log or archive. */
typedef struct {
    guint first, count; /* in the listing's files */
    int64_t bytes;      /* an estimate, if compressed */
    uint64_t node;      /* equal for the units of one log root */
} ha_unit;

/* Drops files that were reached twice, orders the rest and returns the units (of ha_unit), the largest first. */
GArray *ha_listing_units(ha_listing *listing);

/* Differs if a file was added, removed or changed. Call it after ha_listing_units. */
uint64_t ha_listing_digest(const ha_listing *listing);

/* Whether the name is one that `batch` should take for a job's archive. */
bool ha_is_archive_name(const char *name);

typedef struct {
    const ha_rules *rules;
    int threads;
    int holder;                        /* recorded in the channels: who keeps their sequences */
    bool patterns_only;                /* no mapping, vector scan, templates or memo: the reference for tests */
    void (*progress)(double fraction); /* may be NULL; called by one thread at a time */
} ha_parse_options;

/* Reads each file of the units once. What cannot be read is listed in the summary, which the caller owns. */
ha_summary *ha_parse(const ha_listing *listing, const GArray *units, const ha_parse_options *options);

/* The same for text in memory, taken as the contents of a file called `path`. */
ha_summary *ha_parse_text(const char *path, const char *text, size_t size, const ha_parse_options *options);

#endif
