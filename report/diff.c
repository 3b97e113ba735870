/* Members' operators side by side, a column per class of ranks. */
#include <inttypes.h>

#include "terminal.h"

enum { MOST_SIDES = 8, POSITION_WIDTH = 9, MOST_VIEWS = 4 };

/* The rows of one lane: steps in order, each with the same sides. */
typedef struct {
    const ha_operator_row *rows;
    size_t count, sides;
    bool differs;
} view;

static view view_at(const GArray *operators, size_t first)
{
    const ha_operator_row *head = HA_AT(ha_operator_row, operators, first);
    view found = {head, 1, 1, head->differs};
    for (const ha_operator_row *row = head + 1;
         first + found.count < operators->len && row->finding == head->finding &&
         row->communicator == head->communicator && ha_same(row->channel, head->channel) &&
         (row->step > row[-1].step || row->side > row[-1].side);
         row++) {
        found.count++;
        found.sides += row->step == head->step;
        found.differs |= row->differs;
    }
    return found;
}

static const char *text_of(const ha_operator_row *row)
{
    return row->text ? row->text : row->differs ? "(nothing)" : "";
}

/* Marks the words that the usual side lacks. Returns the columns printed. */
static int print_cell(const ha_terminal *terminal, const ha_operator_row *row, const ha_operator_row *usual)
{
    g_auto(GStrv) words = g_strsplit(text_of(row), " ", -1);
    g_auto(GStrv) usual_words = g_strsplit(text_of(usual), " ", -1);
    int printed = 0;
    for (char **word = words; *word; word++) {
        bool marked = row->differs && !g_strv_contains((const char *const *)usual_words, *word);
        fprintf(terminal->out, marked ? "%s[%s]%s " : "%s%s%s ", ha_style_code(terminal, marked ? HA_MARK : ""), *word,
                ha_style_code(terminal, NULL));
        printed += (int)strlen(*word) + 1 + 2 * marked;
    }
    return printed;
}

static void print_places(const ha_terminal *terminal, const view *lane, const ha_operator_row *step)
{
    fputc('\n', terminal->out);
    for (const ha_operator_row *row = step; row < step + lane->sides; row++) {
        const ha_operator_row *shown = row;
        while (!shown->file && shown + lane->sides < lane->rows + lane->count)
            shown += lane->sides;
        if (shown->file)
            fprintf(terminal->out, "%c: %s:%" PRId64 "  %s%s\n", 'A' + (int)(row - step), shown->file, shown->line,
                    ha_time_to_text(shown->time).text, shown == row ? "" : "  (its next operator)");
    }
}

static void print_view(const ha_terminal *terminal, const char *comm, const view *lane)
{
    int widths[MOST_SIDES] = {0};
    for (size_t i = 0; i < lane->count; i++)
        widths[i % lane->sides] = MAX(widths[i % lane->sides],
                                      MAX(24, (int)strlen(text_of(&lane->rows[i])) + (lane->rows[i].differs ? 10 : 3)));
    fprintf(terminal->out, "%s%s, %s%s%s\n\n%*s  ", ha_style_code(terminal, HA_BOLD), comm, lane->rows->channel,
            lane->differs ? "" : ": no difference here", ha_style_code(terminal, NULL), POSITION_WIDTH, "position");
    for (size_t side = 0; side < lane->sides; side++) {
        const char *ranks = ha_or(lane->rows[side].ranks, "?");
        widths[side] = MAX(widths[side], (int)strlen(ranks) + 11);
        fprintf(terminal->out, "%c: rank%s %-*s", 'A' + (int)side, strpbrk(ranks, ",-") ? "s" : " ",
                side + 1 < lane->sides ? widths[side] - 9 : 0, ranks);
    }
    const ha_operator_row *telling = NULL, *middle = lane->rows;
    for (const ha_operator_row *step = lane->rows; step < lane->rows + lane->count; step += lane->sides) {
        bool differs = false;
        for (size_t side = 0; side < lane->sides; side++)
            differs |= step[side].differs;
        telling = telling || !differs ? telling : step;
        middle = step <= lane->rows + lane->count / 2 ? step : middle;
        fprintf(terminal->out, step->position == HA_NONE ? "\n%c%*s" : "\n%c%*s%-6" PRId64 "  ", differs ? '>' : ' ',
                step->position == HA_NONE ? POSITION_WIDTH + 1 : 2, "", step->position);
        for (size_t side = 0; side < lane->sides; side++) {
            int printed = print_cell(terminal, &step[side], step);
            fprintf(terminal->out, "%*s", side + 1 < lane->sides ? widths[side] - printed : 0, "");
        }
    }
    fputc('\n', terminal->out);
    print_places(terminal, lane, telling ? telling : middle);
}

bool ha_print_diff(const ha_result *result, const char *comm, const ha_terminal *terminal, GError **error)
{
    int printed = 0;
    /* Failing any lane that differs, the first one is shown. */
    for (int any = 0; any < 2 && !printed; any++) {
        for (size_t first = 0; first < result->operators->len && printed < (any ? 1 : MOST_VIEWS);) {
            view lane = view_at(result->operators, first);
            const ha_communicator_row *owner =
                HA_AT(ha_communicator_row, result->communicators, lane.rows->communicator);
            first += lane.count;
            if (!ha_same(owner->name, comm) || owner->attempt != ha_run_of(result)->attempt || !(any || lane.differs))
                continue;
            fputs(printed++ ? "\n" : "", terminal->out);
            print_view(terminal, comm, &lane);
        }
    }
    HA_EACH (ha_communicator_row, row, result->communicators)
        if (!printed && ha_same(row->name, comm) && row->attempt == ha_run_of(result)->attempt)
            return ha_fail(error, "%s has no operators to show for these ranks (%s); HCCL_ENTRY_LOG_ENABLE=1 logs them",
                           comm, row->comparison);
    if (!printed)
        return ha_fail(error, "no communicator is called %s; this job has, for example, %s", comm,
                       result->communicators->len
                           ? HA_AT(ha_communicator_row, result->communicators, result->communicators->len - 1)->name
                           : "none");
    return true;
}
