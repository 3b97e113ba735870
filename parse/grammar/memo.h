/* Remembers the matches of lines that differ only in digits and pointers. One memo serves one thread. */
#ifndef HA_MEMO_H
#define HA_MEMO_H

#include "match.h"
#include "scan.h"

typedef struct ha_memo ha_memo;

/* The matcher must outlive it. */
ha_memo *ha_memo_new(ha_matcher *matcher, const ha_kernels *kernels);
void ha_memo_free(ha_memo *memo);

/* What ha_match_line gives, on the same terms. */
ha_matches ha_memo_match(ha_memo *memo, const char *line, size_t size);

#endif
