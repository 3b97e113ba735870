/* zlib rather than libarchive, whose gzip filter does not check the CRC: a flipped bit could pass for a new count. */
#include <zlib.h>

#include "stream.h"

enum { INPUT_SIZE = 128 * 1024, GZIP_WINDOW = 15 + 16 };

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
