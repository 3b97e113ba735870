#include "process_log.h"

#include "chatter.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { RECORD_LIMIT = 1023, SECONDS_LENGTH = sizeof "2025-01-01-00:00:00" - 1, HEAVY_NODE_FACTOR = 10 };
enum { RUN_PLOG, DEBUG_PLOG, RUN_DEVICE, DEBUG_DEVICE, STREAMS };
#define NO_OFFSET SIZE_MAX

static const struct {
    const char *level, *module;
    int stream;
    const char *before_tid, *after_tid;
} voices[APPLICATION] = {
    [HCCL_RUN] = {"INFO", "HCCL", RUN_PLOG, " [", "]"},
    [RUNTIME_RUN] = {"INFO", "RUNTIME", RUN_PLOG, " ", " "},
    [HCCL_ERROR] = {"ERROR", "HCCL", DEBUG_PLOG, " [", "]"},
    [RUNTIME_ERROR] = {"ERROR", "RUNTIME", DEBUG_PLOG, "", " "},
    [DRV_ERROR] = {"ERROR", "DRV", DEBUG_PLOG, "[ascend][curpid: ", "]"},
    [HCCL_INFO] = {"INFO", "HCCL", DEBUG_PLOG, " [", "]"},
    [RUNTIME_INFO] = {"INFO", "RUNTIME", DEBUG_PLOG, " ", " "},
    [ASCENDCL_INFO] = {"INFO", "ASCENDCL", DEBUG_PLOG, "", " "},
    [GE_INFO] = {"INFO", "GE", DEBUG_PLOG, "", " "},
    [DRV_INFO] = {"INFO", "DRV", DEBUG_PLOG, "[ascend][curpid: ", "]"},
    [APP_INFO] = {"INFO", "APP", DEBUG_PLOG, "", " "},
    [DEVICE_RUN] = {"INFO", "HCCP", RUN_DEVICE, "tid:", ","},
    [DEVICE_ERROR] = {"ERROR", "HCCL", DEBUG_DEVICE, " [", "]"},
};

typedef struct {
    sim_time time;
    sim_voice voice;
    const char *where, *message;
} scheduled_record;

typedef struct {
    size_t offset;
    sim_time created;
} file_start;

typedef struct {
    GString *text;
    GArray *files;                  /* of file_start */
    size_t next_file;               /* the offset at which the current file is full */
    size_t failure, fault_operator; /* offsets of the first such records */
} stream;

struct sim_log_files {
    sim_store *store;
    stream streams[STREAMS];
    GArray *scheduled;
    GStringChunk *messages;
    guint written; /* of the scheduled records */
    bool sorted;
    char header_start[APPLICATION][48], header_end[APPLICATION][32], launcher_prefix[32];
    sim_time cached_second;
    char cached_text[TIME_TEXT_SIZE];
    ptrdiff_t padding_owed;
};

sim_log *log_new(sim_store *store)
{
    sim_log *log = g_new0(sim_log, 1);
    sim_log_files *files = log->files = g_new0(sim_log_files, 1);
    files->store = store;
    files->scheduled = g_array_new(FALSE, FALSE, sizeof(scheduled_record));
    files->messages = g_string_chunk_new(64 << 10);
    for (stream *s = files->streams; s < files->streams + STREAMS; s++)
        *s = (stream){.text = g_string_new(NULL), .files = g_array_new(FALSE, FALSE, sizeof(file_start))};
    return log;
}

void log_free(sim_log *log)
{
    for (stream *s = log->files->streams; s < log->files->streams + STREAMS; s++) {
        g_string_free(s->text, TRUE);
        g_array_unref(s->files);
    }
    g_string_chunk_free(log->files->messages);
    g_array_unref(log->files->scheduled);
    g_free(log->files);
    g_free(log);
}

static void choose_launcher_prefix(sim_log *log)
{
    enum { TORCH, TORCHRUN_TEE, RAY, SLURM, LAUNCHERS };
    const sim_options *o = &log->job->options;
    char *prefix = log->files->launcher_prefix;
    size_t size = sizeof log->files->launcher_prefix;
    int launcher = o->form == FORM_CONSOLE ? agreed(o->seed, TOPIC_LAUNCHER, 0, LAUNCHERS) : TORCH;
    if (launcher == TORCH)
        g_snprintf(prefix, size, "[rank%d]: ", log->rank->id);
    else if (launcher == TORCHRUN_TEE)
        g_snprintf(prefix, size, "[default%d]:", log->rank->logic_device);
    else if (launcher == RAY)
        g_snprintf(prefix, size, "\033[36m(Trainer pid=%d)\033[0m ", log->rank->pid + 40);
    else
        g_snprintf(prefix, size, "%2d: ", log->rank->id);
}

