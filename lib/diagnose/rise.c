#include "diagnose/rise.h"

#include <math.h>

enum { GAPS = 3, LEAST_EVENTS_TO_DOUBT = 3 };

/* The bumps from `first` to the last. */
typedef struct window {
    size_t first;
    double events;
    double amount;
    double moment;     /* the sum of the events' positions */
    double gaps[GAPS]; /* the longest pauses, the longest first */
    double start;
    double last;
} window;

static void extend(window *part, const rise_bump *bumps, size_t count)
{
    const rise_bump *bump = &bumps[--part->first];
    double gap = part->first + 1 < count ? bump[1].from - bump->to : 0;
    for (size_t i = 0; i < GAPS; i++) {
        double shorter = fmin(gap, part->gaps[i]);
        part->gaps[i] = fmax(gap, part->gaps[i]);
        gap = shorter;
    }
    /* The first bump may stand for a long quiet interval, with its events at the very end. */
    double pace = part->events > 0 ? (part->last - bump->to) / part->events : INFINITY;
    double from = fmax(bump->from, bump->to - bump->events * pace);
    part->start = fmin(from, bump->to - (isfinite(pace) ? pace / 2 : 0));
    part->moment += bump->events * (from + bump->to) / 2;
    part->events += bump->events;
    part->amount += bump->amount;
}

static double mean_gap(const window *part)
{
    return (part->last - part->start) / part->events;
}

static bool comes_in_bursts(const window *part, const rise_rules *rules)
{
    return rules->in_bursts && part->gaps[GAPS - 1] > 4 * mean_gap(part);
}

/* Events that come at random leave a pause of seven mean gaps once in a thousand times. */
static bool has_stopped(const window *part, const rise_rules *rules)
{
    bool regular = rules->every_time && part->gaps[0] <= 2 * mean_gap(part);
    double patience = (regular ? 3 : 7) * mean_gap(part);
    if (rules->in_bursts) patience = fmax(patience, 1.5 * part->gaps[GAPS - 1]);
    patience = fmax(patience, fmin(rules->run / 64, (part->last - part->start) / 16));
    return rules->end - part->last > patience;
}

/* The events' mean position, from 0 to 1. It is a half where they are even. */
static double balance(const window *part, const rise_rules *rules)
{
    double end = comes_in_bursts(part, rules) ? part->last : fmax(rules->end, part->last);
    return end > part->start ? (part->moment / part->events - part->start) / (end - part->start)
                             : 0.5;
}

/* The standard error of the balance, if events come at random (Laplace's trend test). */
static double balance_error(const window *part)
{
    return 1 / sqrt(12 * part->events);
}

static bool is_even(const window *part, const rise_rules *rules)
{
    bool few = part->events < RISE_ITERATIONS;
    double longest_gap = (part->last - part->start) * (few ? 0.75 : 0.3);
    return (part->gaps[0] <= longest_gap || part->events < LEAST_EVENTS_TO_DOUBT) &&
           0.5 - balance(part, rules) <= fmax(0.06, (few ? 2.3 : 2.6) * balance_error(part));
}

static double events_between(const rise_bump *bumps, size_t count, double from, double to)
{
    double events = 0;
    for (size_t i = 0; i < count && bumps[i].from < to; i++) {
        const rise_bump *bump = &bumps[i];
        double length = bump->to - bump->from;
        double inside = fmin(bump->to, to) - fmax(bump->from, from);
        if (length > 0) events += bump->events * fmax(inside, 0) / length;
        else if (inside >= 0) events += bump->events;
    }
    return events;
}

/* How many times more events there were just before the window than in it, over as long a time. */
static double slowdown(const window *part, const rise_bump *bumps, const rise_rules *rules)
{
    double end = fmax(rules->end, part->last);
    double length = fmin(end - part->start, part->start - bumps[0].from);
    if (part->first == 0 || length <= 0) return 0;
    double before = events_between(bumps, part->first, part->start - length, part->start);
    double expected = part->events * length / (end - part->start);
    return before > 1.3 * expected + 2 * sqrt(expected) ? before / expected : 0;
}

/* A slower rise after a faster one is either the tail of a cache that is filling, or a leak that a
 * warm-up had hidden. This weighs a level rate against one that keeps falling as it has so far. */
static bool has_levelled(const window *part, double times_slower, const rise_rules *rules)
{
    double decay = log(times_slower);
    double position = balance(part, rules);
    double log_odds = part->events * (decay * position - log(decay / (1 - exp(-decay))));
    return log_odds >= 4.5 && 0.5 - position <= fmax(0.02, balance_error(part));
}

/* Twice the span of the later half of the events, so that a late burst gains nothing from a few
 * early ones. */
static double busy_span(const window *part, const rise_bump *bumps, size_t count)
{
    double later = 0;
    size_t at = count;
    while (at > part->first + 1 && later + bumps[at - 1].events < part->events / 2)
        later += bumps[--at].events;
    const rise_bump *middle = &bumps[at - 1];
    double median =
        middle->to - (middle->to - middle->from) * (part->events / 2 - later) / middle->events;
    return fmin(part->last - part->start, 2.4 * (part->last - median));
}

static rise_verdict judge_window(const window *part, const rise_bump *bumps, size_t count,
                                 const rise_rules *rules)
{
    if (has_stopped(part, rules)) return RISE_NONE;
    if (!is_even(part, rules))
        return part->events >= RISE_ITERATIONS && balance(part, rules) < 0.5 ? RISE_SLOWING
                                                                             : RISE_NONE;
    if (part->events < LEAST_EVENTS_TO_DOUBT) return RISE_NONE;
    double times_slower = slowdown(part, bumps, rules);
    if (times_slower > 0 && !has_levelled(part, times_slower, rules)) return RISE_SLOWING;
    bool enough = part->events >= rules->least_events &&
                  busy_span(part, bumps, count) >= 0.9 * rules->least_share * rules->run;
    return enough ? RISE_STEADY : RISE_SHORT;
}

static bool opens_with_a_stray(const window *part, const rise_bump *bumps, size_t count)
{
    const rise_bump *first = &bumps[part->first];
    return part->first + 1 < count && first->events < 2 && part->gaps[1] < part->gaps[0] / 3 &&
           first[1].from - first->to > 10 * mean_gap(part);
}

/* Every window that reaches the end is tried, and the longest one that is steady wins. A short
 * window may look steady by chance within a rise that is slowing, so unless it has levelled after a
 * faster stretch, it counts only if no longer window finds the rise slowing into it. */
rise rise_judge(const rise_bump *bumps, size_t count, const rise_rules *rules)
{
    rise best = {.verdict = RISE_NONE};
    bool best_has_levelled = false;
    window part = {.first = count, .last = count ? bumps[count - 1].to : 0};
    while (part.first > 0) {
        extend(&part, bumps, count);
        if (opens_with_a_stray(&part, bumps, count)) continue;
        rise_verdict verdict = judge_window(&part, bumps, count, rules);
        bool levelled = verdict == RISE_STEADY && slowdown(&part, bumps, rules) > 0;
        bool overturns = verdict == RISE_SLOWING && !best_has_levelled;
        if (verdict == RISE_NONE || (verdict < best.verdict && !overturns)) continue;
        if (best_has_levelled && !levelled && verdict != RISE_STEADY) continue;
        best_has_levelled |= levelled;
        best = (rise){verdict,
                      bumps[part.first].index,
                      bumps[count - 1].index,
                      part.last - part.start,
                      part.amount,
                      part.events};
    }
    return best;
}
