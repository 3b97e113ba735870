#include "calls.h"

#include <xxhash.h>

#include "limits_of_input.h"

static bool field_has_suffix(const ha_record *record, ha_field field, const char *suffix)
{
    ha_span span = record->match->fields[field];
    size_t size = strlen(suffix);
    return span.size >= size && memcmp(record->line + span.start + span.size - size, suffix, size) == 0;
}

/* Reads the arguments that must agree. Returns false if one is missing, as in a torn line. */
static bool read_arguments(const ha_record *record, int64_t kind, ha_bound_call *call)
{
    const ha_match *match = record->match;
    const char *line = record->line;
    int agreed = ha_op_agreed(kind);
    bool has_count = ha_has(match, HA_F_COUNT);
    if (agreed & HA_AGREE_COUNT || (has_count && (kind == HA_OP_ALL_TO_ALL_VC || kind == HA_OP_BATCH)))
        call->count_field = has_count ? HA_F_COUNT : HA_F_RECV_COUNT;
    if ((agreed & HA_AGREE_COUNT && !ha_has(match, call->count_field)) ||
        (agreed & HA_AGREE_TYPE && !ha_has(match, HA_F_TYPE)) ||
        (agreed & HA_AGREE_RECV_TYPE && !ha_has(match, HA_F_RECV_TYPE)) ||
        (agreed & HA_AGREE_REDUCE && !ha_has(match, HA_F_REDUCE)) ||
        (agreed & HA_AGREE_ROOT && !ha_has(match, HA_F_ROOT)))
        return false;

    ha_op *op = &call->shape.op;
    op->kind = ha_op_is_collective(kind) ? kind : HA_OP_TRANSFER;
    op->count = call->count = ha_number(match, line, call->count_field);
    if (agreed & HA_AGREE_TYPE)
        op->type = ha_data_type_named(HA_FIELD_TEXT(match, line, HA_F_TYPE));
    if (agreed & HA_AGREE_RECV_TYPE)
        op->recv_type = ha_data_type_named(HA_FIELD_TEXT(match, line, HA_F_RECV_TYPE));
    else
        op->recv_type = op->type;
    if (agreed & HA_AGREE_REDUCE)
        op->reduce = ha_reduce_op_named(HA_FIELD_TEXT(match, line, HA_F_REDUCE));
    if (agreed & HA_AGREE_ROOT)
        op->root = ha_number(match, line, HA_F_ROOT);
    if (kind == HA_OP_ALL_TO_ALL && has_count && ha_has(match, HA_F_RECV_COUNT))
        op->recv_excess = ha_recv_excess(op->count, ha_number(match, line, HA_F_RECV_COUNT));
    return true;
}

/* The 950's newer tags end in "_SOURCE_DESTINATION". */
static void take_ends_from_tail(ha_tag *tag)
{
    int64_t *ends[] = {&tag->to, &tag->from};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        const char *gap = memrchr(tag->comm, '_', tag->comm_size);
        if (!gap)
            return;
        *ends[i] = g_ascii_strtoll(gap + 1, NULL, 10);
        tag->comm_size = (size_t)(gap - tag->comm);
    }
}

static bool open_channel(ha_reader *reader, ha_bound_call *call, int64_t kind, int64_t peer, int64_t pair_tag)
{
    if (!(call->channel = ha_fragment_channel(call->fragment, call->comm, kind, peer, pair_tag))) {
        reader->problem = "a process uses more communicators than the limit";
        return false;
    }
    ha_piece *piece = call->channel->piece;
    void *key = GSIZE_TO_POINTER(XXH3_64bits(&call->shape.op, offsetof(ha_op, count)));
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(call->channel->shape_indexes, key));
    if (!number) {
        number = ha_piece_add_shape(piece, &call->shape.op) + 1;
        g_hash_table_insert(call->channel->shape_indexes, key, GSIZE_TO_POINTER(number));
    }
    call->shape_index = (uint32_t)number - 1;
    call->shape = *HA_AT(ha_shape, piece->shapes, call->shape_index);
    return true;
}

static bool bind_item(ha_reader *reader, const ha_record *record, ha_bound_call *call)
{
    int64_t peer = ha_number_below(record->match, record->line, HA_F_PEER, HA_MAX_RANKS);
    bool receives = ha_number(record->match, record->line, HA_F_VALUE);
    call->role = HA_CALL_ITEM;
    ha_fragment *fragment = record->fragment;
    if (!fragment->batch && !fragment->channels->len) {
        fragment->batch = ha_fragment_comm(fragment, &reader->scratch, HA_EARLIER_BATCH, strlen(HA_EARLIER_BATCH));
        fragment->batch_items = INT64_MAX;
    }
    call->comm = fragment->batch;
    fragment->process.lost_lines += !call->comm; /* its batch's Entry */
    return call->comm && peer != HA_NONE && read_arguments(record, HA_OP_SEND, call) &&
           open_channel(reader, call, receives ? HA_RECEIVES : HA_SENDS, peer, HA_NONE);
}

