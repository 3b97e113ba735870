#include "terminal.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 120, LEAST_WIDTH = 60 };

ha_terminal ha_terminal_for(FILE *out)
{
    struct winsize size;
    bool sized = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col;
    /* mpirun gives its processes a terminal wherever its own output goes. */
    bool colour = isatty(fileno(out)) && !g_getenv("OMPI_COMM_WORLD_SIZE") && !*ha_or(g_getenv("NO_COLOR"), "") &&
                  !ha_same(g_getenv("TERM"), "dumb");
    return (ha_terminal){out, colour, sized ? MAX(size.ws_col, LEAST_WIDTH) : USUAL_WIDTH};
}

const char *ha_style_code(const ha_terminal *terminal, const char *code)
{
    return terminal->colour ? ha_or(code, "\033[0m") : "";
}

const char *ha_verdict_style(const char *verdict)
{
    return ha_same(verdict, HA_FAULT) ? HA_MARK : ha_same(verdict, HA_CLEAN) ? "\033[1;32m" : "\033[1;33m";
}

/* Where a line of at most `columns` ends: at a space, unless it is the last or has none. */
static const char *line_end(const char *text, int columns, bool last)
{
    const char *at = text, *space = NULL;
    for (; *at && (columns -= 1 + g_unichar_iswide(g_utf8_get_char(at))) >= 0; at = g_utf8_next_char(at))
        space = *at == ' ' ? at : space;
    return *at && !last && space && space > text + (at - text) / 2 ? space : at;
}

void ha_print_item(const ha_terminal *terminal, const char *label, const char *style, int lines, const char *format,
                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int columns = lines ? terminal->width - HA_LABEL_WIDTH : INT32_MAX;
    for (const char *text = whole; *text; label = "") {
        bool cut = --lines == 0 && *line_end(text, columns, true);
        const char *end = line_end(text, cut ? columns - 3 : columns, cut);
        fprintf(terminal->out, "%s%-*s%s%s%.*s%s%s\n", ha_style_code(terminal, HA_BOLD), HA_LABEL_WIDTH, label,
                ha_style_code(terminal, NULL), ha_style_code(terminal, ha_or(style, "")), (int)(end - text), text,
                cut ? "..." : "", ha_style_code(terminal, NULL));
        text = cut ? "" : end + (*end == ' ');
    }
}
