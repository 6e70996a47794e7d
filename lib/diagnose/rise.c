#include "diagnose/rise.h"

#include <math.h>

enum { GAPS = 3, LEAST_EVENTS_TO_DOUBT = 3 };

/* The bumps from `first` to the last. */
typedef struct window {
    size_t first;
    double events;
    double amount;
    double moment; /* the sum of the events' positions */
    double amount_moment;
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
    part->amount_moment += bump->amount * (from + bump->to) / 2;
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
    double patience = 7 * mean_gap(part);
    if (rules->every_time && part->events >= RISE_ITERATIONS / 2.0)
        patience = fmin(patience, fmax(3 * mean_gap(part), 2.2 * part->gaps[0]));
    if (rules->in_bursts) patience = fmax(patience, 1.5 * part->gaps[GAPS - 1]);
    if (comes_in_bursts(part, rules))
        patience = fmax(patience, fmin(4 * part->gaps[GAPS - 1], (part->last - part->start) / 12));
    patience = fmax(patience, fmin(rules->run / 64, (part->last - part->start) / 16));
    return rules->end - part->last > patience;
}

/* The events' mean position, from 0 to 1; or the amount's, if that is later, since the events of a
 * long interval are only estimated. It is a half where they are even. */
static double balance(const window *part, const rise_rules *rules)
{
    double end = comes_in_bursts(part, rules) ? part->last : fmax(rules->end, part->last);
    double mean = fmax(part->moment / part->events, part->amount_moment / part->amount);
    return end > part->start ? (mean - part->start) / (end - part->start) : 0.5;
}

/* The standard error of the balance, if events come at random (Laplace's trend test). */
static double balance_error(const window *part)
{
    return 1 / sqrt(12 * part->events);
}

static bool has_a_hole(const window *part)
{
    double longest_gap = (part->last - part->start) * (part->events < RISE_ITERATIONS ? 0.75 : 0.3);
    return part->gaps[0] > longest_gap;
}

/* Clocks are uneven, so however many events there are, some lean is allowed. */
static bool leans_early(const window *part, const rise_rules *rules, double lean, double errors)
{
    return 0.5 - balance(part, rules) > fmax(lean, errors * balance_error(part));
}

static double weight_between(const rise_bump *bumps, size_t count, double from, double to,
                             bool by_amount)
{
    double events = 0;
    for (size_t i = 0; i < count && bumps[i].from < to; i++) {
        const rise_bump *bump = &bumps[i];
        double length = bump->to - bump->from;
        double inside = fmin(bump->to, to) - fmax(bump->from, from);
        double weight = by_amount ? bump->amount : bump->events;
        if (length > 0) events += weight * fmax(inside, 0) / length;
        else if (inside >= 0) events += weight;
    }
    return events;
}

/* How many times busier it was just before the window than in it; 1 if that could be chance. */
static double slowdown(const window *part, const rise_bump *bumps, const rise_rules *rules,
                       bool by_amount)
{
    double end = fmax(rules->end, part->last);
    double length = fmin(end - part->start, part->start - bumps[0].from);
    if (part->first == 0 || length <= 0) return 1;
    double before =
        weight_between(bumps, part->first, part->start - length, part->start, by_amount);
    double expected = (by_amount ? part->amount : part->events) * length / (end - part->start);
    bool more = before > 1.3 * expected + 2 * sqrt(expected);
    bool fewer = before < expected / 2 - sqrt(expected);
    return more || fewer ? before / expected : 1;
}

/* Whether the events keep far closer to a straight line than random ones ever do. */
static bool is_clockwork(const window *part, const rise_bump *bumps, size_t count)
{
    double so_far = 0;
    for (size_t i = part->first; i < count; i++) {
        so_far += bumps[i].events;
        double due = part->events * (bumps[i].to - part->start) / (part->last - part->start);
        if (fabs(so_far - due) > fmax(0.3 * sqrt(part->events), part->events / 50)) return false;
    }
    return count - part->first >= RISE_ITERATIONS;
}

/* A slower rise after a faster one is either the tail of a cache that is filling, or a leak that a
 * warm-up had hidden. This weighs a level rate against one that keeps falling as it has so far. */
static bool has_levelled(const window *part, const rise_bump *bumps, size_t count,
                         const rise_rules *rules)
{
    double times_slower =
        fmax(slowdown(part, bumps, rules, false), slowdown(part, bumps, rules, true));
    if (times_slower <= 1 || leans_early(part, rules, 0.02, 1)) return false;
    double decay = log(times_slower);
    double log_odds =
        part->events * (decay * balance(part, rules) - log(decay / (1 - exp(-decay))));
    return log_odds >= 4.5 || is_clockwork(part, bumps, count);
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

/* `out_firm` is set for a verdict that a longer window cannot reverse. */
static rise_verdict judge_window(const window *part, const rise_bump *bumps, size_t count,
                                 const rise_rules *rules, bool *out_firm)
{
    *out_firm = false;
    if (part->events < LEAST_EVENTS_TO_DOUBT || has_stopped(part, rules) || has_a_hole(part))
        return RISE_NONE;
    bool few = part->events < RISE_ITERATIONS;
    if (leans_early(part, rules, 0.09, few ? 2.3 : 2.6)) {
        *out_firm =
            part->last - part->start >= rules->run / 4 && leans_early(part, rules, 0.17, 3.2);
        return few ? RISE_NONE : RISE_SLOWING;
    }
    double times_slower = slowdown(part, bumps, rules, false);
    bool levelled = times_slower > 1 && has_levelled(part, bumps, count, rules);
    if (times_slower > 1 && !levelled) return RISE_SLOWING;
    bool enough = part->events >= rules->least_events &&
                  busy_span(part, bumps, count) >= 0.9 * rules->least_share * rules->run;
    *out_firm = enough && (levelled || times_slower < 1);
    return enough ? RISE_STEADY : RISE_SHORT;
}

static bool opens_with_a_stray(const window *part, const rise_bump *bumps, size_t count)
{
    const rise_bump *first = &bumps[part->first];
    return part->first + 1 < count && first->events < 2 && part->gaps[1] < part->gaps[0] / 3 &&
           first[1].from - first->to > 10 * mean_gap(part);
}

/* Every window that reaches the end is tried, from the shortest, and a longer one overrules it: a
 * short window may look steady by chance within a rise that is slowing. */
rise rise_judge(const rise_bump *bumps, size_t count, const rise_rules *rules)
{
    rise best = {.verdict = RISE_NONE};
    bool best_is_firm = false;
    window part = {.first = count, .last = count ? bumps[count - 1].to : 0};
    while (part.first > 0) {
        extend(&part, bumps, count);
        if (opens_with_a_stray(&part, bumps, count)) continue;
        bool firm = false;
        rise_verdict verdict = judge_window(&part, bumps, count, rules, &firm);
        if (verdict == RISE_NONE || (best_is_firm && verdict != best.verdict) ||
            (verdict == RISE_SHORT && best.verdict == RISE_STEADY))
            continue;
        best_is_firm |= firm;
        best = (rise){verdict,
                      bumps[part.first].index,
                      bumps[count - 1].index,
                      part.last - part.start,
                      part.amount,
                      part.events,
                      balance(&part, rules),
                      0,
                      part.gaps[0]};
    }
    best.earlier_events = part.events - best.events;
    return best;
}
