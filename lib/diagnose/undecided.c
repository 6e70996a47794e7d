/* `undecided`: rising, but it may be a cache that is filling. */
#include <math.h>

#include "diagnose/diagnosis.h"

void undecided_describe(diagnosis *work, const suspect *rising, finding *found)
{
    bool slowing = rising->course.window.verdict == RISE_SLOWING;
    text words = {0};
    diagnosis_describe_amount(found, &words);
    text_add(&words, slowing ? ", still rising but ever more slowly" : ", rising ");
    if (!slowing) diagnosis_describe_rate(found, &words);
    found->title = diagnosis_take(work, &words);

    diagnosis_describe_tensors(found, false, &words);
    if (slowing) {
        text_add(&words, "; that is how a cache fills, but it has not levelled off yet");
    } else {
        text_add(&words, "; it has risen for ");
        text_add_count(&words, (uint64_t)llround(rising->course.iterations),
                       found->steps_marked ? "step" : "iteration");
        text_add(&words, ", too little of the run to tell a leak from a cache that is filling");
    }
    diagnosis_add_detail(work, found, &words);
    found->hint =
        diagnosis_copy(work, "run for longer: a verdict takes about twenty iterations that span a "
                             "twentieth of the run");
}
