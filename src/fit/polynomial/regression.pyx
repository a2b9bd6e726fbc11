from libc.string cimport memcpy

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_zeroed
from ...runtime.status cimport NO_MEMORY, OK
from ...solvers.descent cimport descend_squares, scale_losses
from ...solvers.linalg cimport solve_cholesky, solve_upper
from .factor cimport Factor, drop_dependent, factor_sample
from .model cimport Basis, Term, clear_coefficients, list_terms
from .nodes cimport Mapping, exact_mapping, repeat_nodes, spread_nodes, unit_mapping, unmap
from .sample cimport Sample, take_sample
from .wide cimport Wide, exact_sum, plus, times


cdef enum:
    # In a table of up to this many terms in all, a correction in wide arithmetic costs little, and
    # it wins back the digits that cancel when the coefficients are multiplied out.
    MOST_CORRECTED = 2048


cdef inline Wide mapped(double value, double node, double scale) noexcept nogil:
    cdef Wide moved = exact_sum(value, -node)
    return Wide(moved.high * scale, moved.low * scale)  # exact for a power of two


cdef void add_pull(
    const Sample* sample, Py_ssize_t row, const Basis* basis, Mapping y, const double* coef,
    Wide* values, Wide* pulls,
) noexcept nogil:
    """Adds the row's weighted residual times each of its terms."""
    cdef Wide residual = mapped(sample.y[row], y.node, y.scale)
    cdef const Term* term
    cdef Py_ssize_t j
    values[0] = Wide(1, 0)
    for j in range(basis.count):
        term = basis.terms + j
        if j:
            values[j] = times(
                values[term.parent],
                mapped(sample.x[term.column * sample.stride + row], term.node, term.scale),
            )
        residual = plus(residual, times(values[j], Wide(-coef[j], 0)))
    residual = times(residual, Wide(sample.weights[row], 0))
    for j in range(basis.count):
        pulls[j] = plus(pulls[j], times(values[j], residual))


cdef Status solve_exactly(
    const Sample* sample, const Basis* basis, const Factor* factor, Mapping y, Polynomial* curve,
    Arena* arena,
) noexcept nogil:
    cdef Py_ssize_t count = basis.count, row, j
    cdef double* coef = take_doubles(arena, count)
    cdef double* correction = <double*> take_zeroed(arena, count, sizeof(double))
    cdef Wide* pulls = <Wide*> take_zeroed(arena, 2 * count, sizeof(Wide))
    if arena.failed:
        return NO_MEMORY
    memcpy(coef, factor.L + count * factor.width, count * sizeof(double))
    solve_upper(factor.L, count, factor.width, coef)
    if sample.source == NULL and sample.rows * count <= MOST_CORRECTED:
        for row in range(sample.rows):
            add_pull(sample, row, basis, y, coef, pulls + count, pulls)
        for j in range(count):
            correction[j] = pulls[j].high / sample.total_weight
        solve_cholesky(factor.L, count, factor.width, correction)

    cdef Wide total
    for j in range(count):
        total = exact_sum(coef[j], correction[j])
        curve.coef[basis.terms[j].index] = total.high
        curve.remainders[basis.terms[j].index] = total.low
    return OK


cdef Status fit_sample(
    const Sample* sample, Descent* descent, Regression* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Polynomial* curve = &out.curve
    cdef Status status = OK
    cdef Mapping y
    if descent == NULL:
        status = spread_nodes(sample, NULL, curve, control)
        y = exact_mapping(sample, sample.columns)
    else:
        repeat_nodes(sample, curve)
        y = unit_mapping(sample, sample.columns)
    cdef Basis basis = list_terms(curve, arena)
    cdef Factor factor
    if status == OK:
        status = factor_sample(sample, &basis, y, False, &factor, arena, control)
    if status == OK and descent == NULL:
        status = drop_dependent(&factor, &basis, control)
    if status != OK:
        return status

    clear_coefficients(curve)
    if descent == NULL:
        status = solve_exactly(sample, &basis, &factor, y, curve, arena)
        out.loss = (factor.L[factor.width * factor.width - 1] / y.scale) ** 2
    else:
        status = descend_squares(factor.L, curve.terms, descent, curve.coef, control)
        scale_losses(descent, 1 / y.scale / y.scale)
        out.loss = descent.loss
    unmap(curve, y)
    return status


cdef Status fit_regression(
    const Data* data, Descent* descent, Regression* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Sample sample
    cdef Status status = take_sample(data, out.limits, &sample, &arena, control)
    if status == OK:
        status = fit_sample(&sample, descent, out, &arena, control)
    close_arena(&arena)
    return status
