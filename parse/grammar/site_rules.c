/* Reads a site's rules file: one "KIND NAME PATTERN" a line. */
#include <xxhash.h>

#include "failure.h"
#include "input/stream.h"
#include "limits_of_input.h"
#include "rules.h"

enum { MAX_FILE = 1024 * 1024 };

static const struct {
    const char *word;
    ha_event_kind kind;
} kinds[] = {{"count", HA_EV_SITE_COUNT}, {"ignore", HA_EV_IGNORED}, {"local", HA_EV_OWN_ERROR}};

/* Steps over a bracketed class, a group or a repeat count. */
static const char *skip_construct(const char *at)
{
    char opening = *at++;
    if (opening == '[') {
        at += *at == '^';
        at += *at == ']';
    }
    int closing = opening == '[' ? ']' : opening == '(' ? ')' : '}';
    while (*at && *at != closing) {
        bool nests = opening == '(' ? *at == '(' || *at == '[' : opening == '[' && at[0] == '[' && at[1] == ':';
        at = nests ? skip_construct(at) : at + 1 + (*at == '\\' && at[1]);
    }
    return *at ? at + 1 : at;
}

/* Appends the longest literal that every match of one alternative holds, and returns the alternative's end. */
static const char *append_literal(const char *at, bool ascii_only, GString *out)
{
    g_autoptr(GString) run = g_string_new(NULL);
    g_autoptr(GString) best = g_string_new(NULL);
    while (*at && *at != '|') {
        bool escaped = *at == '\\' && g_ascii_ispunct(at[1]);
        const char *character = at + escaped;
        bool literal = escaped || (!strchr("\\^$.[(){?*+", *at) && !(ascii_only && *at & 0x80));
        if (!escaped && strchr("[({", *at))
            at = skip_construct(at);
        else
            at = g_utf8_next_char(at + (*at == '\\'));
        if (!literal || (*at && strchr("?*{", *at))) {
            g_string_truncate(run, 0);
            continue;
        }
        g_string_append_len(run, character, at - character);
        if (run->len > best->len)
            g_string_assign(best, run->str);
    }
    g_string_append(out, best->str);
    return at;
}

/* A literal per alternative. An empty one means that any line may match, which is only slower. */
static char *needles_of(const char *pattern)
{
    if (g_regex_match_simple("\\\\[^dDsSwWbBAzZth\\W]|\\(\\?[a-zA-Z^-]*x|\\(\\?#|\\(\\*", pattern, 0, 0))
        return g_strdup("");
    GString *out = g_string_new(NULL);
    bool may_fold_case = strstr(pattern, "(?");
    for (const char *at = pattern; *(at = append_literal(at, may_fold_case, out)); at++)
        g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

static bool add_rule(ha_rules *rules, const char *line, GError **error)
{
    g_auto(GStrv) words = g_regex_split_simple("^(\\S+)\\h+([\\w.-]+)\\h+(?=\\S)", line, 0, 0);
    if (g_strv_length(words) != 4)
        return ha_fail(error, "expected KIND NAME PATTERN, with a NAME of letters, digits, '.', '-' and '_'");
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(kinds) && g_ascii_strcasecmp(kinds[kind].word, words[1]) != 0)
        kind++;
    if (kind == G_N_ELEMENTS(kinds))
        return ha_fail(error, "the kind must be count, ignore or local");
    if (rules->site.count == HA_MAX_SITE_RULES)
        return ha_fail(error, "more than %d rules", HA_MAX_SITE_RULES);
    if (!(rules->site.patterns[rules->site.count] = ha_pattern_new(words[3], rules->site.options, error)))
        return false;

    g_autofree char *needles = needles_of(words[3]);
    ha_rule rule = {kinds[kind].kind,
                    HA_IN_ANY,
                    g_string_chunk_insert(rules->site_text, words[2]),
                    g_string_chunk_insert(rules->site_text, needles),
                    g_string_chunk_insert(rules->site_text, words[3]),
                    NULL};
    g_array_append_val(rules->site_rules, rule);
    rules->site.rules = HA_AT(ha_rule, rules->site_rules, 0);
    rules->site.count++;
    rules->digest = XXH3_64bits_withSeed(line, strlen(line), rules->digest);
    return true;
}

bool ha_read_site_rules(ha_rules *rules, const char *path, GError **error)
{
    g_autofree char *text = ha_read_text_file(path, MAX_FILE, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_regex_split_simple("\\r\\n|\\r|\\n", text, G_REGEX_RAW, 0);
    for (int i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (!*line || *line == '#')
            continue;
        if (!(g_utf8_validate(line, -1, NULL) ? add_rule(rules, line, error) : ha_fail(error, "not UTF-8 text"))) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return false;
        }
    }
    return true;
}
