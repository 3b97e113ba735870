/* Each rule matches its sample, and keeps the promises that the fast paths rely on. */
#include "unit.h"

#include "grammar/match.h"
#include "scan.h"

static bool fires(ha_matcher *matcher, const ha_rule *rule, const char *sample, bool use_index)
{
    const char *source = rule->scope == HA_IN_ERRORS ? "[ERROR] RUNTIME"
                         : rule->scope == HA_IN_HCCL ? "[INFO] HCCL"
                                                     : "[INFO] GE";
    g_autofree char *line = g_strdup_printf("%s(41,python3):2025-11-04-05:47:01.305.623 [a.cc:1] [43]%s%*s", source,
                                            sample, HA_PADDING, "");
    ha_matches matches = ha_match_line(matcher, line, strlen(line) - HA_PADDING, use_index);
    for (size_t i = 0; i < matches.count; i++)
        if (matches.items[i].rule == rule)
            return true;
    return false;
}

TEST(every_rule_matches_its_sample_whatever_the_digits)
{
    g_autoptr(ha_rules) rules = ha_rules_new(NULL, NULL);
    ha_matcher *matcher = ha_matcher_new(rules);
    for (size_t i = 0; i < ha_builtin_rule_count; i++) {
        const ha_rule *rule = &ha_builtin_rules[i];
        assert_non_null(ha_pattern_of(&rules->builtin, i));
        assert_true(ha_pattern_of(&rules->builtin, i)->groups < HA_MAX_GROUPS);
        g_autofree char *sevens = g_strdelimit(g_strdup(rule->sample), "123456890", '7');
        if (!fires(matcher, rule, rule->sample, true) || !fires(matcher, rule, rule->sample, false) ||
            !fires(matcher, rule, sevens, true))
            fail_msg("no match: %s", rule->sample);
    }
    ha_matcher_free(matcher);
}

TEST(needles_are_long_and_have_no_digits)
{
    for (size_t i = 0; i < ha_builtin_rule_count; i++) {
        g_auto(GStrv) needles = g_strsplit(ha_builtin_rules[i].needles, "\n", -1);
        for (char **needle = needles; *needle; needle++)
            if (strlen(*needle) < 10 || strpbrk(*needle, "0123456789"))
                fail_msg("unfit needle: %s", *needle);
    }
}

TEST(needles_are_found_at_every_offset_and_never_past_the_end)
{
    const char *const lists[] = {"link is down\nport flapped", "Out of memory"};
    ha_needles *needles = ha_needles_new(lists, 2, true);
    for (int offset = 0; offset < 40; offset++) {
        g_autofree char *text = g_strdup_printf("%*sOUT OF MEMORY%*s", offset, "", HA_NEEDLE_OVERREAD, "");
        const char *end = text + strlen(text) - HA_NEEDLE_OVERREAD;
        bool found[2];
        ha_needles_owners(needles, text, end, found);
        assert_true(!found[0] && found[1]);
        assert_null(ha_needles_find(needles, text, end - 1));
        assert_null(ha_needles_find(needles, text + offset + 1, end));
    }
    ha_needles_free(needles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_matches_its_sample_whatever_the_digits),
        cmocka_unit_test(needles_are_long_and_have_no_digits),
        cmocka_unit_test(needles_are_found_at_every_offset_and_never_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
