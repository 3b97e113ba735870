/* The command line. */
#ifndef HA_OPTIONS_H
#define HA_OPTIONS_H

#include "reduce.h"

typedef enum { HA_SCAN, HA_SHOW, HA_DIFF, HA_BATCH, HA_HISTORY, HA_PRINT_TEXT } ha_command;

/* Owns its strings. */
typedef struct {
    ha_command command;
    char *text; /* for HA_PRINT_TEXT: the help or version */
    char **inputs;
    char *output, *html, *rules, *store, *hosts, *comm, *node, *since, *until, *ranks;
    gboolean json, csv, counts, by_node, stats, exclude_list;
    int threads;
    gint64 rank, position, context;
    ha_question question;
} ha_options;

/* Clear the options even after a failure. */
bool ha_read_options(int argc, char **argv, ha_options *options, GError **error);
void ha_options_clear(ha_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ha_options, ha_options_clear)

#endif
