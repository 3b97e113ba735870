/* HCCL operators, and which of their arguments all members must agree on. */
#ifndef HA_OPERATOR_H
#define HA_OPERATOR_H

#include "table.h"

enum { HA_AGREE_COUNT = 1, HA_AGREE_TYPE = 2, HA_AGREE_REDUCE = 4, HA_AGREE_ROOT = 8, HA_AGREE_RECV_TYPE = 16 };

/* In the order of HCCL's cmdType, as far as it goes. */
typedef enum {
    HA_OP_BROADCAST = 1,
    HA_OP_ALL_REDUCE,
    HA_OP_REDUCE,
    HA_OP_SEND,
    HA_OP_RECV,
    HA_OP_ALL_GATHER,
    HA_OP_REDUCE_SCATTER,
    HA_OP_ALL_TO_ALL_V,
    HA_OP_ALL_TO_ALL_VC,
    HA_OP_ALL_TO_ALL,
    HA_OP_GATHER,
    HA_OP_SCATTER,
    HA_OP_BATCH,
    HA_OP_BATCH_PUT,
    HA_OP_BATCH_GET,
    HA_OP_ALL_GATHER_V,
    HA_OP_REDUCE_SCATTER_V,
    HA_OP_BARRIER,
    HA_OP_GATHER_ALL_TO_ALL_V,
    HA_OP_TRANSFER, /* a Send or a Recv, as both ends see it */
    HA_OP_KINDS
} ha_op_kind;

/* One call's agreed arguments. The others are HA_NONE. */
typedef struct {
    int64_t kind, type, recv_type, reduce, root;
    int64_t recv_excess; /* AlltoAll: see ha_recv_excess */
    int64_t count;       /* AlltoAllVC: the hash of the count matrix */
} ha_op;

#define HA_NO_OP ((ha_op){HA_NONE, HA_NONE, HA_NONE, HA_NONE, HA_NONE, HA_NONE, HA_NONE})

/* recvCount less sendCount, so that only one count varies with the shapes; doubled, so that it is never HA_NONE. */
static inline int64_t ha_recv_excess(int64_t count, int64_t recv_count)
{
    return (int64_t)(2 * ((uint64_t)recv_count - (uint64_t)count));
}

const char *ha_op_name(int64_t kind);
int ha_op_agreed(int64_t kind);

static inline bool ha_op_is_collective(int64_t kind)
{
    return kind != HA_OP_SEND && kind != HA_OP_RECV && kind != HA_OP_TRANSFER &&
           (kind < HA_OP_BATCH || kind > HA_OP_BATCH_GET);
}

/* By any of its spellings, in any case. HA_NONE if it is no operator. */
int64_t ha_op_kind_named(const char *name, size_t size);

/* These take a name or HCCL's number. Names that are new to us still compare correctly. */
int64_t ha_data_type_named(const char *name, size_t size);
int64_t ha_reduce_op_named(const char *name, size_t size);

/* NULL if the number has no name. */
const char *ha_data_type_name(int64_t type);
const char *ha_reduce_op_name(int64_t reduce);

/* What an operator tag such as "worldCommSendRecv_0_1_group_name_3" says. `comm` points into the tag. */
typedef struct {
    int64_t kind, from, to;
    const char *comm;
    size_t comm_size;
} ha_tag;

ha_tag ha_read_tag(const char *tag, size_t size);

/* "AllReduce count=4096 float32 max", owned by the store. */
const char *ha_op_text(ha_store *store, const ha_op *op);

#endif
