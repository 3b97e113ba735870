/* Walks the inputs level by level, with one stat per entry, and groups the files into units of work. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "failure.h"
#include "names.h"
#include "parse.h"

enum { COMPRESSED_COST = 40, FILE_COST = 32 * 1024, SMALL_UNIT = 1024 * 1024, FOLDERS_PER_THREAD = 64 };

static const ha_schema schemas[] = {HA_LISTING_TABLES(HA_AS_SCHEMA)};

ha_listing *ha_listing_new_empty(void)
{
    ha_listing *listing = g_new0(ha_listing, 1);
    ha_store_init(&listing->store, schemas, G_N_ELEMENTS(schemas));
    return listing;
}

void ha_listing_free(ha_listing *listing)
{
    if (!listing)
        return;
    ha_store_clear(&listing->store);
    g_clear_pointer(&listing->visited, g_hash_table_unref);
    g_free(listing->base);
    g_free(listing);
}

static void add_entry(ha_listing *listing, const char *path, const struct stat *status, bool linked, bool named)
{
    ha_entry entry = {g_string_chunk_insert(listing->store.text, path),
                      S_ISREG(status->st_mode) ? status->st_size : HA_NONE,
                      status->st_mtim.tv_sec * 1000000 + status->st_mtim.tv_nsec / 1000,
                      status->st_dev,
                      status->st_ino,
                      linked,
                      named};
    g_array_append_val(S_ISDIR(status->st_mode) ? listing->folders : listing->files, entry);
}

static void add_unread(ha_listing *listing, const char *path, int error)
{
    ha_unlisted unread = {ha_keep(&listing->store, *path ? path : "."), ha_keep(&listing->store, g_strerror(error))};
    g_array_append_val(listing->unread, unread);
}

/* Shortens `base`, which ends in a slash, to the deepest folder that also holds `folder`. */
static void keep_common_folder(char *base, const char *folder)
{
    size_t common = 0;
    for (size_t i = 0; base[i] && base[i] == folder[i]; i++)
        common = base[i] == '/' ? i + 1 : common;
    base[common] = '\0';
}

ha_listing *ha_listing_new(const char *const *inputs, GError **error)
{
    g_autoptr(ha_listing) listing = ha_listing_new_empty();
    listing->visited = g_hash_table_new(NULL, NULL);
    for (; *inputs; inputs++) {
        struct stat status = {0};
        if (ha_same(*inputs, HA_STANDARD_INPUT)) {
            add_entry(listing, *inputs, &status, false, true);
            continue;
        }
        if (stat(*inputs, &status) != 0) {
            ha_fail(error, "%s: %s", *inputs, g_strerror(errno));
            return NULL;
        }
        g_autofree char *path = strstr(*inputs, "..") ? realpath(*inputs, NULL) : NULL;
        path = path ? path : g_canonicalize_filename(*inputs, NULL);
        g_autofree char *folder = g_build_filename(path, S_ISDIR(status.st_mode) ? "/" : "", NULL);
        if (!listing->base)
            listing->base = g_strdup(folder);
        keep_common_folder(listing->base, folder);
        add_entry(listing, folder, &status, false, true);
    }
    HA_EACH (ha_entry, file, listing->files)
        file->path += *file->path == '/' ? strlen(listing->base) : 0;
    HA_EACH (ha_folder, folder, listing->folders)
        folder->path += strlen(listing->base);
    return g_steal_pointer(&listing);
}

/* A folder's path is empty or ends in a slash. */
static void list_folder(const char *base, const ha_folder *folder, ha_listing *found)
{
    g_autoptr(GString) path = g_string_append(g_string_new(base), folder->path);
    DIR *directory = opendir(path->str);
    if (!directory) {
        add_unread(found, folder->path, errno);
        return;
    }
    size_t folder_size = path->len;
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(directory)); errno = 0) {
        if (ha_same(entry->d_name, ".") || ha_same(entry->d_name, "..") || ha_same(entry->d_name, ".git"))
            continue;
        g_string_append(g_string_truncate(path, folder_size), entry->d_name);
        bool wanted = !ha_is_never_a_log(path->str + strlen(base)), linked = entry->d_type == DT_LNK;
        struct stat status;
        if (!wanted && entry->d_type == DT_REG)
            continue;
        if (fstatat(dirfd(directory), entry->d_name, &status, 0) != 0) {
            int error = errno;
            /* A dead link is a loss only if it should have led to a log. */
            if (!linked || (error != ELOOP && (ha_is_named_as_log(path->str) || ha_is_archive_name(path->str))))
                add_unread(found, path->str + strlen(base), error);
        } else if (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && wanted)) {
            g_string_append(path, S_ISDIR(status.st_mode) ? "/" : "");
            add_entry(found, path->str + strlen(base), &status, linked || folder->linked, false);
        }
    }
    if (errno)
        add_unread(found, folder->path, errno);
    closedir(directory);
}

