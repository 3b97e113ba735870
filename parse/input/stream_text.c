/* Text as editors and shells save it, as UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "failure.h"
#include "stream.h"

enum { INPUT_SIZE = 128 * 1024 };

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
