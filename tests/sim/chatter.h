/* Invented INFO lines, like those that fill the debug log at log level 1. They are evidence of nothing. */
#ifndef SIM_CHATTER_H
#define SIM_CHATTER_H

#include "process_log.h"

typedef struct {
    sim_voice voice;
    const char *where; /* static */
    size_t length;
    char message[512];
} sim_chatter;

/* One line in five comes from HCCL. */
void chatter_draw(GRand *dice, sim_chatter *line);

#endif
