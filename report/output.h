/* Output files, which are replaced whole and only if they are ours. */
#ifndef HA_OUTPUT_H
#define HA_OUTPUT_H

#include "report.h"

bool ha_replace_file(const char *path, ha_output_kind kind, const void *bytes, size_t size, GError **error);

bool ha_is_result_file(const char *path);
bool ha_is_html_report(const char *path);

#endif
