/* The trend test. It is given the moments at which something rose, on any clock, and says whether
 * they come all through a window that reaches the end. docs/method.md gives the reasons. */
#ifndef DIAGNOSE_RISE_H
#define DIAGNOSE_RISE_H

#include <stdbool.h>
#include <stddef.h>

/* "About twenty" iterations: the first and the last are often unlike the rest. */
enum { RISE_ITERATIONS = 18, RISE_LIVE_ITERATIONS = 20 };

/* Something rose by `amount` between two positions, in `events` different iterations. */
typedef struct rise_bump {
    double from;
    double to;
    double amount;
    double events;
    size_t index; /* the caller's */
} rise_bump;

typedef struct rise_rules {
    double end;          /* the position of the end of the evidence */
    double run;          /* the length of the whole run */
    double least_events; /* fewer make it short */
    double least_share;  /* of the run, that the window must span */
    bool every_time;     /* what rises has done so in each of its iterations */
    bool in_bursts;      /* a pause like earlier ones is no end */
} rise_rules;

typedef enum rise_verdict {
    RISE_NONE,    /* nothing, or it has stopped */
    RISE_SLOWING, /* as a cache does while it fills */
    RISE_SHORT,
    RISE_STEADY /* or faster */
} rise_verdict;

typedef struct rise {
    rise_verdict verdict;
    size_t first; /* the window's first and last bump, as the caller's indexes */
    size_t last;
    double span;
    double amount;
    double events;
    double balance;        /* the events' mean position in it, from 0 to 1 */
    double earlier_events; /* before it */
    double longest_pause;
} rise;

/* The bumps are in order, and each has at least one event. */
rise rise_judge(const rise_bump *bumps, size_t count, const rise_rules *rules);

#endif
