"""The interior point costs about the same at any C, and the other solvers slow down as C grows.
But with few support vectors, no multiplier reaches C and the others are quick. So one of them
may go first on trial, for about a quarter of the interior point's cost.

The cost models are fitted to timings, but fixed, so that a fit takes one path on every machine.
"""

from libc.math cimport INFINITY, pow, sqrt

from ...kernels.function cimport LINEAR
from ...runtime.matrix cimport dense_item, is_sparse
from ...solvers.points cimport cycles_per_value
from .features cimport feature_count
from .outlook cimport looks_easy
from .svm_types cimport AUTO, C_SVC, COORDINATE, INTERIOR, NU_SVC, NU_SVR, ONE_CLASS, SMO, SVR


cdef enum:
    FEW_FEATURES = 20  # the interior point's exact answer then costs little at any C
    MOST_FEATURES = 1000
    SMALL_PAIR = 40  # variables, among many classes
    SHORT_PAIR = 1000  # the same, if it looks easy
    EASY_STEPS = 200  # of SMO, on a problem that looks easy
    FEWEST_STEPS = 40
    TRIAL_FROM = 35  # passes: a share of fewer would not let coordinate ascent finish
    MOST_MATRIX_ROWS = 1500
    SAMPLE = 8


cdef double typical_curvature(const Matrix* X) noexcept nogil:
    """A row's squared length as coordinate ascent sees it, which centres dense rows."""
    cdef double total = 0
    cdef Py_ssize_t j, k, row, other
    for k in range(SAMPLE):
        row = k * X.rows // SAMPLE
        other = (row + X.rows // 3 + 1) % X.rows
        if is_sparse(X):
            for j in range(X.starts[row], X.starts[row + 1]):
                total += (<const double*> X.values)[j] ** 2
        else:
            for j in range(X.columns):
                total += 0.5 * (dense_item(X, row, j) - dense_item(X, other, j)) ** 2
    return total / <double> SAMPLE


cdef double coordinate_passes(const SvmSettings* settings, const Matrix* X) noexcept nogil:
    if settings.formulation == NU_SVC or settings.formulation == ONE_CLASS:
        return 35  # ν takes the place of C, and the rows' scale does not count
    return 10 + 8 * sqrt(settings.C * typical_curvature(X))


cdef inline double dense_passes(double features, double variables) noexcept nogil:
    """The interior point's cost, in passes of coordinate ascent. It screens long tables."""
    return features * min(0.7, 4 * sqrt(features / variables))


cdef double interior_passes(const Matrix* X, double variables) noexcept nogil:
    cdef double columns = X.columns, passes = dense_passes(columns, variables)
    if is_sparse(X):
        return passes * (40 + columns) / (40 + 4.0 * X.starts[X.rows] / X.rows)
    return passes


cdef inline Py_ssize_t row_count(const SvmSettings* settings, Py_ssize_t variables) noexcept nogil:
    return variables // (1 + (settings.formulation == SVR or settings.formulation == NU_SVR))


cdef inline bint may_be_easy(const SvmSettings* settings) noexcept nogil:
    """A trial must not use up a limit on the steps."""
    cdef bint is_free = settings.solver == AUTO and settings.limits.max_iter < 0
    return is_free and settings.formulation in (C_SVC, SVR)


cdef bint favours_interior(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    """Shorter tables are separable, so a large C makes them no harder."""
    cdef bint is_long = row_count(settings, variables) > 2 * X.columns
    return is_long and interior_passes(X, variables) < coordinate_passes(settings, X)


cdef SolverKind first_linear_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    cdef Py_ssize_t rows = row_count(settings, variables)
    cdef bint has_trial = may_be_easy(settings) and interior_passes(X, variables) >= TRIAL_FROM
    if variables <= min(X.rows // 4, <Py_ssize_t> SMALL_PAIR):
        return SMO
    if second_solver(settings, X, variables) == INTERIOR and (
        X.columns <= FEW_FEATURES
        or rows <= TINY
        or (favours_interior(settings, X, variables) and not has_trial)
    ):
        return INTERIOR
    if rows <= TINY or (not is_sparse(X) and rows <= min(X.columns, <Py_ssize_t> MOST_MATRIX_ROWS)):
        return SMO
    return COORDINATE


cdef SolverKind first_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    if settings.solver != AUTO:
        return settings.solver
    if settings.kernel.kind == LINEAR:
        return first_linear_solver(settings, X, variables)
    cdef double features = feature_count(&settings.kernel, X.columns)
    cdef double hardness = pow(min(max(settings.C, 0.5), 100.0), 0.7)
    return INTERIOR if features > 0 and features * features <= 1.5 * variables * hardness else SMO


cdef int64_t smo_trial(
    const Training* training, const Points* points, const Reduction* pair, Control* control
) noexcept nogil:
    cdef const SvmSettings* settings = training.settings
    cdef const Matrix* X = points.matrix
    cdef Py_ssize_t variables = pair.dual.size
    if not may_be_easy(settings) or first_solver(settings, X, variables) != INTERIOR:
        return 0
    cdef double features = feature_count(&settings.kernel, X.columns)
    cdef double steps = 0.5 * features * dense_passes(features, variables)
    steps /= cycles_per_value(points, False)
    cdef bint is_short = training.data.groups > 2 and variables <= SHORT_PAIR
    if not is_short and (row_count(settings, variables) <= TINY or features <= FEW_FEATURES):
        return 0
    if steps < EASY_STEPS and looks_easy(training, points, &pair.groups[0], control):
        return EASY_STEPS
    # A warm start's support vectors would each cost a step's kernel row.
    return <int64_t> steps if steps >= FEWEST_STEPS and training.data.start == NULL else 0


cdef SolverKind second_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    cdef Py_ssize_t features = feature_count(&settings.kernel, X.columns)
    return INTERIOR if 0 <= features <= min(variables, <Py_ssize_t> MOST_FEATURES) else SMO


cdef double coordinate_patience(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    if settings.solver != AUTO or second_solver(settings, X, variables) != INTERIOR:
        return INFINITY
    if favours_interior(settings, X, variables):
        return 8 + 0.25 * interior_passes(X, variables)
    return 20 + 1.5 * interior_passes(X, variables)
