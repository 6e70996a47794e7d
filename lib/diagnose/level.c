#include "diagnose/level.h"

#include <math.h>

/* A few steps are the program's iterations too, unless each holds very many occasions. */
static bool goes_by_steps(const profile *evidence, const double *occasions)
{
    double steps = (double)profile_last_interval(evidence).step;
    double total = 0;
    for (size_t i = 0; i < evidence->intervals.count; i++) total += occasions[i];
    return steps >= RISE_ITERATIONS || (steps > 0 && total < 20 * (steps + 1));
}

/* Without steps the clock is ticks, and the occasions too: they may come with no allocation. */
level_trend level_judge(diagnosis *work, const double *amounts, const double *occasions,
                        double least_events)
{
    const profile *evidence = work->evidence;
    level_trend course = {.by_steps = goes_by_steps(evidence, occasions)};
    rise_bump *bumps = mem_new(evidence->intervals.count, sizeof *bumps);
    work->findings->failed |= !bumps;
    size_t first = series_first_judged(evidence);
    size_t count = 0;
    double position = 0;
    for (size_t i = first; bumps && i < evidence->intervals.count; i++) {
        profile_interval start = series_start_of(evidence, i);
        const profile_interval *end = &evidence->intervals.items[i];
        double length = course.by_steps ? (double)(end->step - start.step)
                                        : (double)(end->tick - start.tick) + occasions[i];
        rise_bump bump = {position, position + length, amounts[i],
                          fmax(fmin(occasions[i], length), 1), i};
        position += length;
        if (amounts[i] <= 0) continue;
        if (length == 0 && count && bumps[count - 1].from == bump.from)
            bumps[count - 1].amount += bump.amount;
        else if (count && bumps[count - 1].from == bump.from)
            bumps[count - 1] =
                (rise_bump){bump.from, bump.to, bump.amount + bumps[count - 1].amount, bump.events,
                            bumps[count - 1].index};
        else bumps[count++] = bump;
    }
    rise_rules rules = {.end = position,
                        .run = position,
                        .least_events = least_events,
                        .least_share = work->live ? 0 : 1.0 / 20};
    if (bumps) course.window = rise_judge(bumps, count, &rules);
    course.iterations =
        course.by_steps ? fmax(course.window.span, course.window.events) : course.window.events;
    mem_free(bumps);
    return course;
}

void level_set_rate(const level_trend *course, finding *found)
{
    found->rising = true;
    found->steps_marked = course->by_steps;
    found->bytes_per_step = course->window.amount / fmax(course->iterations, 1);
    found->since_interval = found->evidence->intervals.items[course->window.first].id;
}
