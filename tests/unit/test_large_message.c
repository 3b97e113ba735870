/* Run by two MPI processes: a message too large for one MPI count arrives whole. */
#include "unit.h"

#include "../../mpi/team.h"

#define SIZE ((size_t)INT32_MAX + 4096)

static const size_t marked[] = {0, (1 << 30) - 1, 1 << 30, INT32_MAX, SIZE - 1};

static bool check_message(void *checked, ha_wire *message)
{
    assert_int_equal(message->end - message->at, SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++)
        assert_int_equal(message->at[marked[i]], i + 1);
    return *(bool *)checked = true;
}

TEST(a_message_past_two_gigabytes_arrives_whole)
{
    ha_team team;
    assert_true(ha_team_start(&team, NULL));
    assert_int_equal(team.size, 2);
    GString message = {g_malloc0(SIZE), SIZE, SIZE};
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++)
        message.str[marked[i]] = (char)(i + 1);
    bool checked = false;
    ha_team_exchange(&team, (GString *[]){team.rank ? &message : NULL, NULL}, (bool[]){false, !team.rank},
                     check_message, &checked);
    assert_int_equal(checked, team.rank == 0);
    g_free(message.str);
    ha_team_finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_message_past_two_gigabytes_arrives_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
