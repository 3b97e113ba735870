#include "adjacency.h"

ha_adjacency ha_adjacency_of(const GArray *edges, int nodes, bool reversed)
{
    ha_adjacency graph = {nodes, g_new0(int, (size_t)nodes + 2), g_new(int, edges->len + 1)};
    HA_EACH (ha_edge, edge, edges)
        graph.starts[(reversed ? edge->to : edge->from) + 2]++;
    for (int node = 2; node < nodes + 2; node++)
        graph.starts[node] += graph.starts[node - 1];
    HA_EACH (ha_edge, edge, edges)
        graph.targets[graph.starts[(reversed ? edge->to : edge->from) + 1]++] = reversed ? edge->from : edge->to;
    return graph;
}

void ha_adjacency_clear(ha_adjacency *adjacency)
{
    g_free(adjacency->starts);
    g_free(adjacency->targets);
}

/* Tarjan's algorithm, with its own stack, since a chain of waits can be as long as the job is wide. */
int *ha_components(const ha_adjacency *graph)
{
    size_t size = (size_t)graph->nodes + 1;
    int *component = g_new0(int, size), visits = 0, components = 0, depth = 0, pending = 0;
    g_autofree int *order = g_new0(int, size);
    g_autofree int *low = g_new0(int, size);
    g_autofree int *next_edge = g_memdup2(graph->starts, size * sizeof(int));
    g_autofree int *path = g_new(int, size);
    g_autofree int *unassigned = g_new0(int, size);
    for (int root = 0; root < graph->nodes; root++) {
        for (path[0] = root, depth = !order[root]; depth > 0;) {
            int node = path[depth - 1];
            if (!order[node]) {
                order[node] = low[node] = ++visits;
                unassigned[pending++] = node;
            }
            if (next_edge[node] < graph->starts[node + 1]) {
                int target = graph->targets[next_edge[node]++];
                if (!order[target])
                    path[depth++] = target;
                else if (!component[target])
                    low[node] = MIN(low[node], order[target]);
                continue;
            }
            if (low[node] == order[node])
                for (components++; !component[node];)
                    component[unassigned[--pending]] = components;
            if (--depth > 0)
                low[path[depth - 1]] = MIN(low[path[depth - 1]], low[node]);
        }
    }
    return component;
}
