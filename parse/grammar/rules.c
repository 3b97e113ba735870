#include "rules.h"

#include "failure.h"
#include "limits_of_input.h"

static const char *const field_names[] = {HA_FIELDS(HA_AS_NAME)};

static void map_groups(ha_pattern *pattern)
{
    uint32_t names, entry_size;
    PCRE2_SPTR entry;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &names);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &entry);
    memset(pattern->field_of_group, -1, sizeof pattern->field_of_group);
    for (; names; names--, entry += entry_size) {
        int group = entry[0] << 8 | entry[1];
        for (int field = 0; field < HA_FIELD_COUNT && group < HA_MAX_GROUPS; field++)
            if (strcmp(field_names[field], (const char *)entry + 2) == 0)
                pattern->field_of_group[group] = (int8_t)field;
    }
}

ha_pattern *ha_pattern_new(const char *text, uint32_t options, GError **error)
{
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options | PCRE2_DUPNAMES, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(problem, message, sizeof message);
        ha_fail(error, "bad pattern at its character %zu: %s", offset + 1, message);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    ha_pattern *pattern = g_new0(ha_pattern, 1);
    pattern->code = code;
    map_groups(pattern);
    return pattern;
}

static void free_pattern(ha_pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    g_free(pattern);
}

const ha_pattern *ha_pattern_of(const ha_rule_set *set, size_t rule)
{
    if (g_once_init_enter(&set->patterns[rule]))
        g_once_init_leave(&set->patterns[rule], ha_pattern_new(set->rules[rule].pattern, set->options, NULL));
    return set->patterns[rule];
}

static ha_needles *index_needles(const ha_rule_set *set, ha_scope narrowest, bool any_case)
{
    g_autofree const char **lists = g_new(const char *, set->count);
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->rules[i].scope >= narrowest)
            lists[count++] = set->rules[i].needles;
    return ha_needles_new(lists, count, any_case);
}

static void clear_set(ha_rule_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free_pattern(set->patterns[i]);
    g_free(set->patterns);
    ha_needles_free(set->needles);
}

ha_rules *ha_rules_new(const char *site_file, GError **error)
{
    g_autoptr(ha_rules) rules = g_new0(ha_rules, 1);
    rules->builtin = (ha_rule_set){ha_builtin_rules, ha_builtin_rule_count, g_new0(ha_pattern *, ha_builtin_rule_count),
                                   NULL, PCRE2_DOTALL};
    rules->site = (ha_rule_set){.patterns = g_new0(ha_pattern *, HA_MAX_SITE_RULES),
                                .options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF};
    rules->site_rules = HA_ARRAY(ha_rule);
    rules->site_text = g_string_chunk_new(1024);
    rules->header = ha_pattern_new(ha_header_pattern, 0, NULL);
    rules->prefix = ha_pattern_new(ha_prefix_pattern, 0, NULL);
    if (site_file && !ha_read_site_rules(rules, site_file, error))
        return NULL;
    rules->builtin.needles = index_needles(&rules->builtin, HA_IN_ERRORS, false);
    rules->outside_errors = index_needles(&rules->builtin, HA_IN_HCCL, false);
    if (rules->site.count)
        rules->site.needles = index_needles(&rules->site, HA_IN_ERRORS, true);
    return g_steal_pointer(&rules);
}

void ha_rules_free(ha_rules *rules)
{
    if (!rules)
        return;
    clear_set(&rules->builtin);
    clear_set(&rules->site);
    ha_needles_free(rules->outside_errors);
    free_pattern(rules->header);
    free_pattern(rules->prefix);
    g_array_unref(rules->site_rules);
    g_string_chunk_free(rules->site_text);
    g_free(rules);
}

uint64_t ha_rules_digest(const ha_rules *rules)
{
    return rules->digest;
}
