from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport Strip, algebra
from ...runtime.arena cimport take_doubles, take_zeroed
from ..hinge_sum cimport PANEL
from ..linalg cimport add_scaled, dot, solve_lower
from .sweep cimport MAXIMA, Panel, sweep

cdef double NOISE = 3e-12  # of the terms that cancel in a rewritten column
cdef double TETHER = 1e-18


cdef Frame new_frame(Py_ssize_t columns, const double* squares, Arena* arena) noexcept nogil:
    cdef double* T = take_doubles(arena, columns * columns)
    cdef double* noise = <double*> take_zeroed(arena, columns, sizeof(double))
    cdef Frame frame = Frame(columns, 0, T, squares, take_doubles(arena, MAXIMA + columns), noise)
    if not arena.failed:
        memcpy(frame.squares, squares, columns * sizeof(double))
    return frame


cdef void whiten_panel(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef double* values = <double*> panel.columns.values
    cdef const double* row
    cdef double* column
    cdef Py_ssize_t i, j
    for j in range(panel.columns.count):
        row, column = <const double*> context + j * panel.columns.count, values + j * PANEL
        algebra().add_combination(column, -1, row, Strip(values, j, PANEL), panel.length)
        for i in range(panel.length):
            column[i] = column[i] / row[j] if row[j] != 0 else 0
        totals[MAXIMA + j] += dot(column, column, panel.length)


cdef bint whiten(
    Frame* frame, const Sweeper* sweeper, const Rows* rows, const double* L
) noexcept nogil:
    cdef Py_ssize_t j, k, columns = frame.columns
    cdef double cycles = columns * (2 + columns / 8.0)
    if not sweep(sweeper, rows, whiten_panel, <void*> L, cycles, frame.squares, MAXIMA + columns):
        return False
    for j in range(columns):
        if frame.changes == 0:
            memset(frame.T + j * columns, 0, columns * sizeof(double))
            frame.T[j * (columns + 1)] = 1
        solve_lower(L, columns, columns, frame.T + j * columns)
        frame.squares[j] = frame.squares[MAXIMA + j] / rows.count
    for j in range(columns):
        frame.noise[j] = 0
        for k in range(j + 1):
            frame.noise[j] += NOISE * fabs(frame.T[k * columns + j]) * sqrt(frame.original[k])
    frame.changes += 1
    return True


cdef double noise_in_shortfall(const Frame* frame, const double* w) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(frame.columns if frame.changes else 0):
        total += fabs(w[j]) * sqrt(frame.original[j])
    return NOISE * total


cdef void add_step(const Frame* frame, double* w, double scale, const double* step) noexcept nogil:
    cdef Py_ssize_t j, columns = frame.columns
    for j in range(columns):
        w[j] += scale * (dot(frame.T + j * columns, step, columns) if frame.changes else step[j])


cdef void convert_gradient(const Frame* frame, const double* gradient, double* out) noexcept nogil:
    cdef Py_ssize_t columns = frame.columns
    if frame.changes == 0:
        memcpy(out, gradient, columns * sizeof(double))
        return
    memset(out, 0, columns * sizeof(double))
    algebra().add_combination(out, 1, gradient, Strip(frame.T, columns, columns), columns)


cdef void add_curvature(
    const Frame* frame, const double* curvature, double stiffness, double* matrix
) noexcept nogil:
    cdef Py_ssize_t i, j, columns = frame.columns
    cdef const double* row
    cdef double weight
    for j in range(columns):
        if frame.changes == 0:
            matrix[j * (columns + 1)] += curvature[j]
            continue
        row, weight = frame.T + j * columns, curvature[j] + TETHER * stiffness * frame.original[j]
        for i in range(j, columns):
            add_scaled(matrix + i * columns + j, weight * row[i], row + j, i + 1 - j)
