#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "parse.h"
#include "stream.h"
#include "window.h"

enum { WORTH_READING_AHEAD = 1024 * 1024 };

typedef struct {
    ha_stream stream;
    int descriptor;
    int64_t size;
    bool was_mapped;
    ha_window window;
} file_stream;

static size_t pull_file(ha_stream *stream, char *bytes, size_t most)
{
    file_stream *file = (file_stream *)stream;
    if (file->window.broken)
        return ha_stream_fail(stream, "it shrank, or its disk failed, while it was read", true);
    if (file->size >= 0 && (most = MIN(most, (size_t)(file->size - stream->given))) == 0)
        return 0;
    ssize_t size = TEMP_FAILURE_RETRY(file->size < 0 ? read(file->descriptor, bytes, most)
                                                     : pread(file->descriptor, bytes, most, stream->given));
    /* A mapped file may have changed under the parser. */
    if (size == 0 && file->size >= 0)
        return ha_stream_fail(stream, "it shrank while it was read", file->was_mapped);
    return size < 0 ? ha_stream_fail(stream, g_strerror(errno), false) : (size_t)size;
}

static const char *view_file(ha_stream *stream, int64_t offset, size_t *size)
{
    file_stream *file = (file_stream *)stream;
    *size = MIN(*size, (size_t)(file->size - offset));
    const char *bytes = ha_window_show(&file->window, file->descriptor, offset, *size);
    file->was_mapped |= bytes != NULL;
    return bytes;
}

static void release_file(ha_stream *stream)
{
    ha_window_close(&((file_stream *)stream)->window);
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
    if (file->descriptor < 0) {
        ha_stream_fail(&file->stream, g_strerror(errno), false);
        return &file->stream;
    }
    file->stream.release = release_file;
    file->stream.descriptor = size < 0 ? -1 : file->descriptor;
    file->stream.view = ha_is_worth_mapping(&file->window, file->descriptor, size) ? view_file : NULL;
    if (size >= WORTH_READING_AHEAD)
        posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return &file->stream;
}
