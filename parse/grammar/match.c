#include "match.h"

enum { MATCH_STEPS = 1000000 };

struct ha_matcher {
    const ha_rules *rules;

    pcre2_match_data *data;
    pcre2_match_context *context;
    GArray *matches;
    bool *candidates;
};

ha_matcher *ha_matcher_new(const ha_rules *rules)
{
    ha_matcher *matcher = g_new0(ha_matcher, 1);
    matcher->rules = rules;

    matcher->data = pcre2_match_data_create(HA_MAX_GROUPS, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(matcher->context, MATCH_STEPS);
    matcher->matches = g_array_new(FALSE, FALSE, sizeof(ha_match));
    matcher->candidates = g_new(bool, rules->builtin.count);
    return matcher;
}

void ha_matcher_free(ha_matcher *matcher)
{

    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    g_array_unref(matcher->matches);
    g_free(matcher->candidates);
    g_free(matcher);
}

int ha_match_pattern(ha_matcher *matcher, const ha_pattern *pattern, const char *line, size_t from, size_t to,
                     ha_match *match)
{
    int groups = pcre2_match(pattern->code, (PCRE2_SPTR)line, to, from, 0, matcher->data, matcher->context);
    if (groups < 0)
        return groups;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher->data);
    for (int group = 1; group < groups; group++) {
        int8_t field = pattern->field_of_group[group];
        if (field < 0 || bounds[2 * group] == PCRE2_UNSET)
            continue;
        match->present |= UINT64_C(1) << field;
        match->fields[field] =
            (ha_span){(uint16_t)bounds[2 * group], (uint16_t)(bounds[2 * group + 1] - bounds[2 * group])};
    }
    return (int)bounds[1];
}

static bool field_is(const ha_match *match, const char *line, ha_field field, const char *text)
{
    return match->fields[field].size == strlen(text) &&
           memcmp(line + match->fields[field].start, text, strlen(text)) == 0;
}

/* Finds the next header. One without a time is believed only as the first of its line. */
static bool find_record(ha_matcher *matcher, const char *line, size_t from, size_t size, ha_match *record)
{
    for (size_t at = from;;) {
        *record = (ha_match){.opens_record = true};
        int end = ha_match_pattern(matcher, matcher->rules->header, line, at, size, record);
        if (end < 0)
            return false;
        at = (size_t)end;
        if (from > 0 && !ha_has(record, HA_F_TIME))
            continue;
        record->record.start = (uint16_t)pcre2_get_ovector_pointer(matcher->data)[0];
        record->message = (uint16_t)end;
        record->kind = !ha_has(record, HA_F_LEVEL)                   ? HA_RECORD_CONSOLE_ERROR
                       : field_is(record, line, HA_F_LEVEL, "ERROR") ? HA_RECORD_ERROR
                                                                     : HA_RECORD_PLAIN;
        return true;
    }
}

static ha_scope narrowest_scope(const ha_match *record, const char *line)
{
    if (record->kind != HA_RECORD_PLAIN)
        return HA_IN_ERRORS;
    bool hccl = field_is(record, line, HA_F_MODULE, "HCCL") || field_is(record, line, HA_F_MODULE, "HCCP");
    return hccl ? HA_IN_HCCL : HA_IN_ANY;
}

static bool holds_needle(const ha_rule *rule, const char *text, size_t size)
{
    for (const char *needle = rule->needles, *end; *needle; needle = end + (*end != '\0'))
        if (memmem(text, size, needle, (size_t)((end = strchrnul(needle, '\n')) - needle)))
            return true;
    return false;
}

static void match_record(ha_matcher *matcher, const char *line, ha_match *record, size_t end, bool use_index)
{
    const ha_rule_set *set = &matcher->rules->builtin;
    record->record.size = (uint16_t)(end - record->record.start);
    ha_scope narrowest = narrowest_scope(record, line);
    if (use_index)
        ha_needles_owners(set->needles, line + record->message, line + end, matcher->candidates);
    for (size_t i = 0; i < set->count; i++) {
        const ha_rule *rule = &set->rules[i];
        if (rule->scope < narrowest ||
            !(use_index ? matcher->candidates[i] : holds_needle(rule, line + record->message, end - record->message)))
            continue;
        ha_match match = *record;
        if (ha_match_pattern(matcher, ha_pattern_of(set, i), line, record->message, end, &match) < 0)
            continue;
        match.rule = rule;
        g_array_append_val(matcher->matches, match);
        record->opens_record = false;
        if (rule->kind == HA_EV_OPERATOR || rule->kind == HA_EV_BATCH_ITEM || rule->kind == HA_EV_IGNORED)
            break;
    }
    if (record->opens_record)
        g_array_append_val(matcher->matches, *record);
}

ha_matches ha_match_line(ha_matcher *matcher, const char *line, size_t size, bool use_index)
{
    g_array_set_size(matcher->matches, 0);
    ha_match record, next;
    if (!find_record(matcher, line, 0, size, &record)) {
        record = (ha_match){.opens_record = true};
    } else {
        for (; find_record(matcher, line, record.message, size, &next); record = next)
            match_record(matcher, line, &record, next.record.start, use_index);
    }
    match_record(matcher, line, &record, size, use_index);
    return (ha_matches){HA_AT(ha_match, matcher->matches, 0), matcher->matches->len};
}
