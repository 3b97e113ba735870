#include "job.h"

static void place_rank(sim_job *job, int id, int attempt)
{
    const sim_options *o = &job->options;
    int host = id / o->devices, local = id % o->devices;
    /* A restarted container hands out the same pids again. */
    int first_pid = o->containers ? 210 : 3000 + agreed(o->seed, TOPIC_PID, host, 900000) - 25 * attempt;
    int first_device = o->containers ? 1 + agreed(o->seed, TOPIC_DEVICES, host, 7) : 0;
    sim_rank *rank = &job->ranks[id];
    *rank = (sim_rank){.id = id,
                       .host = host,
                       .device = (first_device + local) % 8,
                       .logic_device = local,
                       .pid = first_pid + local,
                       .program = g_array_new(FALSE, FALSE, sizeof(sim_op)),
                       .host_stops_at = NOWHERE,
                       .device_stops_at = NOWHERE,
                       .host_pauses_at = NOWHERE,
                       .host_clock = job->training_start,
                       .device_clock = job->training_start,
                       .waiting_since = NEVER,
                       .ends = NEVER};
    rank->tid = rank->pid + 300 + 17 * host + 8 * local;
    int address = host * 8 + rank->device;
    g_snprintf(rank->server, sizeof rank->server, "10.%d.%d.%d", 40 + host / 50000, host / 200 % 250, 8 + host % 200);
    g_snprintf(rank->device_ip, sizeof rank->device_ip, "29.%d.%d.%d", 1 + address / 50000, address / 200 % 250,
               2 + address % 200);
    if (o->skew)
        rank->clock_error = (agreed(o->seed, TOPIC_SKEW, host, 2000 * o->skew) - 1000 * o->skew) * MILLISECOND;
    if (o->zones)
        rank->clock_error += (agreed(o->seed, TOPIC_ZONE, host, 4) - 1) * 4 * 3600 * SECOND;
}

static sim_comm *add_comm(sim_job *job, sim_role role, int first, int stride, int size)
{
    const sim_rank *root = &job->ranks[first];
    int number = (int)job->comms->len;
    sim_comm *comm = g_new(sim_comm, 1);
    *comm = (sim_comm){.first = first, .stride = stride, .size = size};
    g_ptr_array_add(job->comms, comm);
    g_snprintf(comm->root_id, sizeof comm->root_id, "%s%%eth0_%d_%d_%" G_GINT64_FORMAT, root->server,
               60000 + root->device, root->device, job->start + (4 + 2 * role) * SECOND + number);
    if (role >= ROLE_PREVIOUS || job->options.names == NAMES_ROOTID)
        g_strlcpy(comm->name, comm->root_id, sizeof comm->name);
    else if (job->options.ranktable && role == ROLE_WORLD)
        g_strlcpy(comm->name, "hccl_world_group", sizeof comm->name);
    else if (job->options.ranktable)
        g_snprintf(comm->name, sizeof comm->name, "hccl_world_group_sub_%d", number);
    else
        g_snprintf(comm->name, sizeof comm->name, "group_name_%d",
                   job->options.names == NAMES_REPEATED ? (int)role : number);
    return comm;
}

static void add_groups(sim_job *job, sim_role role, int stride, int size)
{
    for (int first = 0; first < job->size && size > 1; first++) {
        if (first / stride % size != 0)
            continue;
        sim_comm *comm = add_comm(job, role, first, stride, size);
        for (int i = 0; i < size; i++)
            job->ranks[comm_member(comm, i)].comms[role] = comm;
    }
}

static void add_pipeline_pairs(sim_job *job, int stride)
{
    for (int first = 0; first + stride < job->size; first++) {
        sim_comm *pair = add_comm(job, ROLE_NEXT, first, stride, 2);
        job->ranks[first].comms[ROLE_NEXT] = job->ranks[first + stride].comms[ROLE_PREVIOUS] = pair;
    }
}

sim_job *job_new(const sim_options *options, int attempt, sim_time start)
{
    const guint32 key[] = {(guint32)options->seed, (guint32)attempt};
    int size = options_ranks(options);
    sim_job *job = g_new(sim_job, 1);
    *job = (sim_job){.options = *options,
                     .dice = g_rand_new_with_seed_array(key, G_N_ELEMENTS(key)),
                     .size = size,
                     .hosts = (size + options->devices - 1) / options->devices,
                     .ranks = g_new0(sim_rank, (gsize)size),
                     .comms = g_ptr_array_new_with_free_func(g_free),
                     .start = start,
                     .training_start = start + 20 * SECOND,
                     .timeout = options->timeout * SECOND,
                     .events = g_array_new(FALSE, FALSE, sizeof(sim_event)),
                     .pausing_rank = NOBODY,
                     .short_of_memory_rank = NOBODY,
                     .resumed_rank = NOBODY};
    for (int id = 0; id < size; id++)
        place_rank(job, id, attempt);
    add_groups(job, ROLE_WORLD, 1, size);
    add_groups(job, ROLE_TENSOR, 1, options->tp);
    add_groups(job, ROLE_DATA, options->tp, options->dp);
    add_groups(job, ROLE_PIPELINE, options->tp * options->dp, options->pp);
    if (options->p2p == P2P_PAIR)
        add_pipeline_pairs(job, options->tp * options->dp);
    for (int id = 0; id < size; id++)
        program_write(job, &job->ranks[id]);
    return job;
}

void job_free(sim_job *job)
{
    for (int id = 0; id < job->size; id++)
        g_array_unref(job->ranks[id].program);
    g_array_unref(job->events);
    g_ptr_array_unref(job->comms);
    g_free(job->ranks);
    g_rand_free(job->dice);
    g_free(job);
}
