/* The vector scan, the templates and the memo must change nothing: on generated logs, mutated at random, each
 * instruction set gives what PCRE2 alone gives. */
#include "unit.h"

#include <glib/gstdio.h>

#include "grammar/rules.h"
#include "same_parse.h"
#include "scan.h"

enum { LOGS = 60, LINES = 700, LOOP = 5 };

/* In these, # is a number of any length, @ a pointer and $ the communicator. */
static const char *const calls[][2] = {
    {"HcclAllReduceInner",
     "tag[AllReduce_$], sendBuf[@], recvBuf[@], count[#], dataType[float32], op[sum], localRank[5], streamId[7],comm[@], deviceLogicId[5]"},
    {"HcclAllGather",
     "tag[AllGather_$], sendBuf[@], recvBuf[(nil)], sendCount[4096], dataType[bfloat16], streamId[7],deviceLogicId[5], capture status[0], model id[none]."},
    {"HcclReduceScatterV2",
     "tag[ReduceScatter_$], sendBuf[@], recvCount[#], dataType[int8], op[max],streamId[9], deviceLogicId[5]"},
    {"HcclReduceScatter",
     "tag[ReduceScatter_$], sendBuf[@], recvCount[#], dataType[int8], reduceOp[max], streamId[9], deviceId[5]"},
    {"HcclAlltoAll",
     "tag[ALLTOALL_$], sendCount[#], recvCount[#], sendType[float16], recvType[float16], streamId[7], deviceLogicId[5]"},
    {"HcclAlltoAllVC",
     "tag[ALLTOALLVC_$], sendBuf[@], sendCountMatrixHash[###], sendType[float16], recvBuf[@], recvType[float16], streamId[7]"},
    {"HcclAllGatherV",
     "tag[AllGatherV_$], sendBuf[@], sendCount[#], recvCounts[#], dataType[HcclDataType(14)], streamId[7], deviceLogicId[5]"},
    {"HcclSendInner",
     "tag[worldCommSendRecv_0_1_$], sendBuf[@], count[#], dataType[bfloat16], streamId[5], deviceLogicId[5]"},
    {"HcclBatchSendRecv", "tag[worldBatchSendRecv_$], itemNum[1], streamId[5], deviceLogicId[5]"},
    {"HcomBroadcast",
     "tag[HcomBroadcast_77_0], ptr[@], count[#], dataType[int64], root[0], group[$], streamId[5], deviceLogicId[5]"},
};

static int below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, (int)limit);
}

static void add_line(GString *log, GRand *random, const char *prefix, const char *source, const char *message, int comm)
{
    int tick = (int)(log->len / 40);
    g_string_append_printf(log, "%s%s(41,python3):2025-11-04-05:%02d:%02d.%03d.%03d [op_base.cc:56] [43]", prefix,
                           source, tick / 60 % 60, tick % 60, below(random, 1000), below(random, 1000));
    for (; *message; message++) {
        if (*message == '#')
            g_string_append_printf(log, "%u", g_rand_int(random) >> below(random, 32));
        else if (*message == '@')
            g_string_append_printf(log, "0x%s%08x", below(random, 20) ? "12c0" : "", g_rand_int(random));
        else if (*message == '$')
            g_string_append_printf(log, "group_name_%d", comm);
        else
            g_string_append_c(log, *message);
    }
    g_string_append_c(log, '\n');
}

static void add_call(GString *log, GRand *random, const char *prefix, size_t kind, int comm)
{
    g_autofree char *entry = g_strdup_printf("Entry-%s:%s", calls[kind][0], calls[kind][1]);
    g_autofree char *exit = g_strdup_printf("%s:success,take time: # us,%s", calls[kind][0], calls[kind][1]);
    if (below(random, 40))
        add_line(log, random, prefix, "[INFO] HCCL", entry, comm);
    if (strstr(entry, "Batch"))
        add_line(log, random, prefix, "[INFO] HCCL",
                 "[HcclBatchSendRecv]SendRecvItem : SendRecvType[1], remoteRank[2], count[#], dataType[11], buf[@].",
                 comm);
    add_line(log, random, prefix, "[INFO] HCCL", exit, comm);
}

