/* Reads the lines of one text file after another into fragments. One reader serves one thread. */
#ifndef HA_READER_H
#define HA_READER_H

#include "clock.h"
#include "fragment.h"
#include "grammar/memo.h"
#include "input/names.h"
#include "input/stream.h"
#include "minute.h"
#include "scan.h"

/* The error record that lines without a header continue. */
typedef struct {
    ha_fragment *fragment;
    int64_t time, thread, line;
} ha_open_error;

enum { HA_PROCESS_BITS = 10 };

typedef struct ha_reader {
    struct ha_template *last_template;
    uint64_t binding;

    int64_t line; /* lines finished so far in this file */
    ha_minute minute;
    bool is_plog;
    bool amid_chatter; /* some came before the last operator line */
    bool after_event;  /* the last line was one, so the next is more likely one than an operator or chatter */

    const ha_rules *rules;
    const ha_parse_options *options;
    const ha_kernels *kernels;
    ha_matcher *matcher;
    ha_memo *memo;
    GHashTable *templates;
    char *buffer;
    bool *site_matches;

    ha_summary *summary;  /* the thread's own */
    ha_store scratch;     /* text that lives until the fragments are stitched */
    GPtrArray *fragments; /* of the current unit; owned */

    const char *file;
    ha_log_name name;
    guint first_fragment;
    const char *problem;      /* why part of this file is not used */
    ha_fragment *current;     /* of a plog */
    ha_open_error open_error; /* of a plog */
    struct ha_console *console;

    struct ha_template *last_by_process[1 << HA_PROCESS_BITS], **last_of_process; /* on a console */
} ha_reader;

ha_reader *ha_reader_new(const ha_parse_options *options);
/* Returns the summary, which the caller then owns. */
ha_summary *ha_reader_finish(ha_reader *reader);

/* Appends the file's fragments to the reader's. `path` is what reports will call it. */
void ha_read_lines(ha_reader *reader, const char *path, ha_stream *text);

/* Starts a fragment of the current file. */
ha_fragment *ha_reader_add_fragment(ha_reader *reader, const char *group, int64_t pid);

/* What a record's handlers need to know. */
typedef struct {
    ha_fragment *fragment;
    const ha_match *match;
    const char *line;
    int64_t time, thread;
} ha_record;

#endif
