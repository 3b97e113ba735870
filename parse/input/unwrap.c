#include "unwrap.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

#include "limits_of_input.h"

enum { INPUT_SIZE = 128 * 1024, MEMBER_COST = 4096, SNIFFED = 512 };

typedef struct {
    ha_reader *reader;
    ha_stream *file;
    int64_t expanded, sought; /* bytes that came out of the file's layers, and that were read around its stream */
} unwrapping;

/* An archive, and the stream of its current member. */
typedef struct {
    struct archive *archive;
    unwrapping *job;
    ha_stream *source;
    int64_t offset; /* once the source is read by offset */
    char input[INPUT_SIZE];
} container;

typedef struct {
    ha_stream stream;
    container *from;
} member_stream;

static void read_stream(unwrapping *job, const char *path, ha_stream *stream, int depth, bool named);

static bool within_expansion(unwrapping *job, size_t more)
{
    job->expanded += (int64_t)more;
    if (job->expanded <= HA_EXPANSION_ALLOWANCE + (job->file->given + job->sought) * HA_MAX_EXPANSION)
        return true;
    return ha_stream_fail(job->file, "it expands more than " G_STRINGIFY(HA_MAX_EXPANSION) "-fold, past the limit",
                          false);
}

static la_ssize_t feed_archive(struct archive *archive, void *data, const void **bytes)
{
    container *from = data;
    *bytes = from->input;
    if (from->offset < 0)
        return (la_ssize_t)ha_stream_read(from->source, from->input, INPUT_SIZE);
    ssize_t size = pread(from->source->descriptor, from->input, INPUT_SIZE, from->offset);
    if (size < 0)
        archive_set_error(archive, errno, "%s", g_strerror(errno));
    from->source->ended = size == 0;
    from->offset += MAX(size, 0);
    from->job->sought += MAX(size, 0);
    return size;
}

static la_int64_t seek_archive(struct archive *archive, void *data, la_int64_t offset, int whence)
{
    (void)archive;
    container *from = data;
    int64_t base = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? from->offset
                                        : lseek(from->source->descriptor, 0, SEEK_END);
    return base < 0 || base + offset < 0 ? ARCHIVE_FATAL : (from->offset = base + offset);
}

static size_t fail_container(container *from)
{
    return ha_stream_fail(from->source, archive_error_string(from->archive), !from->source->ended);
}

static size_t pull_member(ha_stream *stream, char *bytes, size_t most)
{
    container *from = ((member_stream *)stream)->from;
    la_ssize_t size = archive_read_data(from->archive, bytes, most);
    if (size >= 0)
        return within_expansion(from->job, (size_t)size) ? (size_t)size : 0;
    if (archive_format(from->archive) == ARCHIVE_FORMAT_ZIP && !from->source->ended)
        return ha_stream_fail(stream, archive_error_string(from->archive), true);
    return fail_container(from);
}

static void read_members(container *from, const char *path, int depth, bool named)
{
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(from->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            fail_container(from);
        if (from->source->failure || !within_expansion(from->job, MEMBER_COST))
            return;
        bool raw = archive_format(from->archive) == ARCHIVE_FORMAT_RAW;
        const char *name = archive_entry_pathname(entry);
        name = name ? name : "unnamed";
        while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
            name++;
        if (archive_entry_filetype(entry) != AE_IFREG || (!raw && ha_is_never_a_log(name)))
            continue;
        g_autofree char *member_path = raw ? g_strdup(path) : g_strconcat(path, "!", name, NULL);
        member_stream *member = ha_stream_new(sizeof *member, pull_member);
        member->from = from;
        read_stream(from->job, member_path, &member->stream, depth + 1, raw && named);
        ha_stream_close(&member->stream);
        if (raw || from->source->failure)
            return;
    }
}

static void read_container(unwrapping *job, const char *path, ha_stream *source, int depth, bool named)
{
    g_autofree container *from = g_new(container, 1);
    from->archive = archive_read_new();
    from->job = job;
    from->source = source;
    from->offset = source->descriptor >= 0 ? 0 : -1;
    archive_read_support_filter_zstd(from->archive);
    archive_read_support_filter_xz(from->archive);
    archive_read_support_filter_bzip2(from->archive);
    archive_read_support_format_tar(from->archive);
    archive_read_support_format_zip(from->archive);
    archive_read_support_format_raw(from->archive);
    archive_read_support_format_empty(from->archive);
    archive_read_set_options(from->archive, "tar:read_concatenated_archives");
    if (source->descriptor >= 0)
        archive_read_set_seek_callback(from->archive, seek_archive);
    if (archive_read_open(from->archive, from, NULL, feed_archive, NULL) == ARCHIVE_OK)
        read_members(from, path, depth, named);
    else
        fail_container(from);
    archive_read_free(from->archive);
}

