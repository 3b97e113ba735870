/* What one file holds of one life of one process. Files are read in any order; stitch.c joins their fragments. */
#ifndef HA_FRAGMENT_H
#define HA_FRAGMENT_H

#include "summary.h"

/* Stands for the communicator of items at the head of a file, whose batch began in the file before. */
#define HA_EARLIER_BATCH "\n"

/* A communicator name as this fragment uses it. */
typedef struct {
    const char *name;
    int64_t rank;
    int64_t generation; /* grows when the name is initialised again */
    bool has_operators;
} ha_named_comm;

typedef struct {
    ha_piece *piece; /* owned until stitched */
    int64_t unfinished_calls, thread, stream, stream_switches;
    ha_named_comm *comm;
    int64_t kind, peer, pair_tag;
    GHashTable *shape_indexes; /* by the shape's hash, plus one */
} ha_open_channel;

typedef struct {
    const char *name;
    int64_t count;
} ha_tally;

/* Its strings belong to the reader's scratch store. */
typedef struct {
    ha_log_process process;
    const char *file;
    const char *group; /* fragments of one process have the same group and pid */
    int64_t file_bytes;
    bool secondary; /* from a debug or device log */
    bool fresh;     /* it begins a life */
    bool has_init;
    uint64_t identity_read; /* a bit for each field that has nothing more to say of `process` */
    unsigned start_marks;   /* a bit for each kind of start-up line in it */

    int64_t operator_counts[HA_OP_KINDS], event_counts[HA_EV_KINDS], beat_counts[HA_BEAT_KINDS];
    GArray *tallies; /* of ha_tally: errors by module, and site events */
    GArray *events;  /* of ha_event */
    int64_t kept_events[HA_EV_KINDS];
    int64_t last_error, open_wait; /* the latter indexes `events` */

    GHashTable *comms;   /* of ha_named_comm, by name; NULL until needed */
    GHashTable *by_key;  /* the channels that still take operators */
    GPtrArray *channels; /* of ha_open_channel */
    const char *widest;  /* the name of the largest communicator it initialised */
    int64_t widest_size;
    int64_t init_rank;    /* in the last init that it entered or failed */
    ha_named_comm *batch; /* whose items come next */
    int64_t batch_items;
    uint32_t plain_kinds; /* operators whose V2 lines only repeat a plain one */
} ha_fragment;

ha_fragment *ha_fragment_new(guint expected_events);
void ha_fragment_free(ha_fragment *fragment);

/* NULL past HA_MAX_COMMS. */
ha_named_comm *ha_fragment_comm(ha_fragment *fragment, ha_store *scratch, const char *name, size_t size);
ha_open_channel *ha_fragment_channel(ha_fragment *fragment, ha_named_comm *comm, int64_t kind, int64_t peer,
                                     int64_t pair_tag);

/* Counts one occurrence of `prefix` followed by `name`. */
void ha_fragment_tally(ha_fragment *fragment, ha_store *scratch, const char *prefix, const char *name, size_t size);

static inline void ha_fragment_saw(ha_fragment *fragment, int64_t time)
{
    ha_fill(&fragment->process.first_time, time);
    fragment->process.last_time = MAX(fragment->process.last_time, time);
}

/* Call when the file has ended. */
void ha_fragment_close(ha_fragment *fragment);

/* Makes every cell unknown. */
void ha_blank_event(ha_event *event);

#endif
