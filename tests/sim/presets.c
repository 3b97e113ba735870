#include "presets.h"

#include "chance.h"
#include "fault_kinds.h"

static void draw_job(sim_options *o, GRand *dice)
{
    static const int tensor_sizes[] = {1, 2, 4, 4, 8}, stages[] = {1, 1, 2, 2, 3, 4}, devices[] = {2, 4, 8, 8};
    static const int timeouts[] = {300, 600, DEFAULT_TIMEOUT, DEFAULT_TIMEOUT, 3600, 7200};
    o->tp = DRAW_FROM(dice, tensor_sizes);
    o->pp = DRAW_FROM(dice, stages);
    o->dp = draw(dice, 1, MIN(8, 64 / (o->tp * o->pp)));
    o->devices = DRAW_FROM(dice, devices);
    o->steps = draw(dice, 4, 9);
    o->layers = draw(dice, 1, 3);
    o->cann = draw(dice, CANN_8_0, CANN_950);
    o->mode = draw(dice, MODE_FFTS, MODE_AICPU);
    o->p2p = draw(dice, P2P_GROUP, P2P_BATCH);
    o->names = chance(dice, 0.5) ? NAMES_UNIQUE : draw(dice, NAMES_ROOTID, NAMES_REPEATED);
    o->timeout = DRAW_FROM(dice, timeouts);
    o->trace = chance(dice, 0.5);
    o->dynamic = chance(dice, 0.3);
    o->containers = chance(dice, 0.3);
}

static void draw_faults(sim_options *o, GRand *dice)
{
    static const int seconds[] = {FAULT_STUCK, FAULT_EXIT, FAULT_AICORE, FAULT_ECC, FAULT_OOM, FAULT_SDMA};
    o->fault = chance(dice, 0.15) ? FAULT_NONE : draw(dice, FAULT_NONE + 1, FAULT_KINDS - 1);
    sim_stage stage = fault_kinds[o->fault].stage;
    bool runs_on = fault_is(o->fault, RUNS_ON);
    o->ranktable = stage != STAGE_INIT && o->names == NAMES_UNIQUE && chance(dice, 0.25);
    o->running = runs_on && chance(dice, 0.3);
    o->killed_early = stage == STAGE_EXEC && !runs_on && chance(dice, 0.15);
    o->uncollected = chance(dice, 0.06);
    o->second_fault = stage == STAGE_EXEC && chance(dice, 0.1) ? DRAW_FROM(dice, seconds) : FAULT_NONE;
    o->restarts = chance(dice, 0.15) ? draw(dice, 1, 2) : 0;
    o->noise = chance(dice, 0.35);
    o->relays = chance(dice, 0.2) ? draw(dice, 1, 6) : 0;
}

static void draw_state_of_logs(sim_options *o, GRand *dice)
{
    static const double drops[] = {0.001, 0.005, 0.02};
    o->skew = chance(dice, 0.3) ? draw(dice, 1, 600) : 0;
    o->zones = chance(dice, 0.15);
    o->drop = o->trace && chance(dice, 0.25) ? DRAW_FROM(dice, drops) : 0;
    o->chatter = chance(dice, 0.1) ? draw(dice, 1, 3) : 0;
    o->form = chance(dice, 0.5) ? FORM_PLAIN : draw(dice, FORM_GZ, FORM_CRLF);
    o->console = chance(dice, 0.2);
    o->heavy_node = chance(dice, 0.04);
    /* Without their first lines, neither attempts nor processes that share a pid can be told apart. */
    bool needs_heads = o->restarts > 0 || (o->form == FORM_FLAT && o->containers);
    bool rotated = o->trace && !needs_heads && chance(dice, 0.3);
    o->rotate = rotated ? draw(dice, 12, 40) << 10 : 20 << 20;
    o->keep = rotated ? draw(dice, 2, 4) : 0;
    o->steps *= rotated ? 2 : 1;
}

void preset_random(sim_options *options, GRand *dice)
{
    draw_job(options, dice);
    draw_faults(options, dice);
    draw_state_of_logs(options, dice);
}

void preset_workload(sim_options *o)
{
    static const int steps[] = {[WORKLOAD_FIXED] = 230,
                                [WORKLOAD_DYNAMIC] = 168,
                                [WORKLOAD_ROTATED] = 180,
                                [WORKLOAD_CHATTER] = 31,
                                [WORKLOAD_TIMEOUTS] = 0};
    if (o->workload == WORKLOAD_NONE)
        return;
    o->tp = 8;
    o->steps = MAX(4, (int)(steps[o->workload] * o->scale));
    if (o->workload == WORKLOAD_TIMEOUTS) {
        o->pp = 8;
        o->dp = MAX(1, (int)(256 * o->scale));
        o->layers = 1;
        o->fault = FAULT_COUNT;
        o->timeout = 7200;
        o->relays = 42;
        return;
    }
    o->pp = o->dp = 4;
    o->layers = 8;
    o->trace = true;
    o->dynamic = o->workload == WORKLOAD_DYNAMIC || o->workload == WORKLOAD_ROTATED;
    o->chatter = o->workload == WORKLOAD_CHATTER ? 12 : 0;
    if (o->workload == WORKLOAD_ROTATED) {
        o->rotate = MAX(16 << 10, (int)((2 << 20) * o->scale));
        o->keep = 8;
    }
}