/* Counts what a decompressor gives against the limit. */
typedef struct {
    ha_stream stream;
    ha_stream *source;
    unwrapping *job;
} metered_stream;

static size_t pull_metered(ha_stream *stream, char *bytes, size_t most)
{
    const metered_stream *metered = (metered_stream *)stream;
    size_t size = ha_stream_read(metered->source, bytes, most);
    return within_expansion(metered->job, size) ? size : 0;
}

static void read_gzip(unwrapping *job, const char *path, ha_stream *source, int depth, bool named)
{
    guint first = job->reader->fragments->len;
    g_autoptr(ha_stream) inflated = ha_stream_gunzip(source);
    metered_stream *metered = ha_stream_new(sizeof *metered, pull_metered);
    metered->source = inflated;
    metered->job = job;
    read_stream(job, path, &metered->stream, depth + 1, named);
    /* The checksum comes after the end of a tar archive. */
    char rest[4096];
    while (job->reader->fragments->len > first && ha_stream_read(&metered->stream, rest, sizeof rest))
        continue;
    const ha_stream *failed = inflated->failure ? inflated : &metered->stream;
    if (failed->failure)
        ha_stream_fail(source, failed->failure, failed->corrupt);
    ha_stream_close(&metered->stream);
}

static bool starts_with(const char *bytes, size_t size, size_t offset, const char *magic)
{
    return size >= offset + strlen(magic) && memcmp(bytes + offset, magic, strlen(magic)) == 0;
}

static bool is_plog(const char *path)
{
    size_t root_size;
    return ha_pid_in_name(path, &root_size) != HA_NONE;
}

static bool is_container(const char *bytes, size_t size)
{
    return starts_with(bytes, size, 0, "\x28\xb5\x2f\xfd") || starts_with(bytes, size, 1, "\x2a\x4d\x18") ||
           starts_with(bytes, size, 0,
                       "\xfd"
                       "7zXZ") ||
           starts_with(bytes, size, 4, "1AY&SY") || starts_with(bytes, size, 0, "PK\x03\x04") ||
           starts_with(bytes, size, 257, "ustar");
}

static void read_stream(unwrapping *job, const char *path, ha_stream *stream, int depth, bool named)
{
    ha_reader *reader = job->reader;
    guint first = reader->fragments->len;
    size_t size;
    const char *start = ha_stream_peek(stream, &size);
    bool gzip = starts_with(start, size, 0, "\x1f\x8b");

    if (gzip || is_container(start, size)) {
        if (depth == HA_MAX_NESTING)
            ha_stream_fail(stream, "archives are nested deeper than the limit", false);
        else
            (gzip ? read_gzip : read_container)(job, path, stream, depth, named);
    } else if ((depth == 0 ? ha_is_archive_name(path) : ha_is_tar_name(path)) && (size == 0 || *start != '[')) {
        ha_stream_fail(stream, "it is damaged, or an archive of a kind that must be unpacked first", false);
    } else if (named || !memchr(start, '\0', MIN(size, SNIFFED)) || is_plog(path) || ha_is_named_as_log(path) ||
               ha_starts_as_utf16(start, size)) {
        ha_stream *text = ha_stream_as_text(stream);
        ha_read_lines(reader, path, text);
        if (text != stream)
            ha_stream_close(text);
    }
    if (!stream->failure)
        return;
    ha_summary_add_unread(reader->summary, path, stream->failure);
    if (stream->corrupt)
        g_ptr_array_set_size(reader->fragments, (gint)first);
    /* Even with nothing read, its process must not pass for one that logged nothing. */
    if (is_plog(path) && reader->fragments->len == first) {
        g_autoptr(ha_stream) nothing = ha_stream_of_memory("", 0);
        ha_read_lines(reader, path, nothing);
    }
    for (guint i = first; i < reader->fragments->len; i++)
        ((ha_fragment *)reader->fragments->pdata[i])->process.partial = true;
}

void ha_read_file(ha_reader *reader, const char *path, ha_stream *file, bool named)
{
    read_stream(&(unwrapping){reader, file, 0, 0}, path, file, 0, named);
}
