#include "stream.h"

#include <string.h>

#include "scan.h"

void *ha_stream_new(size_t size, size_t (*pull)(ha_stream *, char *, size_t))
{
    ha_stream *stream = g_malloc(size);
    memset(stream, 0, offsetof(ha_stream, ahead));
    memset(stream + 1, 0, size - sizeof *stream);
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

const char *ha_stream_borrow_lines(ha_stream *stream, size_t *size)
{
    int64_t offset = stream->given - (int64_t)(stream->ahead_end - stream->ahead_start);
    size_t shown = *size + HA_PADDING;
    const char *bytes = stream->view && !stream->failure ? stream->view(stream, offset, &shown) : NULL;
    const char *newline = bytes && shown > HA_PADDING ? memrchr(bytes, '\n', shown - HA_PADDING) : NULL;
    if (!newline)
        return NULL;
    *size = (size_t)(newline + 1 - bytes);
    stream->given = offset + (int64_t)*size;
    stream->ahead_start = stream->ahead_end;
    return bytes;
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

static const char *view_memory(ha_stream *stream, int64_t offset, size_t *size)
{
    const memory_stream *memory = (memory_stream *)stream;
    *size = MIN(*size, memory->size - (size_t)offset);
    return memory->bytes + offset;
}

ha_stream *ha_stream_of_memory(const char *bytes, size_t size)
{
    memory_stream *memory = ha_stream_new(sizeof *memory, pull_memory);
    memory->stream.view = view_memory;
    memory->bytes = bytes;
    memory->size = size;
    return &memory->stream;
}
