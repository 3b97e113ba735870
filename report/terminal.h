/* Labelled paragraphs on a terminal. */
#ifndef HA_TERMINAL_H
#define HA_TERMINAL_H

#include "report.h"

#define HA_BOLD "\033[1m"
#define HA_DIM "\033[2m"
#define HA_MARK "\033[1;31m"

enum { HA_LABEL_WIDTH = 10 };

/* The escape sequence, or nothing without colour. NULL gives the one that ends a style. */
const char *ha_style_code(const ha_terminal *terminal, const char *code);
const char *ha_verdict_style(const char *verdict);

/* Prints text beside a label, wrapped to at most `lines` lines. With 0 it is left on one line, for pasting. */
void ha_print_item(const ha_terminal *terminal, const char *label, const char *style, int lines, const char *format,
                   ...) G_GNUC_PRINTF(5, 6);

static inline const char *ha_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static inline const char *ha_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
