/* The terminal report: the answer first, and one screen at any job size. */
#include <inttypes.h>

#include "rows.h"
#include "terminal.h"

enum {
    SUSPECTS = 4,
    CHAIN_LINKS = 6,
    PROOFS = 4,
    CONSOLE_LINES = 6,
    OTHER_FINDINGS = 3,
    SETTINGS = 3,
    UNREAD = 3,
    ATTEMPTS = 3
};

typedef struct {
    const ha_result *result;
    const ha_terminal *terminal;
    const ha_finding_row *finding; /* may be NULL */
    int64_t number;
} page;

/* The label for a list's next line, or NULL once the list is full. */
static const char *next_label(int *count, int most, const char *label)
{
    return ++*count > most ? NULL : *count == 1 ? label : "";
}

static void print_rest(const page *self, int count, int most)
{
    if (count > most)
        ha_print_item(self->terminal, "", HA_DIM, 1, "and %d more, in --json and --html", count - most);
}

static void print_headline(const page *self)
{
    const ha_run *run = ha_run_of(self->result);
    const ha_terminal *terminal = self->terminal;
    g_autofree char *verdict = g_ascii_strup(ha_or(run->verdict, "?"), -1);
    fprintf(terminal->out, "%s%s", ha_style_code(terminal, ha_verdict_style(run->verdict)), verdict);
    if (run->cause)
        fprintf(terminal->out, "     %s in the %s stage", run->cause, ha_or(run->stage, "?"));
    fputs(ha_style_code(terminal, NULL), terminal->out);
    if (self->finding && self->finding->time != HA_NONE)
        fprintf(terminal->out, "%s since %s", run->cause ? "," : "", ha_time_to_seconds(self->finding->time).text);
    fputc('\n', terminal->out);
    ha_print_item(terminal, "", HA_BOLD, 4, "%s", ha_or(run->summary, ""));
    fputc('\n', terminal->out);
}

static void print_suspects(const page *self)
{
    int count = 0;
    HA_EACH (ha_suspect_row, suspect, self->result->suspects) {
        const char *label = ha_same(self->finding->verdict, HA_FAULT) ? "Culprit" : "Candidate";
        if (suspect->finding != self->number || !(label = next_label(&count, SUSPECTS, label)))
            continue;
        g_autofree char *who = ha_describe_process(ha_process_at(self->result, suspect->process));
        if (suspect->comm && suspect->comm_rank != HA_NONE)
            ha_print_item(self->terminal, label, NULL, 2, "%s  (rank %" PRId64 " of %s)", who, suspect->comm_rank,
                          suspect->comm);
        else
            ha_print_item(self->terminal, label, NULL, 2, "%s", who);
    }
    print_rest(self, count, SUSPECTS);
}

static void print_chain(const page *self)
{
    int count = 0;
    HA_EACH (ha_chain_row, link, self->result->chain) {
        const char *label = link->in_cycle ? "Cycle" : "Victims";
        if (link->finding != self->number || !link->waits_in || !next_label(&count, CHAIN_LINKS, label))
            continue;
        label = count == 1 || link[-1].in_cycle != link->in_cycle ? label : "";
        ha_print_item(self->terminal, label, NULL, 1, "%" PRId64 " in %s%s%.*s: rank%s %s", link->count, link->waits_in,
                      link->waits_for ? ", for " : "", link->waits_for && strlen(link->waits_for) > 24 ? 24 : -1,
                      !link->waits_for               ? ""
                      : strlen(link->waits_for) > 24 ? "the above"
                                                     : link->waits_for,
                      ha_plural(link->count), ha_or(link->ranks, "?"));
    }
    print_rest(self, count, CHAIN_LINKS);
}

/* A record less its header and its leading bracketed keywords, which say little and fill the line. */
static const char *gist_of(const char *text)
{
    const char *time = text[0] == '[' ? strstr(text, "):") : NULL, *at = time ? strchr(time, '[') : NULL;
    for (const char *end; at && *at == '[' && (end = strchr(at, ']')) && end[1] != ':';)
        at = end + 1 + (end[1] == ' ');
    const char *fields = at ? strstr(at, " information is ") : NULL;
    return fields ? fields + strlen(" information is ") : at && *at ? at : text;
}

static bool quotes_console(const ha_evidence_row *row)
{
    return ha_same(row->shows, HA_OWN_CONSOLE) || ha_same(row->shows, HA_HOST_CONSOLE);
}

static void print_evidence(const page *self)
{
    int count = 0;
    const ha_evidence_row *previous = NULL, *console = NULL;
    int console_lines = 0;
    HA_EACH (ha_evidence_row, row, self->result->evidence) {
        if (row->finding != self->number)
            continue;
        if (quotes_console(row)) {
            console = console ? console : row;
            console_lines += row->process == console->process;
            continue;
        }
        const char *label = next_label(&count, PROOFS, "Evidence");
        if (!label)
            continue;
        if (!previous || !ha_same(previous->file, row->file) || !ha_same(previous->shows, row->shows) ||
            row->line > previous->line + 4)
            ha_print_item(self->terminal, label, NULL, 0, "%s:%" PRId64 "  %s", ha_or(row->file, "?"), row->line,
                          ha_or(row->shows, ""));
        ha_print_item(self->terminal, "", HA_DIM, 1, "  %s", gist_of(ha_or(row->text, "")));
        previous = row;
    }
    if (!console)
        return;
    console += MAX(0, console_lines - CONSOLE_LINES);
    ha_print_item(self->terminal, "Console", NULL, 0, "%s:%" PRId64 "  %s", ha_or(console->file, "?"), console->line,
                  console->shows);
    for (int i = 0; i < MIN(console_lines, CONSOLE_LINES); i++)
        ha_print_item(self->terminal, "", HA_DIM, 1, "  %s", ha_or(console[i].text, ""));
}

