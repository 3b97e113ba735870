#include "reader.h"

#include <xxhash.h>

#include "console.h"
#include "lines.h"
#include "template.h"

enum { START_UP_EVENTS = 64 };

ha_reader *ha_reader_new(const ha_parse_options *options)
{
    ha_reader *reader = g_new0(ha_reader, 1);
    reader->options = options;
    reader->last_of_process = reader->last_by_process;
    reader->rules = options->rules;
    reader->kernels = ha_best_kernels();

    reader->matcher = ha_matcher_new(options->rules);
    reader->memo = ha_memo_new(reader->matcher, reader->kernels);
    reader->buffer = g_aligned_alloc0(1, HA_BUFFER_SIZE, HA_PAGE);
    reader->site_matches = g_new0(bool, options->rules->site.count + 1);
    reader->summary = ha_summary_new();
    reader->fragments = g_ptr_array_new_with_free_func((GDestroyNotify)ha_fragment_free);
    ha_store_init(&reader->scratch, NULL, 0);
    return reader;
}

ha_summary *ha_reader_finish(ha_reader *reader)
{
    ha_summary *summary = reader->summary;
    ha_memo_free(reader->memo);
    ha_matcher_free(reader->matcher);
    g_clear_pointer(&reader->templates, g_hash_table_unref);
    g_aligned_free(reader->buffer);
    g_free(reader->site_matches);
    g_ptr_array_unref(reader->fragments);
    ha_store_clear(&reader->scratch);
    g_free(reader);
    return summary;
}

ha_fragment *ha_reader_add_fragment(ha_reader *reader, const char *group, int64_t pid)
{
    if (reader->fragments->len - reader->first_fragment == HA_MAX_PROCESSES_IN_FILE) {
        reader->problem = "more processes in one file than the limit";
        return NULL;
    }
    ha_fragment *fragment = ha_fragment_new(reader->is_plog && !reader->name.secondary ? START_UP_EVENTS : 0);
    fragment->process.id =
        XXH3_64bits_withSeed(reader->file, strlen(reader->file), reader->fragments->len - reader->first_fragment);
    fragment->process.node = reader->name.node;
    fragment->process.pid = pid;
    fragment->process.console = !reader->is_plog;
    fragment->file = reader->file;
    fragment->group = group;
    fragment->secondary = reader->name.secondary;
    g_ptr_array_add(reader->fragments, fragment);
    return fragment;
}

void ha_read_lines(ha_reader *reader, const char *path, ha_stream *text)
{
    reader->file = g_string_chunk_insert(reader->scratch.text, path);
    reader->name = ha_read_log_name(reader->file, reader->scratch.text);
    reader->is_plog = reader->name.pid != HA_NONE;
    reader->line = 0;
    reader->problem = NULL;
    reader->open_error.fragment = NULL;
    reader->first_fragment = reader->fragments->len;
    if (reader->is_plog)
        reader->current = ha_reader_add_fragment(reader, reader->name.root, reader->name.pid);
    else
        reader->console = ha_console_new(reader);

    int64_t bytes = ha_take_lines(reader, text);
    if (reader->is_plog && reader->current->process.first_time == HA_NONE && bytes > HA_LONGEST_HEADER)
        reader->problem = "it holds no log record, as when a crash has zeroed it";

    ha_unbind_templates(reader);
    g_clear_pointer(&reader->console, ha_console_finish);
    for (guint i = reader->first_fragment; i < reader->fragments->len; i++) {
        ha_fragment *fragment = reader->fragments->pdata[i];
        fragment->file_bytes = bytes;
        fragment->process.partial = reader->problem != NULL;
        ha_fragment_close(fragment);
    }
    if (reader->problem)
        ha_summary_add_unread(reader->summary, path, reader->problem);
    if (!reader->summary->volumes->len)
        g_array_append_vals(reader->summary->volumes, &(ha_volume){0}, 1);
    ha_volume *volume = HA_AT(ha_volume, reader->summary->volumes, 0);
    *volume = (ha_volume){volume->files + 1, volume->bytes + bytes, volume->lines + reader->line};
}
