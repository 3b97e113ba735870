/* Errors that end a command. Each is one message for the user. */
#ifndef HA_FAILURE_H
#define HA_FAILURE_H

#include <glib.h>
#include <stdbool.h>

/* Sets the error and returns false. */
bool ha_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