static void print_other_findings(const page *self)
{
    int count = 0;
    HA_EACH (ha_finding_row, finding, self->result->findings) {
        if (finding == self->finding || finding->attempt != ha_run_of(self->result)->attempt ||
            !next_label(&count, OTHER_FINDINGS, ""))
            continue;
        ha_print_item(self->terminal, ha_same(finding->verdict, HA_NOTE) ? "Note" : "Also", NULL, 2, "%s%s%s",
                      ha_or(finding->cause, ""), finding->cause ? ": " : "", ha_or(finding->summary, ""));
        if (finding->command)
            ha_print_item(self->terminal, "", NULL, 0, "%s", finding->command);
    }
    print_rest(self, count, OTHER_FINDINGS);
}

static void print_settings(const page *self)
{
    int count = 0;
    const GArray *settings = self->result->settings;
    for (guint i = 0; i < settings->len;) {
        const ha_setting_row *usual = HA_AT(ha_setting_row, settings, i);
        g_autoptr(GString) others = g_string_new(NULL);
        for (const ha_setting_row *row = usual + 1; ++i < settings->len && ha_same(row->name, usual->name); row++)
            g_string_append_printf(others, "%s on rank%s %s, ", ha_or(row->value, "empty"), ha_plural(row->processes),
                                   ha_or(row->ranks, "?"));
        const char *label = next_label(&count, SETTINGS, "Settings");
        if (label)
            ha_print_item(self->terminal, label, NULL, 1, "%s is %s%s on the other %" PRId64, ha_or(usual->name, "?"),
                          others->str, ha_or(usual->value, "empty"), usual->processes);
    }
    print_rest(self, count, SETTINGS);
}

static void print_unread(const page *self)
{
    int count = 0;
    HA_EACH (ha_unread_row, row, self->result->unread) {
        const char *label = next_label(&count, UNREAD, "Not read");
        if (label)
            ha_print_item(self->terminal, label, NULL, 2, "%s: %s", ha_or(row->file, "?"), ha_or(row->reason, "?"));
    }
    print_rest(self, count, UNREAD);
}

static void print_attempts(const page *self)
{
    int count = 0;
    const GArray *attempts = self->result->attempts;
    for (guint i = attempts->len; i--;) {
        const ha_attempt_row *row = HA_AT(ha_attempt_row, attempts, i);
        const char *label = i == ha_run_of(self->result)->attempt ? NULL : next_label(&count, ATTEMPTS, "Attempts");
        if (label)
            ha_print_item(self->terminal, label, NULL, 1, "%s  %s  %s", ha_time_to_seconds(row->first_time).text,
                          ha_or(row->cause, ha_or(row->verdict, "?")), ha_or(row->summary, ""));
    }
    print_rest(self, count, ATTEMPTS);
}

static void print_job(const page *self)
{
    const ha_run *run = ha_run_of(self->result);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%" PRId64 " rank%s on %" PRId64 " node%s", run->ranks, ha_plural(run->ranks), run->nodes,
                    ha_plural(run->nodes));
    if (self->result->attempts->len > 1)
        g_string_append_printf(line, ", attempt %" PRId64 " of %u", run->attempt + 1, self->result->attempts->len);
    g_autofree char *without = ha_ranks_without_timeout(self->result, 6);
    if (run->ranks_timed_out)
        g_string_append_printf(line, "; %s%" PRId64 " timed out%s%s", run->ranks_timed_out == run->ranks ? "all " : "",
                               run->ranks_timed_out, without ? ", but not " : "", ha_or(without, ""));
    if (run->ranks_not_collected)
        g_string_append_printf(line, "; %" PRId64 " more without logs", run->ranks_not_collected);
    ha_print_item(self->terminal, "Job", NULL, 2, "%s", line->str);
    g_autofree char *size = g_strdup_printf("%.1f MB", (double)run->bytes / 1e6);
    ha_print_item(self->terminal, "Read", NULL, 2,
                  "%" PRId64 " file%s, %s, %" PRId64 " operators; compared %" PRId64 " of %" PRId64 " communicators",
                  run->files, ha_plural(run->files), size, run->operators, run->communicators_compared,
                  run->communicators);
}

void ha_print_report(const ha_result *result, const ha_terminal *terminal)
{
    page self = {result, terminal, NULL, HA_NONE};
    if (!ha_same(ha_run_of(result)->verdict, HA_CLEAN) &&
        (self.finding = ha_first_finding(result, ha_run_of(result)->attempt)))
        self.number = HA_INDEX(ha_finding_row, result->findings, self.finding);
    print_headline(&self);
    if (self.finding) {
        print_suspects(&self);
        ha_print_item(terminal, "Next", NULL, 3, "%s", ha_or(self.finding->next_step, ""));
        if (self.finding->command)
            ha_print_item(terminal, "", NULL, 0, "%s", self.finding->command);
        print_evidence(&self);
        print_chain(&self);
    }
    print_other_findings(&self);
    print_settings(&self);
    print_unread(&self);
    print_attempts(&self);
    print_job(&self);
}
