/* Faults across a store of results: by cause and day, and by host and device. A host is its address, since a folder
 * such as worker-3 is another machine in every job. */
#include <inttypes.h>

#include "history.h"
#include "rows.h"

enum { HOSTS_OF_ONE_FAULT = 2, DATE = sizeof "2025-11-03" - 1 };

static void increment(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_integer(json_integer_value(json_object_get(object, key)) + 1));
}

static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

/* Running out of memory, or a kernel that fails on many hosts at once, is the job's fault and not the machine's. */
static bool points_at_hardware(const ha_finding_row *finding, guint hosts)
{
    bool device = finding->error && (strstr(finding->error, "ECC") || strstr(finding->error, "SDMA") ||
                                     strstr(finding->error, "AI Core") || strstr(finding->error, "dead device"));
    return hosts <= HOSTS_OF_ONE_FAULT && (device || ha_same(finding->cause, "network"));
}

static void count_culprit(json_t *all, const char *key, const ha_process_row *process, bool per_device,
                          const ha_finding_row *finding, const char *job)
{
    if (!json_object_get(all, key))
        json_object_set_new(all, key,
                            json_pack("{s:s, s:n, s:o*, s:i, s:i, s:{}, s:[]}", "server", process->server, "name",
                                      "device", per_device ? json_integer(process->device) : NULL, "faults", 0,
                                      "hardware_faults", 0, "causes", "jobs"));
    json_t *entry = json_object_get(all, key);
    increment(entry, "faults");
    increment(object_at(entry, "causes"), finding->cause);
    json_array_append_new(json_object_get(entry, "jobs"), json_string(job));
}

/* `counted` holds the hosts and devices that this attempt has already counted against. */
static void count_finding(ha_history *self, const ha_result *result, const ha_finding_row *finding, const char *job,
                          GHashTable *counted)
{
    g_autoptr(GPtrArray) culprits = g_ptr_array_new();
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    HA_EACH (ha_suspect_row, suspect, result->suspects) {
        const ha_process_row *process = ha_process_at(result, suspect->process);
        if (suspect->finding == HA_INDEX(ha_finding_row, result->findings, finding) && process->server) {
            g_ptr_array_add(culprits, (void *)process);
            g_hash_table_add(hosts, (void *)process->server);
        }
    }
    for (guint i = 0; i < culprits->len; i++) {
        const ha_process_row *process = culprits->pdata[i];
        for (int per_device = 0; per_device <= (process->device != HA_NONE); per_device++) {
            json_t *all = per_device ? self->devices : self->hosts;
            g_autofree char *key = per_device ? g_strdup_printf("%s/%" PRId64, process->server, process->device)
                                              : g_strdup(process->server);
            if (g_hash_table_add(counted, g_strdup_printf("%" PRId64 " %s", finding->attempt, key)))
                count_culprit(all, key, process, per_device, finding, job);
            if (points_at_hardware(finding, g_hash_table_size(hosts)) &&
                g_hash_table_add(counted, g_strdup_printf("hardware %" PRId64 " %s", finding->attempt, key)))
                increment(json_object_get(all, key), "hardware_faults");
        }
    }
}

/* Under a Slurm job id, the snippet names each folder after its node. */
static void learn_names(ha_history *self, const ha_result *result, const char *job)
{
    if (!g_ascii_isdigit(*job) || !strchr(".", job[strspn(job, "0123456789_+")]))
        return;
    HA_EACH (ha_process_row, process, result->processes) {
        if (!process->node || !process->server)
            continue;
        const char *name = process->node + strlen(process->node);
        while (name > process->node && !strchr("/!", name[-1]))
            name--;
        const char *known = g_hash_table_lookup(self->addresses, name);
        bool plausible = g_ascii_isalpha(*name) && !g_str_has_prefix(name, "worker-") &&
                         !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")];
        if (plausible && !ha_same(known, process->server))
            g_hash_table_insert(self->addresses, g_strdup(name), g_strdup(known ? "" : process->server));
    }
}

static char *identity_of(const ha_result *result, const ha_finding_row *finding, const char *job)
{
    HA_EACH (ha_suspect_row, suspect, result->suspects) {
        const ha_process_row *process = ha_process_at(result, suspect->process);
        if (suspect->finding == HA_INDEX(ha_finding_row, result->findings, finding) && process->server)
            return g_strdup_printf("%s %" PRId64 " %" PRId64 " %" PRId64 " %s", process->server, process->device,
                                   process->pid, finding->time, finding->summary);
    }
    return g_strdup_printf("%s %d", job, HA_INDEX(ha_finding_row, result->findings, finding));
}

static void read_job(ha_history *self, const char *store, const char *file)
{
    g_autofree char *path = g_build_filename(store, file, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(ha_result) result = ha_read_result(path, HA_READ_FAULTS_ONLY, &error);
    g_autofree char *job = ha_printable(result ? file : error->message);
    if (!result) {
        fprintf(stderr, "hccl-audit: left out: %s\n", job);
        self->unreadable++;
        return;
    }
    job[strlen(job) - strlen(".h5")] = '\0';
    self->jobs++;
    learn_names(self, result, job);
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HA_EACH (ha_finding_row, finding, result->findings) {
        if (!ha_same(finding->verdict, HA_FAULT) || !finding->cause ||
            !g_hash_table_add(self->seen, identity_of(result, finding, job)))
            continue;
        int64_t time = finding->time != HA_NONE ? finding->time
                                                : HA_AT(ha_attempt_row, result->attempts, finding->attempt)->last_time;
        ha_time_text day = ha_time_to_seconds(time);
        day.text[DATE] = '\0';
        increment(object_at(self->by_day, day.text), finding->cause);
        self->faults++;
        count_finding(self, result, finding, job, counted);
    }
}

/* The form of /etc/hosts: an address, then a name. */
static bool read_hosts_file(ha_history *self, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char address[256], name[256];
        lines[i][strcspn(lines[i], "#")] = '\0';
        int fields = sscanf(lines[i], "%255s %255[-a-zA-Z0-9_.]", address, name);
        if (fields == 1)
            return ha_fail(error, "%s:%d: expected an address and a host name", path, i + 1);
        if (fields == 2)
            g_hash_table_insert(self->names, g_strdup(address), g_strdup(name));
    }
    return true;
}

bool ha_print_history(const ha_history_options *options, const ha_terminal *terminal, GError **error)
{
    g_autoptr(GDir) store = g_dir_open(options->store, 0, error);
    if (!store)
        return false;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(store));)
        if (g_str_has_suffix(name, ".h5"))
            g_ptr_array_add(files, g_strdup(name));
    if (!files->len)
        return ha_fail(error, "%s holds no result files; fill it with batch --store", options->store);
    g_ptr_array_sort(files, ha_compare_strings);

    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ha_history self = {json_object(), json_object(), json_object(), names, addresses, seen, 0, 0, 0};
    for (guint i = 0; i < files->len; i++)
        read_job(&self, options->store, files->pdata[i]);
    GHashTableIter pairs;
    void *name, *address;
    for (g_hash_table_iter_init(&pairs, addresses); g_hash_table_iter_next(&pairs, &name, &address);)
        g_hash_table_insert(names, g_strdup(address), g_hash_table_contains(names, address) ? NULL : g_strdup(name));
    bool named = !options->hosts_file || read_hosts_file(&self, options->hosts_file, error);
    if (named)
        ha_show_history(&self, options, terminal);
    json_decref(self.by_day);
    json_decref(self.hosts);
    json_decref(self.devices);
    return named;
}
