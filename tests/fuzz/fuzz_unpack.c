/* Any bytes, as a packed summary and as a packed sequence: refused, or safe to use and to pack again. */
#include "summary.h"

static void try_summary(ha_wire wire)
{
    g_autoptr(ha_summary) summary = ha_summary_new();
    g_autoptr(ha_summary) copy = ha_summary_new();
    g_autoptr(GString) packed = g_string_new(NULL);
    if (!ha_summary_merge_packed(summary, &wire))
        return;
    ha_store_pack(&summary->store, packed);
    wire = ha_wire_over(packed);
    if (!ha_summary_merge_packed(copy, &wire) || copy->events->len != summary->events->len ||
        copy->beats->len != summary->beats->len)
        abort();
}

static void try_sequence(ha_wire wire)
{
    g_autoptr(GPtrArray) sequence = ha_sequence_unpack(&wire);
    size_t length = (size_t)ha_sequence_length(sequence);
    g_autofree uint64_t *keys = g_new(uint64_t, length);
    g_autofree ha_call *calls = g_new(ha_call, length);
    ha_sequence_keys(sequence, keys, NULL);
    ha_sequence_calls(sequence, 0, (int64_t)length, calls);
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    try_summary((ha_wire){bytes, bytes + size, false});
    try_sequence((ha_wire){bytes, bytes + size, false});
    return 0;
}
