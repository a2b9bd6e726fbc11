"""The interior point costs about the same at any C, and the other solvers slow down as C grows.

The cost models are fitted to timings, but fixed, so that a fit takes one path on every machine.
"""

from libc.math cimport INFINITY, pow, sqrt

from ...kernels.function cimport LINEAR
from ...runtime.matrix cimport dense_item, is_sparse
from .features cimport feature_count
from .svm_types cimport AUTO, COORDINATE, INTERIOR, NU_SVC, NU_SVR, ONE_CLASS, SMO, SVR


cdef enum:
    FEW_FEATURES = 20  # the interior point's exact answer then costs little at any C
    MOST_FEATURES = 1000
    SMALL_PAIR = 40  # variables, among many classes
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


cdef double interior_passes(const Matrix* X, double variables) noexcept nogil:
    """Its cost, in passes of coordinate ascent. On long tables it screens most rows out."""
    cdef double columns = X.columns, passes = columns * min(0.7, 4 * sqrt(columns / variables))
    if is_sparse(X):
        return passes * (40 + columns) / (40 + 4.0 * X.starts[X.rows] / X.rows)
    return passes


cdef SolverKind first_linear_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    cdef bint regresses = settings.formulation == SVR or settings.formulation == NU_SVR
    cdef Py_ssize_t rows = variables // (1 + regresses)
    # Shorter tables are separable, so a large C makes them no harder.
    cdef bint is_long = rows > 2 * X.columns
    if variables <= min(X.rows // 4, <Py_ssize_t> SMALL_PAIR):
        return SMO
    if second_solver(settings, X, variables) == INTERIOR and (
        X.columns <= FEW_FEATURES
        or rows <= TINY
        or (is_long and interior_passes(X, variables) < coordinate_passes(settings, X))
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


cdef SolverKind second_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    cdef Py_ssize_t features = feature_count(&settings.kernel, X.columns)
    return INTERIOR if 0 <= features <= min(variables, <Py_ssize_t> MOST_FEATURES) else SMO


cdef double coordinate_patience(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil:
    if settings.solver == AUTO and second_solver(settings, X, variables) == INTERIOR:
        return 20 + 1.5 * interior_passes(X, variables)
    return INFINITY
