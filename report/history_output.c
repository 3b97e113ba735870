/* A history as text, as JSON or as a list of hosts to exclude. */
#include "history.h"

enum { DAYS_SHOWN = 14, HOSTS_SHOWN = 12 };

static json_int_t number_in(const json_t *entry, const char *key)
{
    return json_integer_value(json_object_get(entry, key));
}

static int most_faults_first(const void *a, const void *b)
{
    return HA_ORDER(number_in(*(json_t *const *)b, "faults"), number_in(*(json_t *const *)a, "faults"));
}

static json_t *repeat_culprits(const ha_history *self, json_t *all)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    const char *key;
    json_t *entry, *list = json_array();
    json_object_foreach (all, key, entry) {
        const char *name = g_hash_table_lookup(self->names, json_string_value(json_object_get(entry, "server")));
        json_object_set_new(entry, "name", name ? json_string(name) : json_null());
        if (number_in(entry, "faults") > 1)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, most_faults_first);
    for (guint i = 0; i < entries->len; i++)
        json_array_append(list, entries->pdata[i]);
    return list;
}

static char *list_causes(json_t *causes)
{
    GString *out = g_string_new(NULL);
    const char *cause;
    json_t *count;
    json_object_foreach (causes, cause, count)
        g_string_append_printf(out, "%s%s %" JSON_INTEGER_FORMAT, out->len ? ", " : "", cause,
                               json_integer_value(count));
    return g_string_free(out, FALSE);
}

static void print_culprits(const ha_terminal *terminal, const char *label, json_t *entries)
{
    for (size_t i = 0; i < MIN(json_array_size(entries), HOSTS_SHOWN); i++) {
        json_t *entry = json_array_get(entries, i);
        g_autofree char *causes = list_causes(json_object_get(entry, "causes"));
        g_autofree char *device = json_object_get(entry, "device")
                                      ? g_strdup_printf(" device %" JSON_INTEGER_FORMAT, number_in(entry, "device"))
                                      : NULL;
        const char *name = json_string_value(json_object_get(entry, "name"));
        ha_print_item(terminal, i ? "" : label, NULL, 1, "%s%s%s%s: %" JSON_INTEGER_FORMAT " times (%s)",
                      ha_or(name, ""), name ? " " : "", json_string_value(json_object_get(entry, "server")),
                      ha_or(device, ""), number_in(entry, "faults"), causes);
    }
    if (!json_array_size(entries))
        ha_print_item(terminal, label, NULL, 1, "none was a culprit more than once");
    else if (json_array_size(entries) > HOSTS_SHOWN)
        ha_print_item(terminal, "", HA_DIM, 1, "and %zu more, in --json", json_array_size(entries) - HOSTS_SHOWN);
}

static void print_exclude_list(json_t *hosts, FILE *out)
{
    size_t index;
    json_t *entry;
    const char *separator = "";
    json_array_foreach (hosts, index, entry) {
        const char *name = json_string_value(json_object_get(entry, "name"));
        if (number_in(entry, "hardware_faults") > 1 && name) {
            fprintf(out, "%s%s", separator, name);
            separator = ",";
        } else if (number_in(entry, "hardware_faults") > 1) {
            fprintf(stderr, "hccl-audit: %s has repeated faults but no known name; give it in --hosts FILE\n",
                    json_string_value(json_object_get(entry, "server")));
        }
    }
    fputc('\n', out);
}

static json_t *days_in_order(json_t *by_day)
{
    g_autoptr(GPtrArray) days = g_ptr_array_new();
    const char *day;
    json_t *causes, *list = json_array();
    json_object_foreach (by_day, day, causes)
        g_ptr_array_add(days, (void *)day);
    g_ptr_array_sort(days, ha_compare_strings);
    for (guint i = days->len; i--;)
        json_array_append_new(
            list, json_pack("{s:s, s:O}", "day", days->pdata[i], "causes", json_object_get(by_day, days->pdata[i])));
    return list;
}

void ha_show_history(const ha_history *self, const ha_history_options *options, const ha_terminal *terminal)
{
    json_t *days = days_in_order(self->by_day), *hosts = repeat_culprits(self, self->hosts),
           *devices = repeat_culprits(self, self->devices);
    json_t *whole =
        json_pack("{s:i, s:i, s:i, s:i, s:o, s:o, s:o}", "schema", HA_JSON_SCHEMA, "jobs", self->jobs, "faults",
                  self->faults, "unreadable", self->unreadable, "days", days, "hosts", hosts, "devices", devices);
    if (options->exclude_list) {
        print_exclude_list(hosts, terminal->out);
    } else if (options->json) {
        ha_dump_json(json_incref(whole), terminal->out);
    } else {
        fprintf(terminal->out, "%d fault%s in %d job%s\n", self->faults, ha_plural(self->faults), self->jobs,
                ha_plural(self->jobs));
        for (size_t i = 0; i < MIN(json_array_size(days), DAYS_SHOWN); i++) {
            g_autofree char *causes = list_causes(json_object_get(json_array_get(days, i), "causes"));
            ha_print_item(terminal, i ? "" : "Days", NULL, 2, "%s  %s",
                          json_string_value(json_object_get(json_array_get(days, i), "day")), causes);
        }
        print_culprits(terminal, "Hosts", hosts);
        print_culprits(terminal, "Devices", devices);
    }
    json_decref(whole);
}
