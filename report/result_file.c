/* Each table is a dataset of compound rows, with fixed-length UTF-8 strings. The file is built in memory, so HDF5
 * neither takes a lock nor meets a full disk. */
#include <errno.h>
#include <hdf5.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

enum { CHUNK_BYTES = 256 * 1024, GROWTH = 1024 * 1024, LARGEST_ROW = 16 * 1024 * 1024, MOST_COLUMNS = 32 };

static const char version_attribute[] = "hccl_audit_format";

/* A table's rows as the file has them. */
typedef struct {
    size_t offsets[MOST_COLUMNS + 1];
    hid_t type;
} layout;

static hid_t string_type(size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, MAX(size, 1));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* `widths` gives the bytes of each text column. */
static layout lay_out(const ha_schema *schema, const size_t *widths)
{
    layout row = {{0}, 0};
    for (size_t c = 0; c < schema->width; c++)
        row.offsets[c + 1] =
            row.offsets[c] + (schema->columns[c].type == HA_TEXT ? MAX(widths[c], 1) : sizeof(int64_t));
    row.type = H5Tcreate(H5T_COMPOUND, row.offsets[schema->width]);
    for (size_t c = 0; c < schema->width; c++) {
        ha_type kind = schema->columns[c].type;
        hid_t type =
            kind == HA_TEXT ? string_type(widths[c]) : H5Tcopy(kind == HA_HASH ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64);
        H5Tinsert(row.type, schema->columns[c].name, row.offsets[c], type);
        H5Tclose(type);
    }
    return row;
}

/* Closes `type`. */
static bool write_attribute(hid_t owner, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR), attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, value) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return written;
}

static char *flatten(const ha_schema *schema, const GArray *table, const layout *row)
{
    char *bytes = g_malloc0_n(table->len + 1, row->offsets[schema->width]), *at = bytes;
    for (size_t i = 0; i < table->len; i++, at += row->offsets[schema->width]) {
        const ha_cell *cells = ha_cells(table, schema, i);
        for (size_t c = 0; c < schema->width; c++) {
            if (schema->columns[c].type != HA_TEXT)
                memcpy(at + row->offsets[c], &cells[c].number, sizeof(int64_t));
            else if (cells[c].text)
                strncpy(at + row->offsets[c], cells[c].text, row->offsets[c + 1] - row->offsets[c]);
        }
    }
    return bytes;
}

