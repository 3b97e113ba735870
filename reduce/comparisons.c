/* Says how far each communicator's members could be compared. */
#include "conclude.h"

/* From the weakest claim to the gravest. A communicator takes the last that fits one of its lanes. */
typedef enum { NO_LINES, ALONE, IDENTICAL, ALIGNED, ALIGNED_AROUND_GAPS, NO_OVERLAP, DIFFERS } comparison_grade;
static const char *const comparisons[] = {"no operator lines",
                                          "nothing to compare with",
                                          "identical",
                                          "aligned",
                                          "aligned around lost lines",
                                          "no overlap",
                                          "differs"};

static void set_comparison(ha_comm *comm, comparison_grade grade)
{
    for (size_t i = grade; i < G_N_ELEMENTS(comparisons); i++)
        if (comm->comparison == comparisons[i])
            return;
    comm->comparison = comparisons[grade];
}

void ha_grade_comms(const ha_job *job, const ha_attempt *attempt)
{
    HA_FOR (ha_comm, comm, attempt->comms)
        comm->comparison = comm->ambiguous ? "name shared by several" : comparisons[NO_LINES];
    HA_FOR (ha_lane, lane, attempt->lanes) {
        set_comparison(lane->comm, lane->parties->len < 2 ? ALONE : lane->classes < 2 ? IDENTICAL : ALIGNED);
        HA_EACH (ha_party, party, lane->parties) {
            const ha_outcome *outcome = party->class_row == HA_NONE ? NULL : job->outcomes[party->class_row];
            if (outcome && (outcome->gaps || !outcome->aligned))
                set_comparison(lane->comm, outcome->aligned ? ALIGNED_AROUND_GAPS : NO_OVERLAP);
        }
    }
    HA_FOR (ha_finding, finding, attempt->findings)
        if (finding->cause == HA_OP_MISMATCH && finding->comm)
            set_comparison(finding->comm, DIFFERS);
}

bool ha_was_compared(const ha_comm *comm)
{
    return comm->comparison == comparisons[IDENTICAL] || comm->comparison == comparisons[ALIGNED] ||
           comm->comparison == comparisons[ALIGNED_AROUND_GAPS] || comm->comparison == comparisons[DIFFERS];
}
