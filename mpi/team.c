#include "team.h"

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "result.h"

/* MPI counts are ints, so a message travels as its size and then pieces. */
enum { PIECE = 1 << 30, TAG = 1 };

static bool started;

static int64_t number_in_environment(const char *name)
{
    return g_getenv(name) ? g_ascii_strtoll(g_getenv(name), NULL, 10) : 0;
}

bool ha_team_start(ha_team *team, GError **error)
{
    *team = HA_ALONE;
    bool by_mpirun = g_getenv("OMPI_COMM_WORLD_SIZE");
#ifndef HA_SIMULATED_MPI
    /* MPI_Init takes longer than most audits, and aborts under an srun that has no PMIx. */
    if (by_mpirun || g_getenv("PMIX_RANK"))
#endif
    {
        int provided;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &team->rank);
        MPI_Comm_size(MPI_COMM_WORLD, &team->size);
        started = true;
    }
    if (team->size > 1 || by_mpirun || number_in_environment("SLURM_STEP_NUM_TASKS") <= 1)
        return true;
    team->rank = (int)number_in_environment("SLURM_PROCID"); /* so that only one copy speaks */
    return ha_fail(error, "srun started %s copies that cannot talk to each other; use srun --mpi=pmix",
                   g_getenv("SLURM_STEP_NUM_TASKS"));
}

void ha_team_finish(void)
{
    if (started)
        MPI_Finalize();
}

void ha_team_abort(int status)
{
    if (started)
        MPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

double ha_team_clock(void)
{
    return started ? MPI_Wtime() : (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* The message must stay as it is until the requests are complete. */
static void start_sending(const GString *message, int to, GArray *requests)
{
    MPI_Request request;
    MPI_Isend(&message->len, 1, MPI_UINT64_T, to, TAG, MPI_COMM_WORLD, &request);
    g_array_append_val(requests, request);
    for (size_t sent = 0; sent < message->len; sent += PIECE) {
        MPI_Isend(message->str + sent, (int)MIN(PIECE, message->len - sent), MPI_BYTE, to, TAG, MPI_COMM_WORLD,
                  &request);
        g_array_append_val(requests, request);
    }
}

static void finish_sending(GArray *requests)
{
    if (requests->len)
        MPI_Waitall((int)requests->len, HA_AT(MPI_Request, requests, 0), MPI_STATUSES_IGNORE);
    g_array_unref(requests);
}

static bool append_rows(void *store, ha_wire *message)
{
    return ha_store_unpack(store, message);
}

static void merge_message(const GString *message, ha_merger *merge, void *into)
{
    ha_wire wire = ha_wire_over(message);
    if ((merge ? merge : append_rows)(into, &wire))
        return;
    fputs("hccl-audit: a message between processes is malformed; do all nodes run the same version?\n", stderr);
    ha_team_abort(HA_EXIT_CANNOT_RUN);
}

static void receive(ha_team *team, int from, ha_merger *merge, void *into)
{
    uint64_t size;
    MPI_Recv(&size, 1, MPI_UINT64_T, from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    GString message = {g_malloc(size + 1), size, size + 1};
    for (size_t got = 0; got < size; got += PIECE)
        MPI_Recv(message.str + got, (int)MIN(PIECE, size - got), MPI_BYTE, from, TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    team->bytes_received += (int64_t)size;
    merge_message(&message, merge, into);
    g_free(message.str);
}

void ha_team_reduce(ha_team *team, ha_store *store, ha_merger *merge)
{
    int rounds = 0;
    for (int distance = 1; distance < team->size; distance *= 2, rounds++) {
        if (team->rank & distance) {
            g_autoptr(GString) message = g_string_new(NULL);
            GArray *requests = HA_ARRAY(MPI_Request);
            ha_store_pack(store, message);
            start_sending(message, team->rank - distance, requests);
            finish_sending(requests);
            return;
        }
        if (team->rank + distance < team->size)
            receive(team, team->rank + distance, merge, store);
    }
    team->rounds = MAX(team->rounds, rounds);
}

void ha_team_broadcast(ha_team *team, ha_store *store)
{
    if (team->size == 1)
        return;
    g_autoptr(GString) message = g_string_new(NULL);
    if (team->rank == 0)
        ha_store_pack(store, message);
    uint64_t size = message->len;
    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    g_string_set_size(message, size);
    for (size_t done = 0; done < size; done += PIECE)
        MPI_Bcast(message->str + done, (int)MIN(PIECE, size - done), MPI_BYTE, 0, MPI_COMM_WORLD);
    if (team->rank != 0)
        merge_message(message, NULL, store);
}

void ha_team_share(ha_team *team, ha_store *store)
{
    ha_team_reduce(team, store, NULL);
    if (team->rank != 0)
        ha_store_drop_rows(store);
    ha_team_broadcast(team, store);
}

void ha_team_exchange(ha_team *team, GString *const *outgoing, const bool *expected, ha_merger *merge, void *into)
{
    GArray *requests = HA_ARRAY(MPI_Request);
    for (int peer = 0; peer < team->size; peer++)
        if (outgoing[peer])
            start_sending(outgoing[peer], peer, requests);
    for (int peer = 0; peer < team->size; peer++)
        if (expected[peer])
            receive(team, peer, merge, into);
    finish_sending(requests);
}

#define ERROR_COLUMNS(C) C(TEXT, message)
#define ERROR_TABLES(T) T(errors, error_row, ERROR_COLUMNS, "why a process cannot go on")
ERROR_TABLES(HA_AS_ROW_TYPE)

bool ha_team_agree(ha_team *team, GError **error)
{
    if (team->size == 1)
        return !*error;
    const ha_schema schemas[] = {ERROR_TABLES(HA_AS_SCHEMA)};
    struct {
        ha_store store;
        ERROR_TABLES(HA_AS_TABLE)
    } all;
    ha_store_init(&all.store, schemas, G_N_ELEMENTS(schemas));
    if (*error)
        g_array_append_vals(all.errors, &(error_row){ha_keep(&all.store, (*error)->message)}, 1);
    ha_team_share(team, &all.store);
    g_clear_error(error);
    if (all.errors->len)
        ha_fail(error, "%s", HA_AT(error_row, all.errors, 0)->message);
    ha_store_clear(&all.store);
    return !*error;
}
