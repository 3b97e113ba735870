/* Operator lines: from a match to a call bound to its channel, and from a call to the sequence. */
#ifndef HA_CALLS_H
#define HA_CALLS_H

#include "reader.h"

typedef enum { HA_CALL_ENTRY, HA_CALL_EXIT, HA_CALL_ITEM, HA_CALL_BATCH, HA_CALL_COUNTED } ha_call_role;

/* What a line means, but for its time and count. */
typedef struct {
    ha_open_channel *channel;
    ha_fragment *fragment;
    int64_t count, thread, stream;
    uint32_t shape_index;
    uint32_t repeats_kind; /* of a V2 line: its bit in the fragment's plain_kinds */
    uint8_t role, kind;
    ha_field count_field; /* HA_FIELD_COUNT if the count is not used */
    ha_shape shape;
    ha_named_comm *comm;
} ha_bound_call;

/* Returns false if the line is no whole operator line or changes nothing. */
bool ha_bind_call(ha_reader *reader, const ha_record *record, ha_bound_call *call);

/* The rare cases of ha_apply_call. */
void ha_apply_unusual_call(const ha_bound_call *call, int64_t count, int64_t line, int64_t ms);

static inline bool ha_call_is_usual_exit(const ha_bound_call *call)
{
    return call->role == HA_CALL_EXIT && call->channel->unfinished_calls > 0 && !call->repeats_kind;
}

static inline void ha_record_entry(const ha_bound_call *call, int64_t count, int64_t line, int64_t ms)
{
    ha_open_channel *channel = call->channel;
    if (G_UNLIKELY(channel->thread != call->thread || channel->stream != call->stream)) {
        channel->stream_switches += channel->stream != call->stream && ms - channel->piece->last_ms < 1000;
        channel->stream = call->stream;
        channel->thread = call->thread;
        channel->unfinished_calls++;
    } else {
        /* A thread makes one call at a time, so a missing exit line was lost. */
        channel->unfinished_calls = 1;
    }
    call->fragment->operator_counts[call->kind]++;
    ha_piece_append(channel->piece, &call->shape, call->shape_index, count, line, ms);
}

static inline void ha_apply_call(const ha_bound_call *call, int64_t count, int64_t line, int64_t ms)
{
    if (ha_call_is_usual_exit(call))
        call->channel->unfinished_calls--;
    else if (G_LIKELY(call->role == HA_CALL_ENTRY && !(call->repeats_kind & call->fragment->plain_kinds)))
        ha_record_entry(call, count, line, ms);
    else
        ha_apply_unusual_call(call, count, line, ms);
}

/* A template reads no count from an exit line, which needs one only if its Entry was lost. */
static inline bool ha_call_needs_parsing(const ha_bound_call *call)
{
    if (call->role == HA_CALL_EXIT)
        return !call->channel->unfinished_calls && call->channel->piece->length;
    return call->role == HA_CALL_ITEM && call->fragment->batch != call->comm;
}

/* Applies a template's call to the line that fitted it. Returns false, doing nothing, if the line needs parsing. */
static inline bool ha_replay_call(ha_reader *reader, const ha_bound_call *call, int64_t count, int64_t line,
                                  const char *time)
{
    if (!ha_minute_follow(&reader->minute, time))
        return false;
    if (ha_call_is_usual_exit(call)) {
        call->channel->unfinished_calls--;
        return true;
    }
    if (G_UNLIKELY(call->role != HA_CALL_ENTRY) && ha_call_needs_parsing(call))
        return false;
    ha_apply_call(call, count, line, ha_minute_ms(&reader->minute, time));
    return true;
}

#endif
