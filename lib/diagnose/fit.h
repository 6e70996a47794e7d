/* Fits a curve to a rising quantity: a line, unless something steeper fits far better. */
#ifndef DIAGNOSE_FIT_H
#define DIAGNOSE_FIT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fit_point {
    double x;
    double y;
} fit_point;

enum { FIT_TERMS = 4 };

/* In u, which runs from 0 to 1 over the points: a polynomial, or a + b * exp(rate * u). */
typedef struct fit {
    double first_x;
    double length;
    double last_y;
    double rate; /* 0 for a polynomial */
    double terms[FIT_TERMS];
    bool accelerating;
} fit;

/* The points are in order. False if they are too few, or do not rise. */
bool fit_curve(const fit_point *points, size_t count, fit *out_curve);

/* How far past the last point the curve reaches `y`; negative if it never does. */
double fit_distance_to(const fit *curve, double y);

#endif
