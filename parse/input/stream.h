/* Byte streams that stack: a file, a decompressor over it, a member of an archive in that, and so on. */
#ifndef HA_STREAM_H
#define HA_STREAM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { HA_PEEK = 4096 }; /* a page: the whole of many a debug log */

/* Embedded at the start of each kind of stream, which its opener owns. Close it with ha_stream_close. */
typedef struct ha_stream {
    size_t (*pull)(struct ha_stream *stream, char *bytes, size_t most); /* 0 at the end or after a failure */
    /* May be NULL, or return it. Shows up to `size` bytes from an offset, where they lie, and lowers `size` to fit. */
    const char *(*view)(struct ha_stream *stream, int64_t offset, size_t *size);
    void (*release)(struct ha_stream *stream);
    int descriptor; /* of a file that can be read at any offset, else -1 */
    bool ended;     /* a reader has asked for more than there was */
    char *failure;  /* NULL, or why it ended early */
    bool corrupt;   /* what it gave before the failure cannot be trusted */
    int64_t given;
    size_t ahead_start, ahead_end;
    char ahead[HA_PEEK];
} ha_stream;

/* Reads at most `size` bytes of a file, or all of it if `size` is negative. A failure to open shows in `failure`. */
ha_stream *ha_stream_of_file(const char *path, int64_t size);
ha_stream *ha_stream_of_memory(const char *bytes, size_t size);
/* `source` must outlive these. */
ha_stream *ha_stream_gunzip(ha_stream *source);
/* The source as UTF-8, less any byte-order mark. Returns `source` itself unless it is UTF-16. */
ha_stream *ha_stream_as_text(ha_stream *source);

/* For other kinds of stream: a zeroed struct of `size` bytes that begins with a stream. */
void *ha_stream_new(size_t size, size_t (*pull)(ha_stream *, char *, size_t));
void ha_stream_close(ha_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_stream, ha_stream_close)

size_t ha_stream_read(ha_stream *stream, char *bytes, size_t most);
/* Consumes up to `size` bytes of whole lines without copying them, and sets `size`. They last until the next call, are
 * readable for HA_PADDING bytes more, and change if their file does. NULL if the rest must be read. */
const char *ha_stream_borrow_lines(ha_stream *stream, size_t *size);
/* The first bytes, up to HA_PEEK, without consuming them. */
const char *ha_stream_peek(ha_stream *stream, size_t *size);
/* Keeps the first failure. Returns 0, for `pull` to pass on. */
size_t ha_stream_fail(ha_stream *stream, const char *failure, bool corrupt);

bool ha_starts_as_utf16(const char *bytes, size_t size);

/* A small text file, whole. The caller frees it. */
char *ha_read_text_file(const char *path, size_t most, GError **error);

#endif
