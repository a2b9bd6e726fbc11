from libc.math cimport fabs
from libc.stdint cimport int32_t
from libc.string cimport memset

from ..coordinate cimport DENSE_MULTIPLE, CoordinateKernels, Row, Sweep, Variable, row_cost
from ..dispatch cimport COORDINATE, register_table
from ..lanes cimport LANES, lane_sum, load, prefetch, splat, store, vec


cdef enum:
    RUN = DENSE_MULTIPLE // LANES


cdef extern from "pair.h" nogil:
    ctypedef struct pair:
        pass
    pair make_pair(double first, double second)
    double pair_item(pair p, int index)
    pair add_scaled(pair total, double factor, pair p)


cdef inline double dense_dot(const Row* row, const double* w) noexcept nogil:
    cdef Py_ssize_t k, j = 0
    cdef vec sums[RUN]
    for k in range(RUN):
        sums[k] = splat(0)
    while j < row.length:
        for k in range(RUN):
            sums[k] += load(row.values + j + k * LANES) * load(w + j + k * LANES)
        j += DENSE_MULTIPLE
    for k in range(1, RUN):
        sums[0] += sums[k]
    return lane_sum(sums[0])


cdef inline double dot(const Row* row, const double* w) noexcept nogil:
    if row.indices == NULL:
        return dense_dot(row, w)
    cdef double even = 0, odd = 0
    cdef Py_ssize_t j
    for j in range(0, row.length - 1, 2):
        even += row.values[j] * w[row.indices[j]]
        odd += row.values[j + 1] * w[row.indices[j + 1]]
    if row.length & 1:
        even += row.values[row.length - 1] * w[row.indices[row.length - 1]]
    return even + odd


cdef inline void fetch_row(const Row* row) noexcept nogil:
    prefetch(row.values)
    prefetch(row.values + min(row.length, 8))
    prefetch(row.values + min(row.length, 16))
    prefetch(row.values + min(row.length, 24))
    if row.indices != NULL:
        prefetch(row.indices)
        prefetch(row.indices + min(row.length, 16))


cdef void find_residuals(
    const Row* rows, const Py_ssize_t* listed, Py_ssize_t count, const double* w,
    const double* target, double* residual,
) noexcept nogil:
    cdef Row last = Row(NULL, NULL, 0)
    cdef double product = 0
    cdef Py_ssize_t i, k
    for k in range(count):
        fetch_row(rows + listed[min(k + 6, count - 1)])
        i = listed[k]
        if rows[i].values != last.values or rows[i].length != last.length:
            last, product = rows[i], dot(rows + i, w)
        residual[i] = target[i] - product


cdef void add(const Row* row, double factor, double* w) noexcept nogil:
    cdef const double* x = row.values
    cdef const int32_t* indices = row.indices
    cdef Py_ssize_t j = 0, length = row.length
    if indices != NULL:
        for j in range(length):
            w[indices[j]] += factor * x[j]
        return
    while j < length:
        store(w + j, load(w + j) + splat(factor) * load(x + j))
        j += LANES


# For sparse rows `shift` is an array of pairs, so that a column costs one load and one store. For
# dense rows it is all the leads and then all the lags.

cdef inline double sparse_shift(const Row* row, const pair* shift, double mix) noexcept nogil:
    cdef const double* values = row.values
    cdef const int32_t* indices = row.indices
    cdef pair even = make_pair(0, 0), odd = make_pair(0, 0)
    cdef Py_ssize_t j, last = row.length - 1
    for j in range(0, last, 2):
        even = add_scaled(even, values[j], shift[indices[j]])
        odd = add_scaled(odd, values[j + 1], shift[indices[j + 1]])
    if row.length & 1:
        even = add_scaled(even, values[last], shift[indices[last]])
    even = add_scaled(even, 1, odd)
    return pair_item(even, 0) + mix * pair_item(even, 1)


