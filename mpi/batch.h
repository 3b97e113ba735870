/* Audits every job under a folder. */
#ifndef HA_BATCH_H
#define HA_BATCH_H

#include "audit.h"
#include "options.h"

/* Collective. The status that process 0 returns is the batch's. */
ha_exit ha_run_batch(ha_auditor *auditor, const ha_options *options, GError **error);

#endif
