#include "records.h"

#include "console.h"
#include "events.h"
#include "template.h"

enum { CONSOLE_CONTINUATION = 400 }; /* lines after an error in which others' output may interleave with it */

/* One line on its way through the handlers. */
typedef struct {
    ha_reader *reader;
    const char *text;
    size_t size;
    ha_speaker *speaker; /* on a console */
    ha_open_error *open_error;
    bool errors_ignored; /* by a site rule */
    ha_record last;      /* the latest record, to which site events go */
} line_state;

static int64_t time_of(ha_reader *reader, const ha_match *match, const char *line)
{
    return ha_has(match, HA_F_TIME) ? ha_minute_time(&reader->minute, HA_FIELD_TEXT(match, line, HA_F_TIME)) : HA_NONE;
}

static void apply_match(line_state *state, const ha_record *record, bool alone)
{
    ha_reader *reader = state->reader;
    ha_event_kind kind = record->match->rule->kind;
    ha_learn_identity(reader, record);
    if (kind != HA_EV_OPERATOR && kind != HA_EV_BATCH_ITEM) {
        ha_apply_event(reader, record);
        return;
    }
    ha_bound_call call;
    if (record->match->kind != HA_RECORD_PLAIN || !ha_bind_call(reader, record, &call))
        return;
    ha_apply_call(&call, call.count, reader->line + 1, record->time / HA_MILLISECOND);
    if (alone && !reader->options->patterns_only)
        ha_learn_template(reader, record->match, record->line, &call);
}

/* Finds the fragment of a record that has a header. Returns false if the record is to be passed over. */
static bool place_record(line_state *state, ha_record *record)
{
    ha_reader *reader = state->reader;
    const ha_match *match = record->match;
    ha_fragment **slot = &reader->current;
    record->time = time_of(reader, match, record->line);
    record->thread = ha_number(match, record->line, HA_F_THREAD);
    if (reader->is_plog) {
        bool too_late = match->rule && match->rule->scope == HA_IN_OPENING && reader->line >= HA_OPENING_LINES;
        if (match->kind == HA_RECORD_CONSOLE_ERROR || too_late || record->time == HA_NONE)
            return false;
    } else {
        int64_t *clock = ha_console_clock(reader->console);
        if (ha_has(match, HA_F_TIME) && record->time == HA_NONE)
            return false;
        if (match->kind != HA_RECORD_PLAIN)
            record->time = *clock = record->time == HA_NONE ? MAX(*clock, 0) : record->time;
        if (!(slot = ha_console_fragment(reader->console, state->speaker, match, record->line)))
            return false;
    }
    record->fragment = *slot;
    if (ha_begins_new_life(record)) {
        ha_fragment *next = ha_reader_add_fragment(reader, record->fragment->group, record->fragment->process.pid);
        if (!next)
            return false;
        ha_unbind_templates(reader);
        next->fresh = match->kind == HA_RECORD_PLAIN;
        record->fragment = *slot = next;
    }
    return true;
}

static void read_record(line_state *state, const ha_match *match, bool alone)
{
    ha_reader *reader = state->reader;
    ha_record record = state->last;
    record.match = match;
    bool is_error = match->kind != HA_RECORD_PLAIN;
    if (match->opens_record) {
        state->last.fragment = NULL;
        if (reader->is_plog && match->kind != HA_RECORD_CONSOLE_ERROR)
            state->open_error->fragment = NULL;
        if (!place_record(state, &record))
            return;
        state->last = record;
        if (match->kind == HA_RECORD_ERROR)
            ha_fragment_tally(record.fragment, &reader->scratch, "error.",
                              HA_FIELD_TEXT(match, state->text, HA_F_MODULE));
    }
    if (!record.fragment || (is_error && state->errors_ignored) || (!is_error && !match->rule))
        return;
    /* An exit line that fits a template is not dated, so no operator line dates the end of a fragment here. */
    if (match->rule && match->rule->kind >= HA_EV_OPERATOR && match->rule->kind <= HA_EV_BATCH_ITEM)
        ha_fill(&record.fragment->process.first_time, record.time);
    else
        ha_fragment_saw(record.fragment, record.time);
    if (is_error)
        *state->open_error = (ha_open_error){record.fragment, record.time, record.thread, reader->line};
    if (match->rule) {
        apply_match(state, &record, alone);
    } else {
        ha_learn_identity(reader, &record);
        ha_apply_other_error(reader, &record);
    }
}