cdef inline void move_sparse(const Row* row, pair move, pair* shift) noexcept nogil:
    cdef const double* values = row.values
    cdef const int32_t* indices = row.indices
    cdef Py_ssize_t j
    for j in range(row.length):
        shift[indices[j]] = add_scaled(shift[indices[j]], values[j], move)


cdef inline double dense_shift(
    const Row* row, const double* shift, double mix, const double* next_row
) noexcept nogil:
    """Also asks for the next row, which the hardware could not foresee."""
    cdef const double* x = row.values
    cdef Py_ssize_t k, at, j = 0, length = row.length
    cdef vec lead[RUN]
    cdef vec lag[RUN]
    cdef vec total = splat(0)
    for k in range(RUN):
        lead[k] = lag[k] = splat(0)
    while j < length:
        prefetch(next_row + j)
        prefetch(next_row + j + DENSE_MULTIPLE // 2)
        for k in range(RUN):
            at = j + k * LANES
            lead[k] += load(x + at) * load(shift + at)
            lag[k] += load(x + at) * load(shift + length + at)
        j += DENSE_MULTIPLE
    for k in range(RUN):
        total += lead[k] + splat(mix) * lag[k]
    return lane_sum(total)


cdef inline void move_dense(const Row* row, pair move, double* shift) noexcept nogil:
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, length = row.length
    cdef vec items, lead = splat(pair_item(move, 0)), lag = splat(pair_item(move, 1))
    while j < length:
        items = load(x + j)
        store(shift + j, load(shift + j) + lead * items)
        store(shift + length + j, load(shift + length + j) + lag * items)
        j += LANES


cdef void sweep(
    Sweep* state, Variable* variables, Py_ssize_t* order, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    cdef Sweep now = state[0]
    cdef Variable* variable
    cdef const double* next_row
    cdef double slope, lead, move, drag
    cdef Py_ssize_t k
    cdef int group
    for k in range(first, end):
        prefetch(variables + order[min(k + 8, end - 1)])
        fetch_row(&variables[order[min(k + 3, end - 1)]].row)
        variable = variables + order[k]
        group = now.split & (variable.bound < 0)
        if now.growth > 0:
            now.pace += now.growth
            now.mix = 1 / (now.pace * now.pace)
        slope = variable.residual - now.lead_pull[group] - now.mix * now.lag_pull[group]
        if variable.row.indices == NULL:
            next_row = variables[order[min(k + 1, end - 1)]].row.values
            slope -= dense_shift(&variable.row, now.shift, now.mix, next_row)
        else:
            slope -= sparse_shift(&variable.row, <pair*> now.shift, now.mix)
        lead = variable.lead + now.pace * variable.step * slope
        lead = min(max(lead, min(variable.bound, 0.0)), max(variable.bound, 0.0))
        move = lead - variable.lead
        order[now.kept] = order[k]
        now.cost += row_cost(&variable.row)
        if move == 0:
            now.kept += fabs(slope) <= now.reach
            continue
        now.kept += 1
        now.steepest = max(now.steepest, fabs(slope))
        drag = move * now.pace * (1 - now.pace)
        variable.lead = lead
        variable.lag += drag
        now.lead_pull[group] += now.penalty * move
        now.lag_pull[group] += now.penalty * drag
        if variable.row.indices == NULL:
            move_dense(&variable.row, make_pair(move, drag), now.shift)
        else:
            move_sparse(&variable.row, make_pair(move, drag), <pair*> now.shift)
    state[0] = now


cdef void fold_shift(const Sweep* state, bint dense, double* w, Py_ssize_t width) noexcept nogil:
    cdef const double* shift = state.shift
    cdef double mix = state.mix
    cdef Py_ssize_t j
    if dense:
        for j in range(width):
            w[j] += shift[j] + mix * shift[width + j]
    else:
        for j in range(width):
            w[j] += shift[2 * j] + mix * shift[2 * j + 1]
    memset(state.shift, 0, 2 * width * sizeof(double))


cdef CoordinateKernels table = CoordinateKernels(find_residuals, add, sweep, fold_shift)
register_table(COORDINATE, &table)