static bool write_table(hid_t file, const ha_schema *schema, const GArray *table)
{
    size_t widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < table->len; i++)
        for (size_t c = 0; c < schema->width; c++)
            if (schema->columns[c].type == HA_TEXT && ha_cells(table, schema, i)[c].text)
                widths[c] = MAX(widths[c], strlen(ha_cells(table, schema, i)[c].text));
    layout row = lay_out(schema, widths);
    hsize_t rows = table->len, chunk = CLAMP(CHUNK_BYTES / row.offsets[schema->width], 1, rows);
    hid_t space = H5Screate_simple(1, &rows, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (rows) {
        H5Pset_chunk(creation, 1, &chunk);
        H5Pset_fletcher32(creation);
    }
    g_autofree char *bytes = flatten(schema, table, &row);
    hid_t dataset = H5Dcreate2(file, schema->name, row.type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    bool written =
        H5Dwrite(dataset, row.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes) >= 0 &&
        write_attribute(dataset, "description", string_type(strlen(schema->description)), schema->description);
    written &= H5Dclose(dataset) >= 0;
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(row.type);
    return written;
}

static hid_t new_access(void)
{
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return H5Pcreate(H5P_FILE_ACCESS);
}

/* H5Fget_file_image spoils the superblock's checksum, so these take over the driver's buffer when it closes. */
static herr_t keep_image(void *image, H5FD_file_image_op_t when, void *kept)
{
    (void)when;
    *(void **)kept = image;
    return 0;
}

static void *share_pointer(void *kept)
{
    return kept;
}

static herr_t leave_pointer(void *kept)
{
    (void)kept;
    return 0;
}

bool ha_write_result(const ha_result *result, const char *path, GError **error)
{
    static const char conventions[] =
        "-1 and the empty string mean unknown. Times are microseconds since 1970 on the "
        "logging host's wall clock. A column named after a table holds a row number of it.";
    hid_t access = new_access();
    g_autofree void *image = NULL;
    H5Pset_fapl_core(access, GROWTH, false);
    H5Pset_file_image_callbacks(access, &(H5FD_file_image_callbacks_t){.image_free = keep_image,
                                                                       .udata_copy = share_pointer,
                                                                       .udata_free = leave_pointer,
                                                                       .udata = &image});
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* the oldest form with checksums on its metadata */
    hid_t file = H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    bool built = write_attribute(file, version_attribute, H5Tcopy(H5T_NATIVE_INT), &(int){HA_FORMAT_VERSION}) &&
                 write_attribute(file, "conventions", string_type(strlen(conventions)), conventions);
    for (size_t i = 0; built && i < result->store.count; i++)
        built = write_table(file, &result->store.schemas[i], ha_store_table(&result->store, i));
    ssize_t size = built && H5Fflush(file, H5F_SCOPE_LOCAL) >= 0 ? H5Fget_file_image(file, NULL, 0) : -1;
    built = H5Fclose(file) >= 0 && size > 0 && image;
    H5Pclose(access);
    return built ? ha_replace_file(path, HA_RESULT_FILE, image, (size_t)size, error)
                 : ha_fail(error, "cannot write %s: HDF5 could not build the file", path);
}

static hid_t open_for_reading(const char *path)
{
    hid_t access = new_access();
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return file;
}

/* 0 if the file is not ours. */
static int format_of(hid_t file)
{
    int version = 0;
    hid_t attribute = H5Aopen(file, version_attribute, H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT, &version);
    H5Sclose(space);
    H5Aclose(attribute);
    return version;
}

bool ha_is_result_file(const char *path)
{
    hid_t file = open_for_reading(path);
    bool ours = file >= 0 && format_of(file) > 0;
    H5Fclose(file);
    return ours;
}

static bool read_widths(hid_t dataset, const ha_schema *schema, size_t *widths)
{
    hid_t type = H5Dget_type(dataset);
    bool complete = H5Tget_class(type) == H5T_COMPOUND && H5Tget_size(type) <= LARGEST_ROW;
    for (size_t c = 0; complete && c < schema->width; c++) {
        int index = H5Tget_member_index(type, schema->columns[c].name);
        hid_t member = index < 0 ? H5I_INVALID_HID : H5Tget_member_type(type, (unsigned)index);
        complete = H5Tget_class(member) == (schema->columns[c].type == HA_TEXT ? H5T_STRING : H5T_INTEGER);
        widths[c] = H5Tget_size(member);
        H5Tclose(member);
    }
    H5Tclose(type);
    return complete;
}

static void add_rows(ha_store *store, size_t index, const layout *row, const char *bytes, size_t rows)
{
    const ha_schema *schema = &store->schemas[index];
    g_autoptr(GString) text = g_string_new(NULL);
    for (; rows; rows--, bytes += row->offsets[schema->width]) {
        ha_cell *cells = ha_add_row(store, ha_store_table(store, index));
        for (size_t c = 0; c < schema->width; c++) {
            const char *cell = bytes + row->offsets[c];
            if (schema->columns[c].type != HA_TEXT) {
                memcpy(&cells[c].number, cell, sizeof(int64_t));
                continue;
            }
            g_string_append_len(g_string_truncate(text, 0), cell,
                                (gssize)strnlen(cell, row->offsets[c + 1] - row->offsets[c]));
            cells[c].text = ha_keep(store, text->str);
        }
    }
}

/* No row is all zeros. HDF5 gives such rows for a chunk that it cannot find, as its index of them has no checksum. */
static bool has_blank_row(const char *bytes, size_t rows, size_t size)
{
    for (; rows; rows--, bytes += size)
        if (!*bytes && memcmp(bytes, bytes + 1, size - 1) == 0)
            return true;
    return false;
}

static bool read_table(hid_t file, ha_store *store, size_t index)
{
    const ha_schema *schema = &store->schemas[index];
    size_t widths[MOST_COLUMNS] = {0};
    hid_t dataset = H5Dopen2(file, schema->name, H5P_DEFAULT), space = H5Dget_space(dataset);
    hssize_t rows = H5Sget_simple_extent_npoints(space);
    bool read = dataset >= 0 && rows >= 0 && (hsize_t)rows <= H5Dget_storage_size(dataset) &&
                read_widths(dataset, schema, widths);
    if (read && rows) {
        layout row = lay_out(schema, widths);
        g_autofree char *bytes = g_try_malloc0_n((size_t)rows, row.offsets[schema->width]);
        read = bytes && H5Dread(dataset, row.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes) >= 0 &&
               !has_blank_row(bytes, (size_t)rows, row.offsets[schema->width]);
        if (read)
            add_rows(store, index, &row, bytes, (size_t)rows);
        H5Tclose(row.type);
    }
    H5Sclose(space);
    H5Dclose(dataset);
    return read;
}

static bool is_wanted(const ha_result *result, const GArray *table, ha_reading reading)
{
    bool of_faults = table == result->processes || table == result->findings || table == result->suspects;
    return reading == HA_READ_ALL || table == result->run || table == result->attempts ||
           (reading == HA_READ_FAULTS_ONLY && of_faults);
}

/* Whether every column that names a row, names one that exists. Only evidence and operators may name none. */
static bool references_hold(const ha_result *result)
{
    const struct {
        const char *column;
        const GArray *table;
    } targets[] = {{"attempt", result->attempts},
                   {"process", result->processes},
                   {"finding", result->findings},
                   {"communicator", result->communicators}};
    for (size_t i = 0; i < result->store.count; i++) {
        const ha_schema *schema = &result->store.schemas[i];
        const GArray *table = ha_store_table(&result->store, i);
        for (size_t c = 0; c < schema->width; c++) {
            for (size_t t = 0; t < G_N_ELEMENTS(targets); t++) {
                bool optional = (table == result->evidence && t == 1) || (table == result->operators && t == 2);
                for (size_t row = 0; row < table->len && ha_same(schema->columns[c].name, targets[t].column); row++) {
                    int64_t number = ha_cells(table, schema, row)[c].number;
                    if (number < (optional ? HA_NONE : 0) || number >= targets[t].table->len)
                        return false;
                }
            }
        }
    }
    return result->run->len == 1;
}

ha_result *ha_read_result(const char *path, ha_reading reading, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, R_OK) != 0) {
        ha_fail(error, "%s: %s", path,
                access(path, R_OK) != 0 ? g_strerror(errno) : "not a result file; to audit logs, use scan");
        return NULL;
    }
    hid_t file = open_for_reading(path);
    int format = file < 0 ? 0 : format_of(file);
    g_autoptr(ha_result) result = ha_result_new();
    bool whole = format == HA_FORMAT_VERSION;
    for (size_t i = 0; whole && i < result->store.count; i++)
        whole = !is_wanted(result, ha_store_table(&result->store, i), reading) || read_table(file, &result->store, i);
    H5Fclose(file);
    if (whole && references_hold(result)) {
        ha_result_own_text(result);
        return g_steal_pointer(&result);
    }
    if (format > HA_FORMAT_VERSION)
        ha_fail(error, "%s has format %d, and this version reads up to %d; upgrade hccl-audit", path, format,
                HA_FORMAT_VERSION);
    else
        ha_fail(error, "%s %s", path,
                file < 0      ? "is damaged, or is not an HDF5 file"
                : format <= 0 ? "is an HDF5 file but not an hccl-audit result"
                              : "is damaged; scan the logs again");
    return NULL;
}
