/* Takes a file apart, through compression and archives, down to the text files in it. */
#ifndef HA_UNWRAP_H
#define HA_UNWRAP_H

#include "reader.h"

/* Gives each text file to the reader and lists what could not be read. Nothing is written to disk. With `named`, the
 * file is read even if it starts like binary data. */
void ha_read_file(ha_reader *reader, const char *path, ha_stream *file, bool named);

#endif