void log_begin_process(sim_log *log, const sim_job *job, const sim_rank *rank, sim_losses *losses)
{
    sim_log_files *files = log->files;
    *log = (sim_log){job, rank, losses, job->start, files};
    for (int v = 0; v < APPLICATION; v++) {
        bool on_device = voices[v].stream >= RUN_DEVICE;
        int device_pid = 7000 + 31 * rank->device;
        const char *name = v == DEVICE_RUN ? "hccp_service.bin" : on_device ? "aicpu_scheduler" : "python3";
        g_snprintf(files->header_start[v], sizeof files->header_start[v], "[%s] %s(%d,%s):", voices[v].level,
                   voices[v].module, on_device ? device_pid : rank->pid, name);
        g_snprintf(files->header_end[v], sizeof files->header_end[v], "]%s%d%s", voices[v].before_tid,
                   on_device ? device_pid + 9 : rank->tid, voices[v].after_tid);
    }
    for (stream *s = files->streams; s < files->streams + STREAMS; s++)
        *s = (stream){g_string_truncate(s->text, 0), g_array_set_size(s->files, 0), 0, NO_OFFSET, NO_OFFSET};
    g_array_set_size(files->scheduled, 0);
    g_string_chunk_clear(files->messages);
    files->written = 0;
    files->sorted = false;
    choose_launcher_prefix(log);
}

void log_format_time(sim_log *log, sim_time time, char text[TIME_TEXT_SIZE])
{
    sim_log_files *files = log->files;
    time += log->rank->clock_error;
    if (time / SECOND != files->cached_second) {
        time_t second = files->cached_second = time / SECOND;
        struct tm calendar;
        strftime(files->cached_text, TIME_TEXT_SIZE, "%Y-%m-%d-%H:%M:%S.000.000", gmtime_r(&second, &calendar));
    }
    memcpy(text, files->cached_text, TIME_TEXT_SIZE);
    for (int i = TIME_TEXT_SIZE - 2; i > SECONDS_LENGTH; i--) {
        if (text[i] == '.')
            continue;
        text[i] = (char)('0' + time % 10);
        time /= 10;
    }
}

static void write_to_console(sim_log *log, sim_time time, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(GString) prefixed = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        g_string_append_printf(prefixed, "%s%s\n", log->files->launcher_prefix, *line);
    store_add_console(log->files->store, time, prefixed->str);
}

static void start_file_if_full(sim_log *log, stream *s, sim_time time)
{
    const sim_options *o = &log->job->options;
    if (s->text->len < s->next_file)
        return;
    /* A shorter first file stands for the differences that add up over a long job: each rank's surviving window
     * must start at another operator. */
    int size = s->files->len == 0 && o->keep ? draw(log->job->dice, o->rotate / 4, o->rotate) : o->rotate;
    file_start start = {s->text->len, time};
    g_array_append_val(s->files, start);
    s->next_file = s->text->len + (size_t)size;
}

/* Returns the length of the record. */
static ptrdiff_t append(sim_log *log, sim_time time, sim_voice voice, const char *where, const char *message,
                        size_t length)
{
    sim_log_files *files = log->files;
    char record[RECORD_LIMIT + 1];
    char *end = stpcpy(record, files->header_start[voice]);
    log_format_time(log, time, end);
    end = stpcpy(stpcpy(stpcpy(end + TIME_TEXT_SIZE - 1, " ["), where), files->header_end[voice]);
    end = mempcpy(end, message, MIN(length, (size_t)(record + RECORD_LIMIT - end)));

    stream *s = &files->streams[voices[voice].stream];
    start_file_if_full(log, s, time);
    if (log->job->options.form != FORM_CONSOLE) {
        *end = '\n';
        g_string_append_len(s->text, record, end + 1 - record);
    } else if (voices[voice].stream < RUN_DEVICE) {
        *end = '\0';
        write_to_console(log, time, record);
    }
    return end + 1 - record;
}

static ptrdiff_t append_chatter(sim_log *log, sim_time time)
{
    sim_chatter line;
    chatter_draw(log->job->dice, &line);
    return append(log, time, line.voice, line.where, line.message, line.length);
}

static void pad_heavy_node(sim_log *log, sim_time time, ptrdiff_t written)
{
    if (!log->job->options.heavy_node || log->rank->host != 0)
        return;
    log->files->padding_owed += (HEAVY_NODE_FACTOR - 1) * written;
    while (log->files->padding_owed > 0)
        log->files->padding_owed -= append_chatter(log, time);
}

