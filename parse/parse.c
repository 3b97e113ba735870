/* Shares the units among threads. */
#include "parse.h"

#include "input/unwrap.h"
#include "lives/stitch.h"

enum { BYTES_PER_THREAD = 2 * 1024 * 1024 };

static void finish_unit(ha_reader *reader)
{
    ha_stitch(reader->fragments, reader->summary, reader->options->holder);
    g_ptr_array_set_size(reader->fragments, 0);
    ha_store_drop_text(&reader->scratch);
}

static void parse_unit(ha_reader *reader, const ha_listing *listing, const ha_unit *unit)
{
    for (guint i = unit->first; i < unit->first + unit->count; i++) {
        const ha_entry *entry = HA_AT(ha_entry, listing->files, i);
        bool piped = entry->inode == 0 && ha_same(entry->path, HA_STANDARD_INPUT);
        g_autofree char *path = g_strconcat(piped ? "" : listing->base, entry->path, NULL);
        g_autoptr(ha_stream) file = ha_stream_of_file(path, entry->size);
        ha_read_file(reader, entry->path, file, entry->named);
    }
    finish_unit(reader);
}

ha_summary *ha_parse(const ha_listing *listing, const GArray *units, const ha_parse_options *options)
{
    int64_t total = 0, done = 0;
    HA_EACH (ha_unit, unit, units)
        total += unit->bytes;
    ha_summary *summary = ha_summary_new();
#pragma omp parallel num_threads((int)CLAMP(MIN(total / BYTES_PER_THREAD, units->len), 1, options->threads))
    {
        ha_reader *reader = ha_reader_new(options);
#pragma omp for schedule(dynamic) nowait
        for (guint i = 0; i < units->len; i++) {
            parse_unit(reader, listing, HA_AT(ha_unit, units, i));
            if (options->progress) {
#pragma omp critical
                options->progress((double)(done += HA_AT(ha_unit, units, i)->bytes) / (double)total);
            }
        }
        ha_summary *own = ha_reader_finish(reader);
#pragma omp critical
        ha_summary_merge(summary, own);
    }
    return summary;
}

ha_summary *ha_parse_text(const char *path, const char *text, size_t size, const ha_parse_options *options)
{
    ha_reader *reader = ha_reader_new(options);
    g_autoptr(ha_stream) stream = ha_stream_of_memory(text, size);
    ha_read_lines(reader, path, stream);
    finish_unit(reader);
    return ha_reader_finish(reader);
}
