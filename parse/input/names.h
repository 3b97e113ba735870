/* What a path says about its file. Members of an archive are written ARCHIVE!MEMBER. */
#ifndef HA_NAMES_H
#define HA_NAMES_H

#include "table.h"

typedef struct {
    int64_t pid;      /* HA_NONE unless it is a plog or device log */
    const char *root; /* the folder above run/ and debug/ */
    const char *node; /* the folder, archive or console file that holds the host's logs */
    bool secondary;   /* a debug or device log */
} ha_log_name;

/* New strings go into `text`. */
ha_log_name ha_read_log_name(const char *path, GStringChunk *text);

/* The pid in the name of a plog or device log, else HA_NONE. `root_size` is set to the length of its log root. */
int64_t ha_pid_in_name(const char *path, size_t *root_size);

/* The job's rank in a console log called rank-N or rank_N, else HA_NONE. */
int64_t ha_rank_in_name(const char *path);

/* Checkpoints, data, source code and the like, which are not worth opening. */
bool ha_is_never_a_log(const char *path);

/* Whether the file is read even if it starts like binary data, as after a crash. */
bool ha_is_named_as_log(const char *path);

bool ha_is_compressed_name(const char *path);
bool ha_is_tar_name(const char *path);

#endif
