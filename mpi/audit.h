/* One job's audit, from paths to result, by a team. */
#ifndef HA_AUDIT_H
#define HA_AUDIT_H

#include "parse.h"
#include "reduce.h"
#include "stats.h"

typedef struct {
    ha_team *team;
    const ha_rules *rules;
    int threads;
    bool show_progress;
    ha_stats stats;
} ha_auditor;

/* A job's files, the same on every process. */
typedef struct {
    ha_listing *listing;
    GArray *units;
    int64_t bytes;
    char *signature; /* differs if the files, the rules or the program do */
} ha_files;

/* Collective. Every process gets the same outcome. Clear the files even after a failure. */
bool ha_list_files(ha_auditor *auditor, const char *const *inputs, ha_files *files, GError **error);
void ha_files_clear(ha_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ha_files, ha_files_clear)

/* Collective. Process 0 gets the result, which it owns, or the error; the others get NULL and no error. */
ha_result *ha_audit(ha_auditor *auditor, const ha_files *files, const ha_question *question, GError **error);

#endif
