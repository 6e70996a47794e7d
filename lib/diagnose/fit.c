#include "diagnose/fit.h"

#include <math.h>

enum { LEAST_POINTS_FOR_A_CURVE = 6, RATE_STEPS = 30, HALVINGS = 80 };

static double basis(const fit *curve, size_t term, double u)
{
    if (curve->rate > 0 && term == 1) return exp(curve->rate * (u - 1));
    double power = 1;
    for (size_t i = 0; i < term; i++) power *= u;
    return power;
}

static double value_at(const fit *curve, double u)
{
    double value = 0;
    for (size_t term = 0; term < FIT_TERMS; term++)
        if (curve->terms[term] != 0) value += curve->terms[term] * basis(curve, term, u);
    return value;
}

/* Points are dense near the end, so each counts for the stretch around it. */
static double weight_of(const fit_point *points, size_t count, size_t at)
{
    return points[at + 1 < count ? at + 1 : at].x - points[at ? at - 1 : 0].x;
}

static void solve(double rows[FIT_TERMS][FIT_TERMS + 1], size_t size, double *out_terms)
{
    for (size_t pivot = 0; pivot < size; pivot++) {
        for (size_t row = 0; row < size; row++) {
            double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (size_t column = pivot; column <= FIT_TERMS; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    }
    for (size_t row = 0; row < FIT_TERMS; row++)
        out_terms[row] = row < size ? rows[row][FIT_TERMS] / rows[row][row] : 0;
}

/* Weighted least squares. Returns the residual. */
static double fit_terms(const fit_point *points, size_t count, size_t size, fit *curve)
{
    double rows[FIT_TERMS][FIT_TERMS + 1] = {{0}};
    for (size_t at = 0; at < count; at++) {
        double u = (points[at].x - curve->first_x) / curve->length;
        double values[FIT_TERMS];
        for (size_t term = 0; term < size; term++) values[term] = basis(curve, term, u);
        for (size_t row = 0; row < size; row++) {
            double weighted = weight_of(points, count, at) * values[row];
            for (size_t column = 0; column < size; column++)
                rows[row][column] += weighted * values[column];
            rows[row][FIT_TERMS] += weighted * (points[at].y - curve->last_y);
        }
    }
    solve(rows, size, curve->terms);
    double residual = 0;
    for (size_t at = 0; at < count; at++) {
        double u = (points[at].x - curve->first_x) / curve->length;
        double error = value_at(curve, u) - (points[at].y - curve->last_y);
        residual += weight_of(points, count, at) * error * error;
    }
    return isfinite(residual) ? residual : INFINITY;
}

/* By golden section, on the logarithm of the rate. */
static double fit_exponential(const fit_point *points, size_t count, fit *curve)
{
    double low = log(0.05);
    double high = log(40);
    for (int i = 0; i < RATE_STEPS; i++) {
        double inset = (high - low) * 0.382;
        curve->rate = exp(low + inset);
        double lower = fit_terms(points, count, 2, curve);
        curve->rate = exp(high - inset);
        if (lower < fit_terms(points, count, 2, curve)) high -= inset;
        else low += inset;
    }
    return fit_terms(points, count, 2, curve);
}

static bool bends_upwards(const fit *curve, size_t size)
{
    double first_half = value_at(curve, 0.5) - value_at(curve, 0);
    double second_half = value_at(curve, 1) - value_at(curve, 0.5);
    return curve->terms[size - 1] > 0 && second_half > 0 && second_half > 1.1 * first_half;
}

bool fit_curve(const fit_point *points, size_t count, fit *out_curve)
{
    if (count < 2 || points[count - 1].x <= points[0].x) return false;
    const fit frame = {.first_x = points[0].x,
                       .length = points[count - 1].x - points[0].x,
                       .last_y = points[count - 1].y};
    *out_curve = frame;
    double best = fit_terms(points, count, 2, out_curve);
    if (!(out_curve->terms[1] > 0)) return false;

    /* A running total of random amounts wanders, so a curve always fits it somewhat better than a
     * line does. Each bolder model must beat the last by a wide margin. */
    static const struct {
        size_t size;
        bool exponential;
        double margin;
    } models[] = {{3, false, 15}, {4, false, 15}, {2, true, 4}};
    double rounding = frame.length * pow(out_curve->terms[1] * 1e-7, 2);
    for (size_t i = 0; i < sizeof models / sizeof *models && count >= LEAST_POINTS_FOR_A_CURVE;
         i++) {
        fit curve = frame;
        double residual = models[i].exponential ? fit_exponential(points, count, &curve)
                                                : fit_terms(points, count, models[i].size, &curve);
        double margin = out_curve->accelerating ? models[i].margin : models[0].margin;
        if ((residual + rounding) * margin >= best || !bends_upwards(&curve, models[i].size))
            continue;
        best = residual;
        *out_curve = curve;
        out_curve->accelerating = true;
    }
    return true;
}

double fit_distance_to(const fit *curve, double y)
{
    double wanted = value_at(curve, 1) + (y - curve->last_y);
    if (y <= curve->last_y) return 0;
    double low = 0;
    double high = 1;
    for (int i = 0; value_at(curve, 1 + high) < wanted; i++) {
        if (i == HALVINGS) return -1;
        high *= 2;
    }
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (value_at(curve, 1 + middle) < wanted) low = middle;
        else high = middle;
    }
    return high * curve->length;
}