/* Finds the communicator, and the peer of a Send or Recv. Returns false if the line names no communicator. */
static bool find_comm(ha_reader *reader, const ha_record *record, bool graph, ha_bound_call *call, int64_t *peer)
{
    const ha_match *match = record->match;
    ha_tag tag = ha_read_tag(HA_FIELD_TEXT(match, record->line, HA_F_TAG));
    *peer = ha_number_below(match, record->line, HA_F_PEER, HA_MAX_RANKS);
    bool named_apart = graph && ha_has(match, HA_F_COMM);
    bool named_in_tag =
        tag.kind != HA_NONE && (!graph || (field_has_suffix(record, HA_F_OP, "GraphMode") &&
                                           strncmp(record->line + match->fields[HA_F_TAG].start, "Hcom", 4) != 0));
    if (!named_apart && !named_in_tag)
        return false;
    if (named_apart)
        tag = (ha_tag){HA_NONE, HA_NONE, HA_NONE, HA_FIELD_TEXT(match, record->line, HA_F_COMM)};
    else if (tag.kind == HA_OP_TRANSFER && tag.from == HA_NONE && *peer != HA_NONE)
        take_ends_from_tail(&tag);
    if (!(call->comm = ha_fragment_comm(call->fragment, &reader->scratch, tag.comm, tag.comm_size))) {
        reader->problem = "a process uses more communicators than the limit";
        return false;
    }
    bool sends = call->kind == HA_OP_SEND;
    int64_t own = sends ? tag.from : tag.to;
    ha_fill(peer, sends ? tag.to : tag.from);
    ha_fill(&call->comm->rank, own >= 0 && own < HA_MAX_RANKS ? own : HA_NONE);
    ha_fill(&call->comm->rank, ha_number_below(match, record->line, HA_F_RANK, HA_MAX_RANKS));
    return true;
}

bool ha_bind_call(ha_reader *reader, const ha_record *record, ha_bound_call *call)
{
    const ha_match *match = record->match;
    const char *line = record->line;
    *call = (ha_bound_call){.fragment = record->fragment,
                            .thread = record->thread,
                            .stream = ha_number(match, line, HA_F_STREAM),
                            .count_field = HA_FIELD_COUNT,
                            .shape.op = HA_NO_OP};
    if (match->rule->kind == HA_EV_BATCH_ITEM)
        return bind_item(reader, record, call);

    int64_t kind = ha_op_kind_named(HA_FIELD_TEXT(match, line, HA_F_OP)), peer;
    bool entry = ha_has(match, HA_F_ENTRY);
    if (kind == HA_NONE || (!entry && !ha_has(match, HA_F_TOOK)))
        return false;
    bool whole = read_arguments(record, kind, call);
    if (entry && !whole)
        return false;
    call->kind = (uint8_t)kind;

    const char *name = line + match->fields[HA_F_OP].start;
    bool graph =
        name[2] == 'o' || memcmp(name, "HcclCommGraph", 13) == 0 || field_has_suffix(record, HA_F_OP, "GraphMode");
    if (field_has_suffix(record, HA_F_OP, "V2"))
        call->repeats_kind = 1U << kind;
    else if (entry && !graph && !field_has_suffix(record, HA_F_OP, "Inner"))
        call->fragment->plain_kinds |= 1U << kind;

    bool collective = ha_op_is_collective(kind);
    bool placed =
        find_comm(reader, record, graph, call, &peer) && (collective || kind == HA_OP_BATCH || peer != HA_NONE);
    if (!placed || kind == HA_OP_BATCH) {
        call->role = entry && placed ? HA_CALL_BATCH : HA_CALL_COUNTED;
        call->kind = entry ? call->kind : 0;
        return true;
    }
    call->role = entry ? HA_CALL_ENTRY : HA_CALL_EXIT;
    int64_t channel = collective           ? (graph ? HA_GRAPH_COLLECTIVES : HA_COLLECTIVES)
                      : kind == HA_OP_SEND ? HA_SENDS
                                           : HA_RECEIVES;
    return open_channel(reader, call, channel, collective ? HA_NONE : peer, ha_number(match, line, HA_F_PAIR_TAG));
}

/* An exit line with no Entry before it proves that the Entry was lost, and most exit lines repeat its fields. */
static void recover_entry(const ha_bound_call *call, int64_t count, int64_t line, int64_t ms)
{
    ha_open_channel *channel = call->channel;
    if (channel->piece->length == 0)
        return; /* the Entry is in the previous file */
    call->fragment->process.lost_lines++;
    if (call->shape.op.kind == HA_NONE)
        return;
    call->fragment->operator_counts[call->kind]++;
    ha_piece_append(channel->piece, &call->shape, call->shape_index, count, line, ms);
}

void ha_apply_unusual_call(const ha_bound_call *call, int64_t count, int64_t line, int64_t ms)
{
    ha_fragment *fragment = call->fragment;
    if (call->repeats_kind & fragment->plain_kinds)
        return;
    if (call->role == HA_CALL_EXIT) {
        if (call->channel->unfinished_calls > 0)
            call->channel->unfinished_calls--;
        else
            recover_entry(call, count, line, ms);
    } else if (call->role == HA_CALL_ITEM) {
        /* Items past the batch's number belong to a batch whose Entry was lost. */
        if (fragment->batch_items <= 0) {
            fragment->process.lost_lines++;
            return;
        }
        fragment->batch_items--;
        ha_piece_append(call->channel->piece, &call->shape, call->shape_index, count, line, ms);
    } else {
        fragment->operator_counts[call->kind]++;
        fragment->process.progress = MAX(fragment->process.progress, ms * HA_MILLISECOND);
        fragment->batch = call->role == HA_CALL_BATCH ? call->comm : fragment->batch;
        fragment->batch_items = call->role == HA_CALL_BATCH ? count : 0;
    }
}
