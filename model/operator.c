#include "operator.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { DATA = HA_AGREE_COUNT | HA_AGREE_TYPE, NO_REDUCTION = 255, FIRST_UNLISTED = 1000, MAX_DIGITS = 9 };

static const struct {
    const char *name, *alias;
    int agreed;
} kinds[HA_OP_KINDS] = {
    [HA_OP_BROADCAST] = {"Broadcast", NULL, DATA | HA_AGREE_ROOT},
    [HA_OP_ALL_REDUCE] = {"AllReduce", NULL, DATA | HA_AGREE_REDUCE},
    [HA_OP_REDUCE] = {"Reduce", NULL, DATA | HA_AGREE_REDUCE | HA_AGREE_ROOT},
    [HA_OP_SEND] = {"Send", NULL, DATA},
    [HA_OP_RECV] = {"Recv", "Receive", DATA},
    [HA_OP_ALL_GATHER] = {"AllGather", NULL, DATA},
    [HA_OP_REDUCE_SCATTER] = {"ReduceScatter", NULL, DATA | HA_AGREE_REDUCE},
    [HA_OP_ALL_TO_ALL_V] = {"AlltoAllV", NULL, HA_AGREE_TYPE | HA_AGREE_RECV_TYPE},
    [HA_OP_ALL_TO_ALL_VC] = {"AlltoAllVC", NULL, HA_AGREE_TYPE | HA_AGREE_RECV_TYPE},
    [HA_OP_ALL_TO_ALL] = {"AlltoAll", NULL, DATA | HA_AGREE_RECV_TYPE},
    [HA_OP_GATHER] = {"Gather", NULL, 0},
    [HA_OP_SCATTER] = {"Scatter", NULL, DATA | HA_AGREE_ROOT},
    [HA_OP_BATCH] = {"BatchSendRecv", "BatchSendRecvGroup", 0},
    [HA_OP_BATCH_PUT] = {"BatchPut", NULL, 0},
    [HA_OP_BATCH_GET] = {"BatchGet", NULL, 0},
    [HA_OP_ALL_GATHER_V] = {"AllGatherV", NULL, HA_AGREE_TYPE},
    [HA_OP_REDUCE_SCATTER_V] = {"ReduceScatterV", NULL, HA_AGREE_TYPE | HA_AGREE_REDUCE},
    [HA_OP_BARRIER] = {"Barrier", NULL, 0},
    [HA_OP_GATHER_ALL_TO_ALL_V] = {"GatherAlltoAllV", NULL, 0},
    [HA_OP_TRANSFER] = {"Send/Recv", "SendRecv", DATA},
};

static const char *const data_types[] = {"int8",   "int16", "int32",  "float16", "float32", "int64",
                                         "uint64", "uint8", "uint16", "uint32",  "float64", "bfloat16",
                                         "int128", NULL,    "hif8",   "fp8e4m3", "fp8e5m2", "fp8e8m0"};
static const char *const reduce_ops[] = {"sum", "prod", "max", "min"};

static bool is_word(const char *word, const char *text, size_t size)
{
    size_t same = 0;
    while (word && same < size && word[same] && !((word[same] ^ text[same]) & ~0x20))
        same++;
    return word && same == size && !word[same];
}

static bool skip_prefix(const char **text, const char *end, const char *prefix)
{
    size_t size = strlen(prefix);
    if ((size_t)(end - *text) < size || memcmp(*text, prefix, size) != 0)
        return false;
    *text += size;
    return true;
}

static int64_t take_number(const char **text, const char *end)
{
    int64_t number = HA_NONE;
    for (int digits = 0; digits < MAX_DIGITS && *text < end && g_ascii_isdigit(**text); digits++)
        number = MAX(number, 0) * 10 + *(*text)++ - '0';
    return number;
}

const char *ha_op_name(int64_t kind)
{
    return kind > 0 && kind < HA_OP_KINDS ? kinds[kind].name : "an unnamed operator";
}

int ha_op_agreed(int64_t kind)
{
    return kind > 0 && kind < HA_OP_KINDS ? kinds[kind].agreed : 0;
}

