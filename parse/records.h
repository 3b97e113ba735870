/* One line that no kernel could take: matched, given to its process and applied. */
#ifndef HA_RECORDS_H
#define HA_RECORDS_H

#include "reader.h"

enum { HA_OPENING_LINES = 8 };

/* `line` excludes its line ending, which follows it. `try_site_rules` may be false if none of their needles is in it.
 */
void ha_read_line(ha_reader *reader, const char *line, size_t size, bool try_site_rules);

/* Takes only the time from a plog's line: any record shows that the process was alive. */
void ha_read_time_only(ha_reader *reader, const char *line, size_t size);

#endif
