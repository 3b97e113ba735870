/* Cuts a text into lines, and gives each to the kernels or, failing them, to the rules. */
#ifndef HA_LINES_H
#define HA_LINES_H

#include "limits_of_input.h"
#include "reader.h"

/* Reads fit the second-level cache. They land on a page boundary, after the end of the previous read's last line. */
enum { HA_READ_SIZE = 128 * 1024, HA_PAGE = 4096, HA_BUFFER_SIZE = HA_MAX_LINE + HA_READ_SIZE + HA_PAGE };
enum { HA_LONGEST_HEADER = 256 };

/* Reads to the end of the reader's current file. Returns the number of bytes. */
int64_t ha_take_lines(ha_reader *reader, ha_stream *text);

#endif
