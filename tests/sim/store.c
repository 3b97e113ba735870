#include "store.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>

#define JOB_TAR "job.tar"
#define JOB_ZIP "job.zip"

typedef struct {
    sim_time time;
    char *lines;
} console_record;

struct sim_store {
    char *out_dir;
    int form, host;
    struct archive *bundle; /* the open tar or zip file */
    GHashTable *paths;
    GArray *console;
    GError *error;
};

static void fail(sim_store *store, const char *path, const char *reason)
{
    if (!store->error)
        g_set_error(&store->error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: %s", path, reason ? reason : "cannot write");
}

static struct archive *open_archive(sim_store *store, const char *name, int format, int filter)
{
    g_autofree char *path = g_build_filename(store->out_dir, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    struct archive *archive = archive_write_new();
    if (g_mkdir_with_parents(folder, 0777) != 0)
        fail(store, folder, g_strerror(errno));
    archive_write_set_format(archive, format);
    archive_write_add_filter(archive, filter);
    /* Each filter takes the options that it knows. A timestamp would make equal jobs differ. */
    archive_write_set_filter_option(archive, NULL, "compression-level", filter == ARCHIVE_FILTER_XZ ? "0" : "3");
    archive_write_set_filter_option(archive, "gzip", "timestamp", NULL);
    archive_write_set_bytes_per_block(archive, 0);
    if (archive_write_open_filename(archive, path) != ARCHIVE_OK)
        fail(store, path, archive_error_string(archive));
    return archive;
}

static void add_entry(sim_store *store, struct archive *archive, const char *name, const char *data, size_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0640);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (archive_write_header(archive, entry) != ARCHIVE_OK ||
        archive_write_data(archive, data, size) != (la_ssize_t)size)
        fail(store, name, archive_error_string(archive));
    archive_entry_free(entry);
}

static void close_archive(sim_store *store, struct archive *archive)
{
    if (archive_write_close(archive) != ARCHIVE_OK)
        fail(store, store->out_dir, archive_error_string(archive));
    archive_write_free(archive);
}

sim_store *store_open(const char *out_dir, int form, GError **error)
{
    g_autoptr(GDir) existing = g_dir_open(out_dir, 0, NULL);
    if (existing && g_dir_read_name(existing)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST, "%s: not empty", out_dir);
        return NULL;
    }
    sim_store *store = g_new(sim_store, 1);
    *store = (sim_store){.out_dir = g_strdup(out_dir),
                         .form = form,
                         .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .console = g_array_new(FALSE, FALSE, sizeof(console_record))};
    if (form == FORM_TAR)
        store->bundle = open_archive(store, JOB_TAR, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_NONE);
    if (form == FORM_ZIP)
        store->bundle = open_archive(store, JOB_ZIP, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE);
    return store;
}

char *store_node_name(int form, int host)
{
    if (form == FORM_FLAT)
        return g_strdup(".");
    const char *bundle = form == FORM_TAR ? JOB_TAR "/" : form == FORM_ZIP ? JOB_ZIP "/" : "";
    const char *suffix = form == FORM_TAR_PER_NODE ? ".tar.gz" : form == FORM_CONSOLE ? "/train.out" : "";
    return g_strdup_printf("%sworker-%d%s", bundle, host, suffix);
}

void store_begin_host(sim_store *store, int host)
{
    store->host = host;
    if (store->form != FORM_FLAT)
        g_hash_table_remove_all(store->paths);
    if (store->form == FORM_TAR_PER_NODE) {
        g_autofree char *name = store_node_name(store->form, host);
        store->bundle = open_archive(store, name, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_GZIP);
    }
}

bool store_holds(const sim_store *store, const char *path)
{
    return g_hash_table_contains(store->paths, path);
}

static GString *with_crlf(const char *data, size_t size)
{
    GString *text = g_string_sized_new(size + size / 64);
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n')
            g_string_append_c(text, '\r');
        g_string_append_c(text, data[i]);
    }
    return text;
}

void store_add_file(sim_store *store, const char *path, const char *data, size_t size)
{
    static const struct {
        int filter;
        const char *suffix;
    } packings[FORM_CRLF + 1] = {[FORM_GZ] = {ARCHIVE_FILTER_GZIP, ".gz"},
                                 [FORM_ZST] = {ARCHIVE_FILTER_ZSTD, ".zst"},
                                 [FORM_XZ] = {ARCHIVE_FILTER_XZ, ".xz"}};
    if (store->error)
        return;
    g_hash_table_add(store->paths, g_strdup(path));
    bool at_top = store->form == FORM_FLAT || store->form == FORM_TAR_PER_NODE;
    g_autofree char *folder = at_top ? g_strdup("") : g_strdup_printf("worker-%d/", store->host);
    g_autofree char *name = g_strconcat(folder, path, packings[store->form].suffix, NULL);
    g_autoptr(GString) converted = store->form == FORM_CRLF ? with_crlf(data, size) : NULL;
    struct archive *archive =
        store->bundle ? store->bundle : open_archive(store, name, ARCHIVE_FORMAT_RAW, packings[store->form].filter);
    add_entry(store, archive, name, converted ? converted->str : data, converted ? converted->len : size);
    if (!store->bundle)
        close_archive(store, archive);
}

void store_add_console(sim_store *store, sim_time time, const char *lines)
{
    console_record record = {time, g_strdup(lines)};
    g_array_append_val(store->console, record);
}

static int by_time(const void *a, const void *b)
{
    sim_time x = ((const console_record *)a)->time, y = ((const console_record *)b)->time;
    return (x > y) - (x < y);
}

static void save_console(sim_store *store)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_sort(store->console, by_time);
    for (guint i = 0; i < store->console->len; i++) {
        g_autofree char *lines = g_array_index(store->console, console_record, i).lines;
        g_string_append(text, lines);
    }
    g_array_set_size(store->console, 0);
    g_autofree char *name =
        store->form == FORM_CONSOLE ? g_strdup("train.out") : g_strdup_printf("worker-%d.log", store->host);
    store_add_file(store, name, text->str, text->len);
}

void store_end_host(sim_store *store)
{
    if (store->console->len > 0)
        save_console(store);
    if (store->form == FORM_TAR_PER_NODE)
        close_archive(store, g_steal_pointer(&store->bundle));
}

bool store_close(sim_store *store, GError **error)
{
    if (store->bundle)
        close_archive(store, store->bundle);
    bool ok = !store->error;
    if (!ok)
        g_propagate_error(error, store->error);
    g_array_unref(store->console);
    g_hash_table_unref(store->paths);
    g_free(store->out_dir);
    g_free(store);
    return ok;
}
