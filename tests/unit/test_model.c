#include "unit.h"

#include "result.h"

static int64_t parse(const char *text)
{
    return ha_parse_time(text, strlen(text));
}

TEST(reads_every_spelling_of_a_time)
{
    const int64_t second = INT64_C(1757553611) * HA_SECOND;
    assert_int_equal(parse("2025-09-11-01:20:11.205.312"), second + 205312);
    assert_int_equal(parse("2025-9-11 01:20:11.205312"), second + 205312);
    assert_int_equal(parse("2025-09-11-01:20:11.205"), second + 205000);
    assert_int_equal(parse("2025-02-30-01:20:11"), HA_NONE);
    assert_string_equal(ha_time_to_text(second + 205312).text, "2025-09-11 01:20:11.205");
}

TEST(folds_and_reads_ranges)
{
    g_autoptr(GArray) numbers = ha_parse_ranges("36-63,0-34,70,5");
    g_autofree char *all = ha_ranges(numbers, 9);
    g_autofree char *some = ha_ranges(numbers, 2);
    assert_string_equal(all, "0-34,36-63,70");
    assert_string_equal(some, "0-34,36-63,...");
    assert_null(ha_parse_ranges("3-1"));
    assert_null(ha_parse_ranges("0-4000000000"));
}

TEST(reads_tags_without_splitting_names)
{
    const char text[] = "worldCommSendRecv_2_11_10.0.0.1%eth0_60000_0_17";
    ha_tag tag = ha_read_tag(text, strlen(text));
    assert_true(tag.kind == HA_OP_TRANSFER && tag.from == 2 && tag.to == 11);
    assert_string_equal(tag.comm, "10.0.0.1%eth0_60000_0_17");
    assert_int_equal(ha_op_kind_named("HcclAlltoAllV2", 14), HA_OP_ALL_TO_ALL);
    assert_int_equal(ha_op_kind_named("HcclAlltoAllVV2", 15), HA_OP_ALL_TO_ALL_V);
    assert_int_equal(ha_op_kind_named("HcclGetRankSize", 15), HA_NONE);
}

/* The same random calls, cut into pieces of `piece_size`. */
static ha_sequence *random_sequence(int piece_size, ha_call *calls, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    ha_sequence *sequence = ha_sequence_new();
    ha_piece *piece = NULL;
    int64_t line = 1, ms = INT64_C(1757553611000);
    for (int i = 0; i < count; i++) {
        if (i % piece_size == 0) {
            g_ptr_array_add(sequence, piece = ha_piece_new("file"));
            for (int64_t kind = 1; kind <= 2; kind++)
                ha_piece_add_shape(piece, &(ha_op){.kind = kind, .count = 4096});
        }
        uint32_t index = (uint32_t)g_rand_boolean(random);
        const ha_shape *shape = HA_AT(ha_shape, piece->shapes, index);
        line += 1 << g_rand_int_range(random, 0, 10);
        ms += (1 << g_rand_int_range(random, 0, 17)) - 2;
        calls[i] = (ha_call){shape->op, NULL, line, ms * HA_MILLISECOND};
        calls[i].op.count = INT64_C(1) << g_rand_int_range(random, 10, 35);
        ha_piece_append(piece, shape, index, calls[i].op.count, line, ms);
    }
    return sequence;
}

TEST(a_sequence_survives_cutting_and_packing)
{
    enum { COUNT = 1000, FIRST = 130 };
    g_autofree ha_call *written = g_new(ha_call, COUNT);
    g_autofree ha_call *read = g_new(ha_call, COUNT);
    g_autoptr(GPtrArray) whole = random_sequence(COUNT, written, COUNT);
    g_autoptr(GPtrArray) shorter = random_sequence(COUNT, written, COUNT - 1);
    g_autoptr(GPtrArray) cut = random_sequence(97, written, COUNT);
    assert_true(ha_sequence_fingerprint(whole) == ha_sequence_fingerprint(cut));
    assert_true(ha_sequence_fingerprint(whole) != ha_sequence_fingerprint(shorter));

    g_autoptr(GString) bytes = g_string_new(NULL);
    ha_sequence_pack(cut, bytes);
    ha_wire wire = ha_wire_over(bytes);
    g_autoptr(GPtrArray) unpacked = ha_sequence_unpack(&wire);
    assert_int_equal(ha_sequence_length(unpacked), COUNT);
    ha_sequence_calls(unpacked, FIRST, COUNT - FIRST, read);
    for (int i = FIRST; i < COUNT; i++) {
        assert_memory_equal(&read[i - FIRST].op, &written[i].op, sizeof(ha_op));
        assert_true(read[i - FIRST].line == written[i].line && read[i - FIRST].time == written[i].time);
    }
}

TEST(relayed_heartbeats_fold_to_the_same_samples_in_any_order)
{
    enum { RELAYS = 8000, PARTS = 7 };
    for (int backwards = 0; backwards < 2; backwards++) {
        g_autoptr(ha_summary) all = ha_summary_new();
        for (int part = 0; part < PARTS; part++) {
            g_autoptr(ha_summary) own = ha_summary_new();
            for (int i = backwards ? PARTS - 1 - part : part; i < RELAYS; i += PARTS)
                ha_summary_add_beat(own, &(ha_beat){.event = 1, .priority = (uint64_t)i, .file = "plog"});
            g_autoptr(GString) bytes = g_string_new(NULL);
            ha_store_pack(&own->store, bytes);
            ha_wire wire = ha_wire_over(bytes), cut = {wire.at, wire.end - 1, false};
            assert_false(ha_summary_merge_packed(all, &cut));
            assert_true(ha_summary_merge_packed(all, &wire));
        }
        assert_int_equal(all->beats->len, HA_BEAT_SAMPLES);
        assert_true(ha_summary_wants_beat(all, 1, HA_BEAT_SAMPLES - 1));
        assert_false(ha_summary_wants_beat(all, 1, HA_BEAT_SAMPLES));
        for (int i = 0; i < HA_BEAT_SAMPLES; i++)
            assert_int_equal(HA_AT(ha_beat, all->beats, i)->priority, i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling_of_a_time),
        cmocka_unit_test(folds_and_reads_ranges),
        cmocka_unit_test(reads_tags_without_splitting_names),
        cmocka_unit_test(a_sequence_survives_cutting_and_packing),
        cmocka_unit_test(relayed_heartbeats_fold_to_the_same_samples_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
