/* Saves log files in one of the forms in which people keep them. Hosts are written one after another. */
#ifndef SIM_STORE_H
#define SIM_STORE_H

#include "job.h"

typedef struct sim_store sim_store;

/* Creates `out_dir`, which must be empty if it exists. The caller ends the store with store_close. */
sim_store *store_open(const char *out_dir, int form, GError **error);

void store_begin_host(sim_store *store, int host);
void store_end_host(sim_store *store);

/* Paths are relative to the current host's log root. Everything passed in is copied. */
bool store_holds(const sim_store *store, const char *path);
void store_add_file(sim_store *store, const char *path, const char *data, size_t size);

/* Adds whole lines to the current host's console log, which is saved in order of time. */
void store_add_console(sim_store *store, sim_time time, const char *lines);

/* Frees the store, and reports the first write that failed, if any did. */
bool store_close(sim_store *store, GError **error);

/* The folder, archive or console file that holds a host's logs, relative to OUT_DIR. The caller frees it. */
char *store_node_name(int form, int host);

#endif
