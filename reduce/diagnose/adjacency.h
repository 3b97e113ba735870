/* A directed graph of numbered nodes. */
#ifndef HA_ADJACENCY_H
#define HA_ADJACENCY_H

#include "table.h"

typedef struct {
    int from, to;
} ha_edge;

/* Edges by their source: those of node n are targets[starts[n]..starts[n + 1]). */
typedef struct {
    int nodes, *starts, *targets;
} ha_adjacency;

/* From an array of ha_edge. Release it with ha_adjacency_clear. */
ha_adjacency ha_adjacency_of(const GArray *edges, int nodes, bool reversed);
void ha_adjacency_clear(ha_adjacency *adjacency);
/* Numbers the strongly connected components. The caller frees the result. */
int *ha_components(const ha_adjacency *graph);

#endif