int64_t ha_op_kind_named(const char *name, size_t size)
{
    const char *end = name + size;
    if (!skip_prefix(&name, end, "Hcom") && !skip_prefix(&name, end, "Hccl"))
        skip_prefix(&name, end, "OpType::");
    skip_prefix(&name, end, "CommGraph");
    size = (size_t)(end - name);
    static const char *const endings[] = {"Inner", "V2", "GraphMode"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (size > ending && memcmp(name + size - ending, endings[i], ending) == 0)
            size -= ending;
    }
    for (int kind = 1; kind < HA_OP_KINDS; kind++)
        if (is_word(kinds[kind].name, name, size) || is_word(kinds[kind].alias, name, size))
            return kind;
    return HA_NONE;
}

static int64_t number_named(const char *const *names, size_t count, const char *name, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (is_word(names[i], name, size))
            return (int64_t)i;
    if (size == 0 || is_word("reserved", name, size))
        return NO_REDUCTION;
    const char *digits = name;
    skip_prefix(&digits, name + size, "HcclDataType(");
    int64_t number = take_number(&digits, name + size);
    return number != HA_NONE ? number : FIRST_UNLISTED + (int64_t)(XXH3_64bits(name, size) >> 40);
}

int64_t ha_data_type_named(const char *name, size_t size)
{
    return number_named(data_types, G_N_ELEMENTS(data_types), name, size);
}

int64_t ha_reduce_op_named(const char *name, size_t size)
{
    return number_named(reduce_ops, G_N_ELEMENTS(reduce_ops), name, size);
}

const char *ha_data_type_name(int64_t type)
{
    return type >= 0 && type < (int64_t)G_N_ELEMENTS(data_types) ? data_types[type] : NULL;
}

const char *ha_reduce_op_name(int64_t reduce)
{
    if (reduce == NO_REDUCTION)
        return "none";
    return reduce >= 0 && reduce < (int64_t)G_N_ELEMENTS(reduce_ops) ? reduce_ops[reduce] : NULL;
}

ha_tag ha_read_tag(const char *tag, size_t size)
{
    const char *at = tag, *end = tag + size;
    ha_tag out = {HA_NONE, HA_NONE, HA_NONE, tag, size};
    bool names_ends = skip_prefix(&at, end, "worldComm");
    if (!skip_prefix(&at, end, "world"))
        skip_prefix(&at, end, "HCCL_");
    const char *gap = memchr(at, '_', (size_t)(end - at));
    if (!gap || (out.kind = ha_op_kind_named(at, (size_t)(gap - at))) == HA_NONE)
        return out;
    at = gap + 1;
    if (names_ends) {
        out.from = take_number(&at, end);
        skip_prefix(&at, end, "_");
        out.to = take_number(&at, end);
        skip_prefix(&at, end, "_");
    }
    out.comm = at;
    out.comm_size = (size_t)(end - at);
    return out;
}

static void append_named(GString *out, const char *label, const char *name, int64_t number)
{
    if (name)
        g_string_append_printf(out, " %s", name);
    else if (number != HA_NONE)
        g_string_append_printf(out, " %s=%" PRIu64, label, (uint64_t)number);
}

const char *ha_op_text(ha_store *store, const ha_op *op)
{
    g_autoptr(GString) out = g_string_new(ha_op_name(op->kind));
    append_named(out, op->kind == HA_OP_ALL_TO_ALL_VC ? "matrixHash" : "count", NULL, op->count);
    if (op->kind == HA_OP_ALL_TO_ALL && op->recv_excess && op->recv_excess != HA_NONE)
        append_named(out, "recvCount", NULL, (int64_t)((uint64_t)op->count + (uint64_t)(op->recv_excess / 2)));
    append_named(out, "dataType", ha_data_type_name(op->type), op->type);
    if (op->recv_type != op->type)
        append_named(out, "recvType", ha_data_type_name(op->recv_type), op->recv_type);
    append_named(out, "op", ha_reduce_op_name(op->reduce), op->reduce);
    append_named(out, "root", NULL, op->root);
    return ha_keep(store, out->str);
}
