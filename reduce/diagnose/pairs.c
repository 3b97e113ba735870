/* Finds what the complaints of pairs of ranks have in common. */
#include "case.h"

void ha_add_pair(GArray *pairs, ha_rank *a, ha_rank *b)
{
    g_array_append_vals(pairs, &(ha_pair){{a, a == b ? NULL : b}}, 1);
}

static bool share_host(const ha_rank *a, const ha_rank *b)
{
    return a && b &&
           (a->log.server && b->log.server ? ha_same(a->log.server, b->log.server)
                                           : a->collected && a->host == b->host);
}

GPtrArray *ha_common_ends(const GArray *pairs)
{
    const ha_pair *first = HA_AT(ha_pair, pairs, 0);
    bool shares_rank[2] = {true, first->ends[1]}, shares_host[2] = {true, first->ends[1]};
    HA_EACH (ha_pair, pair, pairs) {
        for (int end = 0; end < 2; end++) {

            shares_rank[end] &= pair->ends[0] == first->ends[end] || pair->ends[1] == first->ends[end];
            shares_host[end] &=
                share_host(pair->ends[0], first->ends[end]) || share_host(pair->ends[1], first->ends[end]);
        }
    }
    GPtrArray *ends = g_ptr_array_new();
    HA_EACH (ha_pair, pair, pairs) {
        for (int end = 0; end < 2; end++) {
            ha_rank *rank = pair->ends[end];
            bool wanted = shares_rank[0] != shares_rank[1] ? rank == first->ends[shares_rank[1]]
                          : !shares_rank[0] && shares_host[0] != shares_host[1]
                              ? share_host(rank, first->ends[shares_host[1]])
                              : true;
            if (rank && wanted)
                g_ptr_array_add(ends, rank);
        }
    }
    return ends;
}