static int by_directness(const void *a, const void *b)
{
    const ha_entry *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->linked, right->linked));
    return strcmp(left->path, right->path);
}

/* Keeps the entries not seen before; of two ways to one file, that without a link. */
static void drop_repeats(GArray *entries, GHashTable *visited)
{
    g_array_sort(entries, by_directness);
    guint kept = 0;
    HA_EACH (ha_entry, entry, entries) {
        const uint64_t identity[] = {entry->device, entry->inode};
        if (g_hash_table_add(visited, GSIZE_TO_POINTER(XXH3_64bits(identity, sizeof identity))))
            *HA_AT(ha_entry, entries, kept++) = *entry;
    }
    g_array_set_size(entries, kept);
}

ha_listing *ha_listing_expand(ha_listing *listing, int part, int parts, int threads)
{
    drop_repeats(listing->folders, listing->visited);
    ha_listing *found = ha_listing_new_empty();
    int count = (int)listing->folders->len;
#pragma omp parallel num_threads(CLAMP(count / parts / FOLDERS_PER_THREAD, 1, threads))
    {
        g_autoptr(ha_listing) own = ha_listing_new_empty();
#pragma omp for schedule(dynamic, 16) nowait
        for (int i = part; i < count; i += parts)
            list_folder(listing->base, HA_AT(ha_folder, listing->folders, i), own);
#pragma omp critical
        ha_store_absorb(&found->store, &own->store);
    }
    g_array_set_size(listing->folders, 0);
    return found;
}

typedef struct {
    ha_entry file;
    uint64_t node;
    guint unit; /* numbered in the order of their paths */
} keyed_file;

static int by_unit(const void *a, const void *b)
{
    return HA_ORDER(((const keyed_file *)a)->unit, ((const keyed_file *)b)->unit);
}

/* Small units keep the order of their paths, in which the file system and every later stage find them fastest. */
static int largest_first(const void *a, const void *b)
{
    return HA_ORDER(MAX(((const ha_unit *)b)->bytes, SMALL_UNIT), MAX(((const ha_unit *)a)->bytes, SMALL_UNIT));
}

GArray *ha_listing_units(ha_listing *listing)
{
    drop_repeats(listing->files, listing->visited);
    g_autoptr(GArray) keyed = g_array_sized_new(FALSE, FALSE, sizeof(keyed_file), listing->files->len);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    HA_EACH (ha_entry, file, listing->files) {
        size_t root;
        int64_t pid = ha_pid_in_name(file->path, &root);
        uint64_t node = XXH3_64bits(file->path, pid == HA_NONE ? strlen(file->path) : root);
        void *key = GSIZE_TO_POINTER(node + (uint64_t)pid);
        keyed_file entry = {*file, node, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key))};
        if (!entry.unit)
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(entry.unit = g_hash_table_size(numbers) + 1));
        g_array_append_val(keyed, entry);
    }
    g_array_sort(keyed, by_unit);

    GArray *units = HA_ARRAY(ha_unit);
    for (guint i = 0; i < keyed->len; i++) {
        const keyed_file *entry = HA_AT(keyed_file, keyed, i);
        *HA_AT(ha_entry, listing->files, i) = entry->file;
        if (i == 0 || entry->unit != entry[-1].unit)
            g_array_append_vals(units, &(ha_unit){.first = i, .node = entry->node}, 1);
        ha_unit *unit = HA_AT(ha_unit, units, units->len - 1);
        unit->count++;
        /* Only process 0 has standard input, and the largest unit goes to it. */
        unit->bytes +=
            entry->file.size < 0
                ? INT64_C(1) << 50
                : FILE_COST + entry->file.size * (ha_is_compressed_name(entry->file.path) ? COMPRESSED_COST : 1);
    }
    g_array_sort(units, largest_first);
    return units;
}

uint64_t ha_listing_digest(const ha_listing *listing)
{
    uint64_t digest = listing->unread->len;
    HA_EACH (ha_entry, file, listing->files) {
        const int64_t state[] = {file->size, file->modified};
        digest =
            XXH3_64bits_withSeed(state, sizeof state, XXH3_64bits_withSeed(file->path, strlen(file->path), digest));
    }
    return digest;
}
