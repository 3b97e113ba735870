#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "parse.h"
#include "result.h"

enum { INPUT_SIZE = 128 * 1024, GZIP_WINDOW = 15 + 16 };

void *ha_stream_new(size_t size, size_t (*pull)(ha_stream *, char *, size_t))
{
    ha_stream *stream = g_malloc0(size);
    stream->pull = pull;
    stream->descriptor = -1;
    return stream;
}

void ha_stream_close(ha_stream *stream)
{
    if (stream->release)
        stream->release(stream);
    g_free(stream->failure);
    g_free(stream);
}

size_t ha_stream_fail(ha_stream *stream, const char *failure, bool corrupt)
{
    if (!stream->failure) {
        stream->failure = g_strdup(failure ? failure : "unreadable");
        stream->corrupt = corrupt;
    }
    return 0;
}

static size_t pull(ha_stream *stream, char *bytes, size_t most)
{
    size_t size = stream->failure ? 0 : stream->pull(stream, bytes, most);
    stream->given += (int64_t)size;
    return size;
}

size_t ha_stream_read(ha_stream *stream, char *bytes, size_t most)
{
    size_t size = MIN(most, stream->ahead_end - stream->ahead_start);
    memcpy(bytes, stream->ahead + stream->ahead_start, size);
    stream->ahead_start += size;
    if (size < most)
        size += pull(stream, bytes + size, most - size);
    stream->ended = size == 0;
    return size;
}

const char *ha_stream_peek(ha_stream *stream, size_t *size)
{
    for (size_t got = 1; got && stream->ahead_end < HA_PEEK; stream->ahead_end += got)
        got = pull(stream, stream->ahead + stream->ahead_end, HA_PEEK - stream->ahead_end);
    *size = stream->ahead_end - stream->ahead_start;
    return stream->ahead + stream->ahead_start;
}

typedef struct {
    ha_stream stream;
    int descriptor;
    int64_t size;
} file_stream;

static size_t pull_file(ha_stream *stream, char *bytes, size_t most)
{
    const file_stream *file = (file_stream *)stream;
    if (file->size >= 0 && (most = MIN(most, (size_t)(file->size - stream->given))) == 0)
        return 0;
    ssize_t size = TEMP_FAILURE_RETRY(read(file->descriptor, bytes, most));
    if (size == 0 && file->size >= 0)
        return ha_stream_fail(stream, "it shrank while it was read", false);
    return size < 0 ? ha_stream_fail(stream, g_strerror(errno), false) : (size_t)size;
}

static void release_file(ha_stream *stream)
{
    close(((file_stream *)stream)->descriptor);
}

ha_stream *ha_stream_of_file(const char *path, int64_t size)
{
    file_stream *file = ha_stream_new(sizeof *file, pull_file);
    file->size = size;
    /* A listed file that has become a FIFO must not block. */
    file->descriptor = ha_same(path, HA_STANDARD_INPUT)
                           ? dup(STDIN_FILENO)
                           : open(path, O_RDONLY | O_CLOEXEC | (size < 0 ? 0 : O_NONBLOCK));
    if (file->descriptor < 0)
        ha_stream_fail(&file->stream, g_strerror(errno), false);
    else
        file->stream.release = release_file;
    file->stream.descriptor = size < 0 ? -1 : file->descriptor;
    return &file->stream;
}

typedef struct {
    ha_stream stream;
    const char *bytes;
    size_t size;
} memory_stream;

static size_t pull_memory(ha_stream *stream, char *bytes, size_t most)
{
    const memory_stream *memory = (memory_stream *)stream;
    size_t size = MIN(most, memory->size - (size_t)stream->given);
    if (size)
        memcpy(bytes, memory->bytes + stream->given, size);
    return size;
}

ha_stream *ha_stream_of_memory(const char *bytes, size_t size)
{
    memory_stream *memory = ha_stream_new(sizeof *memory, pull_memory);
    memory->bytes = bytes;
    memory->size = size;
    return &memory->stream;
}

/* zlib rather than libarchive, whose gzip filter does not check the CRC: a flipped bit could pass for a changed count.
 */