static GString *generate(GRand *random, const char *prefix)
{
    static const char *const sources[] = {"[INFO] HCCL",     "[ERROR] HCCL",   "[INFO] RUNTIME",
                                          "[ERROR] RUNTIME", "[WARNING] HCCP", "[DEBUG] GE"};
    GString *log = g_string_new(NULL);
    size_t loop[LOOP];
    for (int i = 0; i < LOOP; i++)
        loop[i] = (size_t)below(random, G_N_ELEMENTS(calls));
    for (int step = 0; step < LINES / 3; step++) {
        add_call(log, random, prefix, loop[step % LOOP], below(random, 10) ? step % LOOP % 2 : 12);
        const char *source = sources[below(random, G_N_ELEMENTS(sources))],
                   *sample = ha_builtin_rules[below(random, ha_builtin_rule_count)].sample;
        if (!below(random, 4))
            add_line(log, random, prefix, source, below(random, 2) ? sample : "copied # bytes to @, success!", 0);
        if (!below(random, 30))
            g_string_append_printf(log, "%s    %s\n", prefix, sample);
    }
    return log;
}

static void mutate(GString *log, GRand *random)
{
    static const char bytes[] = "0123456789abcfx[],.:; \r\nAEHR(!`_\xff";
    for (int changes = below(random, 150); changes; changes--) {
        size_t at = (size_t)below(random, log->len - 1);
        char byte = bytes[below(random, sizeof bytes)], *newline = memchr(log->str + at, '\n', log->len - at);
        int kind = below(random, 8);
        if (kind < 4)
            log->str[at] = byte;
        else if (kind == 4)
            g_string_insert_c(log, (gssize)at, byte);
        else if (kind == 5 || !newline)
            g_string_erase(log, (gssize)at, 1);
        else /* a torn line, with or without its ending */
            g_string_erase(log, (gssize)at, newline - log->str - (gssize)at + (kind == 6));
    }
}

static void check_random_logs(const char *site_file)
{
    static const char *const forms[][2] = {
        {"run/plog/plog-41_1.log", ""}, {"train.out", "worker-3: "}, {"train.out", ""}};
    g_autoptr(ha_rules) rules = ha_rules_new(site_file, NULL);
    assert_non_null(rules);
    int64_t operators = 0;
    guint32 seed = 0;
    for (const ha_kernels *const *kernels = ha_usable_kernels(); *kernels; kernels++) {
        g_setenv("HCCL_AUDIT_VECTORS", (*kernels)->name, TRUE);
        for (int i = 0; i < LOGS; i++) {
            const char *const *form = forms[MAX(0, i % 4 - 1)];
            g_autoptr(GRand) random = g_rand_new_with_seed(++seed);
            g_autoptr(GString) log = generate(random, form[1]);
            mutate(log, random);
            if (!ha_parses_the_same(rules, form[0], log->str, log->len, &operators))
                fail_msg("seed %u differs with %s vectors", seed, (*kernels)->name);
        }
    }
    assert_true(operators > seed * LINES / 6);
}

TEST(gives_what_patterns_alone_give)
{
    check_random_logs(NULL);
}

TEST(gives_the_same_with_site_rules)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_file_set_contents(path,
                        "count copies copied \\d*7 bytes|(?i)SUCCESS!x?\n"
                        "count sums op\\[sum\\], localRanks?\\[[4-6]\n"
                        "ignore ports (and)? specific port\n"
                        "local tasks run faile{1,2}d, [bp]a(se|ra)\n",
                        -1, NULL);
    check_random_logs(path);
    g_unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_what_patterns_alone_give),
                                       cmocka_unit_test(gives_the_same_with_site_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
