/* The parser's central property, shared by its property test and its fuzzer. */
#ifndef HA_SAME_PARSE_H
#define HA_SAME_PARSE_H

#include "parse.h"

/* Whether the tuned parser gives exactly the rows and sequences that PCRE2 alone gives. `operators` may be NULL;
 * else the number of operators found is added to it. */
bool ha_parses_the_same(const ha_rules *rules, const char *path, const char *text, size_t size, int64_t *operators);

#endif
