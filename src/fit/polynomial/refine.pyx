from libc.math cimport fabs, hypot

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_zeroed
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, has_result
from .model cimport Polynomial, copy_polynomial, evaluate, new_polynomial
from .programs cimport new_curve, set_up_programs, solve_linear
from .rows cimport FIXED, GAP
from .sample cimport Sample, as_matrix


cdef enum:
    MOST_ROUNDS = 12


cdef double SLIGHT = 1e-8  # a share of the optimum


cdef inline bint is_hindered(Form form, const Curve* curve) noexcept nogil:
    """Whether the ridge may have kept the curve from the linear program's optimum."""
    if form == FIXED and curve.loss < 1e-3 * curve.ridge:
        return False
    return curve.ridge > SLIGHT * fabs(curve.objective)


cdef Status set_up_near(
    const Programs* programs, const Curve* curve, Polynomial* nodes, Programs* out, Arena* arena
) noexcept nogil:
    """The same programs, in a basis that is orthonormal on the rows near the curve."""
    cdef Sample near = programs.sample[0]
    cdef Matrix table = as_matrix(&near)
    cdef double* nearness = <double*> take_zeroed(arena, near.stride, sizeof(double))
    cdef Py_ssize_t row
    near.weights = take_doubles(arena, near.stride)
    near.weighted, near.total_weight, near.source = True, 0, NULL
    if arena.failed:
        return NO_MEMORY
    cdef Status status = evaluate(&curve.polynomial, &table, nearness, programs.control)
    if status != OK:
        return status
    for row in range(near.stride):
        nearness[row] = (row < near.rows) / hypot(1, nearness[row] * programs.u.scale)
        near.weights[row] = nearness[row] * nearness[row]
        near.total_weight += near.weights[row]
    status = set_up_programs(&near, nearness, nodes, out, arena, programs.control)
    out.sample, out.u = programs.sample, programs.u
    return status


cdef Status solve_near(
    Programs* programs, Form form, double margin, const Curve* curve, Curve* out
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Polynomial nodes = new_polynomial(programs.polynomial, &arena)
    cdef Programs near
    cdef Status status = set_up_near(programs, curve, &nodes, &near, &arena)
    if status == OK:
        out.side = curve.side
        status = solve_linear(&near, form, margin, out)
        programs.iterations += near.iterations
    close_arena(&arena)
    return status


cdef Status solve_and_refine(
    Programs* programs, Form form, double margin, Curve* curve
) noexcept nogil:
    cdef Status status = solve_linear(programs, form, margin, curve), again = OK
    if not has_result(status) or (status == OK and not is_hindered(form, curve)):
        return status
    cdef Arena arena = new_arena()
    cdef Curve trial = new_curve(programs, &arena)
    cdef double gain, slight
    for _ in range(MOST_ROUNDS):
        if form == GAP and curve.margin > 0.99 * margin:
            break  # x alone separates, so the gap has no greatest width to be worth a wild curve
        again = NO_MEMORY if arena.failed else solve_near(programs, form, margin, curve, &trial)
        if not has_result(again):
            break
        gain, slight = curve.objective - trial.objective, SLIGHT * fabs(curve.objective)
        if gain < -slight:
            break
        status = OK if gain <= slight or status == OK else again
        copy_polynomial(&trial.polynomial, &curve.polynomial)
        curve.margin, curve.loss, curve.objective = trial.margin, trial.loss, trial.objective
        if gain <= slight or (again == OK and not is_hindered(form, &trial)):
            break
    close_arena(&arena)
    return again if again == CANCELLED or again == NO_MEMORY else status