typedef struct {
    ha_stream stream;
    ha_stream *source;
    z_stream state;
    bool between_members;
    char *input;
} gzip_stream;

static size_t pull_gzip(ha_stream *stream, char *bytes, size_t most)
{
    gzip_stream *gzip = (gzip_stream *)stream;
    z_stream *state = &gzip->state;
    state->next_out = (Bytef *)bytes;
    state->avail_out = (uInt)most;
    while (state->avail_out == most) {
        if (!state->avail_in) {
            state->next_in = (Bytef *)gzip->input;
            if (!(state->avail_in = (uInt)ha_stream_read(gzip->source, gzip->input, INPUT_SIZE)))
                return gzip->between_members ? 0 : ha_stream_fail(stream, "the gzip data is cut short", false);
        }
        /* Tape blocking pads the last member with zeros. */
        if (gzip->between_members && *state->next_in == 0)
            return 0;
        int status = inflate(state, Z_NO_FLUSH);
        if ((gzip->between_members = status == Z_STREAM_END))
            inflateReset(state);
        else if (status != Z_OK)
            return ha_stream_fail(stream, "the gzip data is corrupt", true);
    }
    return most - state->avail_out;
}

static void release_gzip(ha_stream *stream)
{
    inflateEnd(&((gzip_stream *)stream)->state);
    g_free(((gzip_stream *)stream)->input);
}

ha_stream *ha_stream_gunzip(ha_stream *source)
{
    gzip_stream *gzip = ha_stream_new(sizeof *gzip, pull_gzip);
    gzip->stream.release = release_gzip;
    gzip->source = source;
    gzip->input = g_malloc(INPUT_SIZE);
    if (inflateInit2(&gzip->state, GZIP_WINDOW) != Z_OK)
        ha_stream_fail(&gzip->stream, "out of memory", false);
    return &gzip->stream;
}

typedef struct {
    ha_stream stream;
    ha_stream *source;
    iconv_t converter;
    size_t pending;
    char input[INPUT_SIZE];
} utf16_stream;

static size_t pull_utf16(ha_stream *stream, char *bytes, size_t most)
{
    utf16_stream *text = (utf16_stream *)stream;
    size_t got = ha_stream_read(text->source, text->input + text->pending, INPUT_SIZE - text->pending), room = most;
    char *input = text->input;
    text->pending += got;
    if (iconv(text->converter, &input, &text->pending, &bytes, &room) == (size_t)-1 && errno == EILSEQ && room == most)
        return ha_stream_fail(text->source, "the UTF-16 text is damaged", false);
    memmove(text->input, input, text->pending);
    return most - room;
}

static void release_utf16(ha_stream *stream)
{
    iconv_close(((utf16_stream *)stream)->converter);
}

bool ha_starts_as_utf16(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

ha_stream *ha_stream_as_text(ha_stream *source)
{
    size_t size;
    const char *start = ha_stream_peek(source, &size);
    if (size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        source->ahead_start += 3;
    if (!ha_starts_as_utf16(start, size))
        return source;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) {
        ha_stream_fail(source, "this system cannot convert UTF-16", false);
        return source;
    }
    utf16_stream *text = ha_stream_new(sizeof *text, pull_utf16);
    text->stream.release = release_utf16;
    text->source = source;
    text->converter = converter;
    return &text->stream;
}

char *ha_read_text_file(const char *path, size_t most, GError **error)
{
    g_autoptr(ha_stream) file = ha_stream_of_file(path, -1);
    ha_stream *text = ha_stream_as_text(file);
    g_autofree char *bytes = g_malloc0(most + HA_PEEK + 1);
    size_t size = 0;
    for (size_t got = 1; got && size <= most; size += got)
        got = ha_stream_read(text, bytes + size, most + HA_PEEK - size);
    if (text != file)
        ha_stream_close(text);
    if (size > most || strlen(bytes) != size)
        ha_stream_fail(file, size > most ? "too large" : "not a text file", false);
    if (file->failure)
        ha_fail(error, "%s: %s", path, file->failure);
    return file->failure ? NULL : g_steal_pointer(&bytes);
}