static void write_scheduled(sim_log *log, const scheduled_record *record)
{
    const sim_job *job = log->job;
    if (record->voice == APPLICATION) {
        write_to_console(log, record->time, record->message);
        return;
    }
    stream *s = &log->files->streams[voices[record->voice].stream];
    if (!fault_is(job->fault.kind, RUNS_ON) && (record->time >= job->fault.time || job_stage(job) == STAGE_INIT))
        s->failure = MIN(s->failure, s->text->len);
    pad_heavy_node(log, record->time,
                   append(log, record->time, record->voice, record->where, record->message, strlen(record->message)));
}

static int by_time(const void *a, const void *b)
{
    sim_time x = ((const scheduled_record *)a)->time, y = ((const scheduled_record *)b)->time;
    return (x > y) - (x < y);
}

static void catch_up(sim_log *log, sim_time time)
{
    sim_log_files *files = log->files;
    if (!files->sorted)
        g_array_sort(files->scheduled, by_time);
    files->sorted = true;
    for (; files->written < files->scheduled->len; files->written++) {
        const scheduled_record *record = &g_array_index(files->scheduled, scheduled_record, files->written);
        if (record->time > time)
            break;
        write_scheduled(log, record);
    }
}

void say(sim_log *log, sim_voice voice, const char *where, const char *format, ...)
{
    const sim_options *o = &log->job->options;
    if (log->now > log->rank->ends || (voice == APPLICATION && !o->console && o->form != FORM_CONSOLE))
        return;
    char message[2 * RECORD_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    scheduled_record record = {log->now, voice, where, g_string_chunk_insert(log->files->messages, message)};
    g_array_append_val(log->files->scheduled, record);
    /* Console lines draw nothing, so that the plogs are the same with and without them. */
    log->now += voice == APPLICATION ? 0 : draw(log->job->dice, 4, 90);
}

void log_write(sim_log *log, sim_voice voice, const char *where, const char *message, size_t length)
{
    if (log->now > log->rank->ends)
        return;
    catch_up(log, log->now);
    pad_heavy_node(log, log->now, append(log, log->now, voice, where, message, length));
    log->now++;
}

void log_write_chatter(sim_log *log)
{
    sim_chatter line;
    chatter_draw(log->job->dice, &line);
    log_write(log, line.voice, line.where, line.message, line.length);
}

void log_mark_fault_operator(sim_log *log)
{
    stream *run = &log->files->streams[RUN_PLOG];
    run->fault_operator = MIN(run->fault_operator, run->text->len);
}

static char *unused_path(sim_log *log, int kind, sim_time created)
{
    const char *folder = kind == RUN_PLOG || kind == RUN_DEVICE ? "run" : "debug";
    for (;; created += MILLISECOND) {
        char text[TIME_TEXT_SIZE], stamp[sizeof "YYYYMMDDhhmmssmmm"] = "";
        log_format_time(log, created, text);
        for (size_t i = 0, digits = 0; digits < sizeof stamp - 1; i++)
            if (g_ascii_isdigit(text[i]))
                stamp[digits++] = text[i];
        char *path = kind < RUN_DEVICE ? g_strdup_printf("%s/plog/plog-%d_%s.log", folder, log->rank->pid, stamp)
                                       : g_strdup_printf("%s/device-%d/device-%d_%s.log", folder,
                                                         log->rank->logic_device, log->rank->pid, stamp);
        if (!store_holds(log->files->store, path))
            return path;
        g_free(path);
    }
}

static void save_stream(sim_log *log, int kind)
{
    const stream *s = &log->files->streams[kind];
    const file_start *starts = (const file_start *)(void *)s->files->data;
    guint count = s->files->len, keep = (guint)log->job->options.keep;
    guint first = keep && count > keep ? count - keep : 0;
    log->losses->split |= count > 1;
    if (first > 0) {
        log->losses->heads |= kind == RUN_PLOG;
        log->losses->failure |= s->failure < starts[first].offset;
        log->losses->fault_operator |= s->fault_operator < starts[first].offset;
    }
    for (guint i = first; i < count; i++) {
        size_t end = i + 1 < count ? starts[i + 1].offset : s->text->len;
        g_autofree char *path = unused_path(log, kind, starts[i].created);
        store_add_file(log->files->store, path, s->text->str + starts[i].offset, end - starts[i].offset);
    }
}

void log_end_process(sim_log *log)
{
    catch_up(log, NEVER);
    for (int kind = 0; kind < STREAMS && log->job->options.form != FORM_CONSOLE; kind++)
        save_stream(log, kind);
}
