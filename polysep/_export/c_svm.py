"""An SVM's tables and functions in C: pair values first, then what is made of them."""

from collections.abc import Iterator

from polysep._export.c_classes import class_parts
from polysep._export.c_text import c_constants, c_table
from polysep._export.portable import split_columns
from polysep._formats.machine import Machine

_INPUT = """\
static double $p_input(const double *x, long column)
{{
    return {};
}}"""

_LINEAR = """\
static void $p_add_terms(const double *x, double *values)
{
    for (long column = 0; column < $P_FEATURES; column++) {
        double z = $p_input(x, column);
        for (long pair = 0; pair < $P_PAIRS; pair++)
            values[pair] += z * $p_weights[column * $P_PAIRS + pair];
    }
}"""

_KERNEL_SUM = """\
/* Each vector's kernel value is computed once, and added to every pair that its class is in. */
static void $p_add_terms(const double *x, double *values)
{{
{setup}    for (long own = 0; own < $P_GROUPS; own++) {{
        for (long v = $p_starts[own]; v < $p_starts[own + 1]; v++) {{
{measure}            double kernel = {kernel};
            for (long slot = 0; slot < $P_SLOTS; slot++)
                values[$p_pairs[own * $P_SLOTS + slot]] += kernel * $p_dual[v * $P_SLOTS + slot];
        }}
    }}
}}"""

_FILLED_SETUP = """\
    double z[$P_FILLED];
    for (long j = 0; j < $P_FILLED; j++)
        z[j] = $p_input(x, $p_filled[j]);
"""
# The squared length of the row outside the filled columns, which are in increasing order.
_REST_SETUP = """\
    for (long column = 0, j = 0; column < $P_FEATURES; column++) {
        if (j < $P_FILLED && $p_filled[j] == column)
            j++;
        else
            start += $p_input(x, column) * $p_input(x, column);
    }
"""
_FILLED_LOOP = """\
            const double *vector = $p_vectors + v * $P_FILLED;
            for (long j = 0; j < $P_FILLED; j++)
                sum += {};
"""
_REST_LOOP = """\
            for (long at = $p_rest_starts[v]; at < $p_rest_starts[v + 1]; at++)
                sum += $p_rest[at] * {};
"""
_REST_INPUT = "$p_input(x, $p_rest_columns[at])"

_VALUES = """\
/* The decision value of each pair of classes, or the only one. Returns 0 if one is NaN. */
static int $p_values(const double *x, double *values)
{
    int valid = 1;
    for (long pair = 0; pair < $P_PAIRS; pair++)
        values[pair] = 0;
    $p_add_terms(x, values);
    for (long pair = 0; pair < $P_PAIRS; pair++) {
        values[pair] += $p_intercept[pair];
        valid &= !isnan(values[pair]);
    }
    return valid;
}"""

_REGRESSION = """\
double $p_predict(const double *x)
{
    double value;
    $p_values(x, &value);
    return value;
}"""

_ONE_CLASS = """\
enum { $P_SCORES = 1 };

/* Writes a score that is positive inside the region. */
void $p_decision(const double *x, double *scores)
{
    $p_values(x, scores);
}

/* 1 inside the region, -1 outside, and NAN if the row holds NaN. */
double $p_predict(const double *x)
{
    double value;
    return !$p_values(x, &value) ? NAN : value >= 0 ? 1 : -1;
}"""


def svm_parts(machine: Machine) -> Iterator[str]:
    yield c_constants(PAIRS=len(machine.intercept))
    yield c_table("intercept", machine.intercept)
    if machine.mean is None or machine.scale is None:
        yield _INPUT.format("x[column]")
    else:
        yield c_table("mean", machine.mean)
        yield c_table("scale", machine.scale)
        yield _INPUT.format("(x[column] - $p_mean[column]) / $p_scale[column]")
    if machine.coef is None:
        yield from _kernel_parts(machine)
    else:
        yield c_table("weights", machine.coef.T)
        yield _LINEAR
    yield _VALUES
    if machine.classes is not None:
        yield from class_parts(machine)
    else:
        yield _ONE_CLASS if machine.formulation == "one_class" else _REGRESSION


def _kernel_parts(machine: Machine) -> Iterator[str]:
    yield c_constants(GROUPS=len(machine.n_support), SLOTS=len(machine.dual_coef))
    yield c_table("starts", machine.starts)
    yield c_table("pairs", machine.slot_pairs)
    yield c_table("dual", machine.dual_coef.T)
    if machine.vectors is None:
        yield c_table("support", machine.support)
        yield _KERNEL_SUM.format(setup="", measure="", kernel="$p_input(x, $p_support[v])")
        return
    filled, vectors, rest = split_columns(machine.vectors)
    radial = machine.kernel == "rbf"
    setup, measure = "    double start = 0;\n", "            double sum = start;\n"
    yield c_constants(FILLED=len(filled))
    if len(filled) or radial:
        yield c_table("filled", filled)
    if len(filled):
        yield c_table("vectors", vectors)
        setup += _FILLED_SETUP
        term = "(z[j] - vector[j]) * (z[j] - vector[j])" if radial else "z[j] * vector[j]"
        measure += _FILLED_LOOP.format(term)
    if rest is not None:
        yield c_table("rest", rest.data)
        yield c_table("rest_columns", rest.indices)
        yield c_table("rest_starts", rest.indptr)
        setup += _REST_SETUP * radial
        measure += _REST_LOOP.format(
            f"($p_rest[at] - 2 * {_REST_INPUT})" if radial else _REST_INPUT
        )
    yield _KERNEL_SUM.format(setup=setup, measure=measure, kernel=_kernel_of_sum(machine))


def _kernel_of_sum(machine: Machine) -> str:
    gamma, coef0 = float(machine.gamma), float(machine.coef0)
    return {
        "linear": "sum",
        "rbf": f"exp({-gamma!r} * (sum < 0 ? 0 : sum))",
        "poly": f"pow({gamma!r} * sum + {coef0!r}, {machine.degree})",
        "sigmoid": f"tanh({gamma!r} * sum + {coef0!r})",
    }[machine.kernel]
