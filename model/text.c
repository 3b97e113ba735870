#include "text.h"

#include <inttypes.h>

#include "limits_of_input.h"
#include "table.h"

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

char *ha_printable(const char *text)
{
    if (is_plain(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        size_t colour = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        if (colour && at[colour] == 'm')
            at += colour;
        else if (character == '\t')
            g_string_append_c(out, ' ');
        else
            g_string_append_unichar(out, type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ? 0xfffd : character);
    }
    return g_string_free(out, FALSE);
}

char *ha_shell_word(const char *text)
{
    bool plain = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./%:+,@")];
    g_autofree char *printable = ha_printable(text);
    if (ha_same(printable, text))
        return plain ? g_strdup(text) : g_shell_quote(text);
    /* Bytes that a report may not show, as in a GBK name, are spelt in octal. */
    g_autofree char *escaped = g_strescape(text, NULL);
    GString *word = g_string_new(escaped);
    g_string_replace(word, "'", "\\'", 0);
    return g_string_free(g_string_append_c(g_string_prepend(word, "$'"), '\''), FALSE);
}

char *ha_ranges(GArray *numbers, int max_ranges)
{
    g_array_sort(numbers, ha_compare_numbers);
    const int64_t *number = (const int64_t *)(void *)numbers->data;
    GString *out = g_string_new(NULL);
    for (guint first = 0, last; first < numbers->len; first = last + 1) {
        if (max_ranges-- == 0) {
            g_string_append(out, ",...");
            break;
        }
        for (last = first; last + 1 < numbers->len && number[last + 1] - 1 <= number[last];)
            last++;
        g_string_append_printf(out, "%s%" PRId64, first ? "," : "", number[first]);
        if (number[last] != number[first])
            g_string_append_printf(out, "-%" PRId64, number[last]);
    }
    return g_string_free(out, FALSE);
}

GArray *ha_parse_ranges(const char *text)
{
    g_autoptr(GArray) numbers = HA_ARRAY(int64_t);
    for (char *at = (char *)text; *at; at += *at == ',') {
        if (!g_ascii_isdigit(*at))
            return NULL;
        int64_t first = g_ascii_strtoll(at, &at, 10), last = first;
        if (*at == '-')
            last = g_ascii_isdigit(at[1]) ? g_ascii_strtoll(at + 1, &at, 10) : -1;
        if (last < first || last >= HA_MAX_RANKS || numbers->len + (last - first) > HA_MAX_RANKS)
            return NULL;
        for (; first <= last; first++)
            g_array_append_val(numbers, first);
    }
    return g_steal_pointer(&numbers);
}
