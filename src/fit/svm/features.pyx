"""Explicit features for the linear and the polynomial kernel.

(γ x·z + c)^d is (u·v)^d for u = (√γ x, √c), so its features are the monomials of degree d in u,
each times the root of its multinomial coefficient.
"""

from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport algebra
from ...kernels.function cimport LINEAR, POLY
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_indices
from ...runtime.status cimport NO_MEMORY, UNSUPPORTED
from ...solvers.hinge_sum cimport PANEL
from ...solvers.primal.feature_map cimport Features, fill_columns
from ...solvers.primal.primal cimport solve_primal
from ...solvers.primal.span cimport solve_in_span


cdef enum:
    MOST_FEATURES = 4096
    MOST_DEGREE = 64


cdef struct Monomials:
    const Matrix* X
    Kernel kernel
    Py_ssize_t variables  # the length of u; their pure powers come first
    Py_ssize_t mixed
    Py_ssize_t* factors  # for each mixed monomial, `degree` places in u
    double* weights


cdef inline Kernel with_a_degree(const Kernel* kernel) noexcept nogil:
    """Degree 0 is the constant 1, restated so that its one monomial has a factor."""
    return kernel[0] if kernel.degree else Kernel(POLY, 1, 0, 1)


cdef Py_ssize_t feature_count(const Kernel* kernel, Py_ssize_t columns) noexcept nogil:
    cdef Kernel poly = with_a_degree(kernel)
    cdef double count = 1
    cdef int k
    if kernel.kind == LINEAR:
        return columns if columns <= MOST_FEATURES else -1
    if kernel.kind != POLY or poly.coef0 < 0 or poly.gamma < 0 or poly.degree > MOST_DEGREE:
        return -1
    for k in range(poly.degree):
        count = count * (columns + (poly.coef0 > 0) + k) / (k + 1)
    return <Py_ssize_t> count if count <= MOST_FEATURES else -1


cdef void fill_monomials(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Monomials* terms = <const Monomials*> context
    cdef double root = sqrt(terms.kernel.gamma), constant = sqrt(terms.kernel.coef0)
    cdef Py_ssize_t i, j, k, degree = terms.kernel.degree
    cdef double base[PANEL]
    cdef double* column
    cdef const double* factor
    fill_columns(terms.X, rows, count, panel)
    for j in range(terms.variables):
        column = panel + j * PANEL
        for i in range(count):
            column[i] = root * column[i] if j < terms.X.columns else constant
    for j in range(terms.mixed):
        column = panel + (terms.variables + j) * PANEL
        for i in range(count):
            column[i] = terms.weights[j]
        for k in range(degree):
            factor = panel + terms.factors[j * degree + k] * PANEL
            algebra().shift_and_scale(column, 0, factor, count)
    for j in range(terms.variables):
        memcpy(base, panel + j * PANEL, count * sizeof(double))
        for _ in range(1, degree):
            algebra().shift_and_scale(panel + j * PANEL, 0, base, count)


cdef void list_mixed(Monomials* terms) noexcept nogil:
    """Steps through the non-decreasing lists of factors, leaving out the pure powers."""
    cdef Py_ssize_t factors[MOST_DEGREE]
    cdef Py_ssize_t k, last, run, found = 0, degree = terms.kernel.degree
    cdef double ways
    memset(factors, 0, sizeof(factors))
    while found < terms.mixed:
        last = degree - 1
        while factors[last] == terms.variables - 1:
            last -= 1
        factors[last] += 1
        for k in range(last + 1, degree):
            factors[k] = factors[last]
        if factors[0] == factors[degree - 1]:
            continue
        ways, run = 1, 0
        for k in range(degree):
            run = run + 1 if k and factors[k] == factors[k - 1] else 1
            ways = ways * (k + 1) / run
            terms.factors[found * degree + k] = factors[k]
        terms.weights[found] = sqrt(ways)
        found += 1


cdef Monomials list_monomials(const Kernel* kernel, const Matrix* X, Arena* arena) noexcept nogil:
    cdef Monomials terms
    terms.X, terms.kernel = X, with_a_degree(kernel)
    terms.variables = X.columns + (terms.kernel.coef0 > 0)
    terms.mixed = feature_count(kernel, X.columns) - terms.variables
    terms.factors = take_indices(arena, terms.mixed * terms.kernel.degree)
    terms.weights = take_doubles(arena, terms.mixed)
    if not arena.failed:
        list_mixed(&terms)
    return terms


cdef Status solve_with_features(
    const Kernel* kernel,
    const Matrix* X,
    Dual* dual,
    const Limits* limits,
    double* coef,
    Certificate* out,
    Control* control,
) noexcept nogil:
    cdef Features features = Features(feature_count(kernel, X.columns), fill_columns, X, dual.row)
    if features.count < 0:
        return UNSUPPORTED
    cdef Arena arena = new_arena()
    cdef Status status = NO_MEMORY
    cdef Monomials terms
    if kernel.kind == POLY:
        terms = list_monomials(kernel, X, &arena)
        features.fill, features.context = fill_monomials, &terms
    solve = solve_in_span if features.count > 1.5 * dual.size + 16 else solve_primal
    if not arena.failed:
        status = solve(&features, dual, limits, coef, out, control)
    close_arena(&arena)
    return status