static void read_continuation(line_state *state, ha_matches matches)
{
    const ha_open_error *open = state->open_error;
    if (!open->fragment || state->errors_ignored ||
        (!state->reader->is_plog && state->reader->line - open->line > CONSOLE_CONTINUATION))
        return;
    for (const ha_match *match = matches.items; match < matches.items + matches.count; match++)
        if (match->rule && match->rule->scope == HA_IN_ERRORS)
            apply_match(state, &(ha_record){open->fragment, match, state->text, open->time, open->thread}, false);
}

/* Leaves in the reader's site_matches the site rules that match the line, and returns whether any does. */
static bool match_site_rules(line_state *state)
{
    ha_reader *reader = state->reader;
    const ha_rule_set *site = &reader->rules->site;
    if (reader->options->patterns_only)
        memset(reader->site_matches, true, site->count);
    else
        ha_needles_owners(site->needles, state->text, state->text + state->size, reader->site_matches);
    for (size_t i = 0; i < site->count; i++) {
        if (!reader->site_matches[i])
            continue;
        ha_match unused;
        unused.present = 0;
        int outcome = ha_match_pattern(reader->matcher, site->patterns[i], state->text, 0, state->size, &unused);
        if (outcome < PCRE2_ERROR_NOMATCH)
            reader->problem = ha_format(&reader->scratch, "site rule %s is too slow to match", site->rules[i].label);
        reader->site_matches[i] = outcome >= 0;
        state->errors_ignored |= outcome >= 0 && site->rules[i].kind == HA_EV_IGNORED;
    }
    return memchr(reader->site_matches, true, site->count);
}

static void apply_site_rule(line_state *state, const ha_rule *rule)
{
    ha_reader *reader = state->reader;
    ha_match match = {.rule = rule, .record = {0, (uint16_t)state->size}};
    ha_record record = state->last;
    record.match = &match;
    if (!record.fragment) {
        ha_fragment **slot =
            reader->is_plog ? &reader->current : ha_console_fragment(reader->console, state->speaker, NULL, NULL);
        if (!slot)
            return;
        record.fragment = *slot;
        record.time = reader->is_plog ? (*slot)->process.last_time : HA_NONE;
    }
    if (rule->kind == HA_EV_OWN_ERROR)
        ha_apply_event(reader, &record);
    else if (rule->kind == HA_EV_SITE_COUNT)
        ha_fragment_tally(record.fragment, &reader->scratch, HA_SITE_COUNT_PREFIX, rule->label, strlen(rule->label));
}

static ha_matches match_line(ha_reader *reader, const char *line, size_t size)
{
    if (reader->options->patterns_only)
        return ha_match_line(reader->matcher, line, size, false);
    return ha_memo_match(reader->memo, line, size);
}

void ha_read_line(ha_reader *reader, const char *line, size_t size, bool try_site_rules)
{
    line_state state = {reader, line, size, .open_error = &reader->open_error,
                        .last = {.line = line, .thread = HA_NONE}};
    bool site_rule_fires = try_site_rules && match_site_rules(&state);
    ha_matches matches = match_line(reader, line, size);
    bool has_header = matches.items->kind != HA_RECORD_NONE;
    reader->after_event = matches.items->rule && matches.items->rule->kind > HA_EV_BATCH_ITEM;
    if (!reader->is_plog) {
        if (has_header && matches.count == 1 && !matches.items->rule && matches.items->kind == HA_RECORD_PLAIN &&
            !site_rule_fires)
            return;
        size_t text;
        state.speaker =
            ha_console_speaker(reader->console, line, has_header ? matches.items->record.start : size, &text);
        state.open_error = ha_speaker_open_error(state.speaker);
        /* An exception's message often ends in an error code. */
        if (!has_header || (matches.items->kind == HA_RECORD_CONSOLE_ERROR && matches.items->record.start > text))
            ha_console_remember(reader->console, state.speaker, line + text, size - text);
    }
    if (!has_header)
        read_continuation(&state, matches);
    for (size_t i = 0; has_header && i < matches.count; i++)
        read_record(&state, &matches.items[i], matches.count == 1);
    for (size_t i = 0; site_rule_fires && i < reader->rules->site.count; i++)
        if (reader->site_matches[i])
            apply_site_rule(&state, &reader->rules->site.rules[i]);
}

void ha_read_time_only(ha_reader *reader, const char *line, size_t size)
{
    const ha_match *record = match_line(reader, line, size).items;
    if (ha_has(record, HA_F_LEVEL))
        ha_fragment_saw(reader->current, time_of(reader, record, line));
}
