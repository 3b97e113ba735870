/* Any bytes, as a plog and as a console log: no crash, and the tuned parser agrees with PCRE2 alone. */
#include "../unit/same_parse.h"

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    static ha_rules *rules;
    rules = rules ? rules : ha_rules_new(NULL, NULL);
    if (!ha_parses_the_same(rules, "plog-1_1.log", bytes, size, NULL) ||
        !ha_parses_the_same(rules, "train.out", bytes, size, NULL))
        abort();
    return 0;
}
