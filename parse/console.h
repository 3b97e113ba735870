/* Console logs: which process a line belongs to, and each rank's last words. */
#ifndef HA_CONSOLE_H
#define HA_CONSOLE_H

#include "reader.h"

typedef struct ha_console ha_console;

/* Whoever a launcher's prefix says printed a line. */
typedef struct ha_speaker ha_speaker;

ha_console *ha_console_new(ha_reader *reader);
/* Adds the excerpts to the reader's summary. */
void ha_console_finish(ha_console *console);

/* Reads the prefix in line[0..size). `text` is set to where it ends. */
ha_speaker *ha_console_speaker(ha_console *console, const char *line, size_t size, size_t *text);
ha_open_error *ha_speaker_open_error(ha_speaker *speaker);

/* Where the current fragment of a record's process is kept, or with no `match` the speaker's. NULL past the limit. */
ha_fragment **ha_console_fragment(ha_console *console, ha_speaker *speaker, const ha_match *match, const char *line);

/* A line that the application printed. */
void ha_console_remember(ha_console *console, ha_speaker *speaker, const char *text, size_t size);

/* The time of the file's latest record; HA_NONE before the first. */
int64_t *ha_console_clock(ha_console *console);

#endif
