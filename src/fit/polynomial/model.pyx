from libc.math cimport isfinite
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from ...kernels.polynomial cimport polynomial_kernels, whole_groups
from ...runtime.arena cimport close_arena, new_arena, take, take_doubles, take_indices
from ...runtime.matrix cimport dense_item
from ...runtime.platform cimport shared_swap
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED
from ...solvers.linalg cimport add_scaled, dot
from .wide cimport Wide, exact_sum, plus, times


cdef enum:
    BLOCKS_PER_TASK = 16


cdef double[LARGEST_BLOCK] ZEROS


cdef Py_ssize_t count_terms(Py_ssize_t columns, Py_ssize_t degree) noexcept nogil:
    cdef Py_ssize_t count = 1, k
    if not 0 <= degree <= MAX_DEGREE or (degree and columns >= MAX_TERMS):
        return -1
    for k in range(1, degree + 1):
        count = count * (columns + k) // k
        if count > MAX_TERMS:
            return -1
    return count


cdef Polynomial new_polynomial(const Polynomial* like, Arena* arena) noexcept nogil:
    cdef Py_ssize_t factors = like.columns * like.degree, terms = like.terms
    cdef double* room = take_doubles(arena, 2 * (factors + terms))
    return Polynomial(
        like.columns, like.degree, terms,
        room, room + factors, room + 2 * factors, room + 2 * factors + terms,
    )


cdef void copy_polynomial(const Polynomial* source, Polynomial* target) noexcept nogil:
    memcpy(target.nodes, source.nodes, source.columns * source.degree * sizeof(double))
    memcpy(target.scales, source.scales, source.columns * source.degree * sizeof(double))
    memcpy(target.coef, source.coef, source.terms * sizeof(double))
    memcpy(target.remainders, source.remainders, source.terms * sizeof(double))


cdef void clear_coefficients(Polynomial* polynomial) noexcept nogil:
    memset(polynomial.coef, 0, polynomial.terms * sizeof(double))
    memset(polynomial.remainders, 0, polynomial.terms * sizeof(double))


cdef inline Py_ssize_t power_in(
    const Term* terms, Py_ssize_t term, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t power = 0
    while term:
        power += terms[term].column == column
        term = terms[term].parent
    return power


cdef Basis list_terms(const Polynomial* polynomial, Arena* arena) noexcept nogil:
    cdef Term* terms = <Term*> take(arena, polynomial.terms, sizeof(Term))
    cdef Py_ssize_t count = 1, parent = 0, column, at
    if terms == NULL:
        return Basis(0, NULL)
    terms[0] = Term(0, 0, 0, 0, 0)
    while count < polynomial.terms:
        for column in range(terms[parent].column, polynomial.columns):
            at = column * polynomial.degree + power_in(terms, parent, column)
            terms[count] = Term(count, parent, column, polynomial.nodes[at], polynomial.scales[at])
            count += 1
        parent += 1
    return Basis(count, terms)


cdef void tabulate(
    const Basis* basis, const double* x, Py_ssize_t stride, const Py_ssize_t* rows,
    Py_ssize_t count, double* block,
) noexcept nogil:
    cdef double[LARGEST_BLOCK] gathered
    cdef const double* values
    cdef const Term* term
    cdef Py_ssize_t i, j
    for j in range(1, basis.count):
        term = basis.terms + j
        values = x + term.column * stride
        if rows != NULL:
            if j == 1 or term.column != basis.terms[j - 1].column:
                for i in range(count):
                    gathered[i] = values[rows[i]]
            values = gathered
        polynomial_kernels().multiply(
            block + term.parent * count, values, term.node, term.scale, count, block + j * count
        )


cdef struct Evaluation:
    const Polynomial* polynomial
    const Matrix* table
    Basis basis
    Py_ssize_t block_rows
    double* scratch  # a block for each worker, of the columns of x and then of the terms
    double* out
    int64_t overflowed


cdef inline void read_column(
    Matrix table, Py_ssize_t first, Py_ssize_t rows, Py_ssize_t column, double* out
) noexcept nogil:
    cdef const double* values = <const double*> table.values
    cdef Py_ssize_t i
    if table.row_stride == 1 and not table.single:
        memcpy(out, values + first + column * table.column_stride, rows * sizeof(double))
    else:
        for i in range(rows):
            out[i] = dense_item(&table, first + i, column)


cdef void evaluate_block(Evaluation* job, Py_ssize_t first, double* x) noexcept nogil:
    cdef const Polynomial* curve = job.polynomial
    cdef Py_ssize_t rows = min(job.block_rows, job.table.rows - first), count = whole_groups(rows)
    cdef Py_ssize_t column, i
    cdef double* f = x + curve.columns * count
    cdef double* out = job.out + first
    for column in range(curve.columns):
        read_column(job.table[0], first, rows, column, x + column * count)
        for i in range(rows, count):
            x[column * count + i] = x[column * count]
    if curve.columns == 1:
        polynomial_kernels().newton(
            curve.coef, curve.nodes, curve.scales, curve.degree, x, count, f
        )
    else:
        for i in range(count):
            f[i] = 1
        tabulate(&job.basis, x, count, NULL, count, f)
        polynomial_kernels().combine(curve.coef, job.basis.count, f, count, f)
    if job.table.columns > curve.columns:
        read_column(job.table[0], first, rows, curve.columns, out)
        add_scaled(out, -1, f, rows)
    else:
        memcpy(out, f, rows * sizeof(double))

    # A product with 0 is NaN just where the other factor is not finite.
    if not isfinite(dot(out, ZEROS, rows)):
        shared_swap(&job.overflowed, 1)


cdef void evaluate_rows(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef Evaluation* job = <Evaluation*> context
    cdef Py_ssize_t size = (job.polynomial.columns + job.basis.count) * job.block_rows, block
    for block in range(index * BLOCKS_PER_TASK, (index + 1) * BLOCKS_PER_TASK):
        if block * job.block_rows < job.table.rows:
            evaluate_block(job, block * job.block_rows, job.scratch + worker * size)


cdef Status evaluate(
    const Polynomial* polynomial, const Matrix* table, double* out, Control* control
) noexcept nogil:
    cdef Py_ssize_t width = polynomial.columns + polynomial.terms, rows = block_rows(width)
    cdef Py_ssize_t tasks = (table.rows - 1) // (rows * BLOCKS_PER_TASK) + 1
    cdef int workers = workers_for(control, tasks, table.rows * (2.0 + width))
    cdef Arena arena = new_arena()
    cdef Evaluation job = Evaluation(
        polynomial, table, list_terms(polynomial, &arena), rows,
        take_doubles(&arena, workers * width * rows), out, 0,
    )
    cdef Status status = OK
    if arena.failed:
        status = NO_MEMORY
    elif not run_tasks(control, workers, evaluate_rows, &job, tasks):
        status = CANCELLED
    elif job.overflowed:
        status = OVERFLOWED
    close_arena(&arena)
    return status


cdef Py_ssize_t raised(
    const Term* terms, const Py_ssize_t* first_child, Py_ssize_t term, Py_ssize_t column
) noexcept nogil:
    """The term with one more power of a column. `term` is not of the highest degree."""
    if column >= terms[term].column:
        return first_child[term] + column - terms[term].column
    return raised(
        terms, first_child, raised(terms, first_child, terms[term].parent, column),
        terms[term].column,
    )


cdef void expand_line(
    const Polynomial* polynomial, Py_ssize_t column, double origin, const Py_ssize_t* line,
    Py_ssize_t length, Wide* coef,
) noexcept nogil:
    """Multiplies out one column's factors, in terms that differ only in their power of it."""
    cdef Py_ssize_t at, k, j
    cdef Wide shift
    for k in range(length - 2, -1, -1):
        at = column * polynomial.degree + k
        shift = exact_sum(origin, -polynomial.nodes[at])
        for j in range(k, length - 1):
            coef[line[j + 1]] = times(coef[line[j + 1]], Wide(polynomial.scales[at], 0))
            coef[line[j]] = plus(coef[line[j]], times(coef[line[j + 1]], shift))


cdef Status expand(const Polynomial* polynomial, const double* origin, double* out) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef const Term* terms = list_terms(polynomial, &arena).terms
    cdef Wide* coef = <Wide*> take(&arena, polynomial.terms, sizeof(Wide))
    cdef Py_ssize_t* first_child = take_indices(&arena, polynomial.terms)
    if arena.failed:
        close_arena(&arena)
        return NO_MEMORY

    cdef Py_ssize_t[MAX_DEGREE + 1] line
    cdef Py_ssize_t column, term, length
    for term in range(polynomial.terms):
        coef[term], first_child[term] = Wide(polynomial.coef[term], polynomial.remainders[term]), 0
        if term and not first_child[terms[term].parent]:
            first_child[terms[term].parent] = term
    for column in range(polynomial.columns):
        for term in range(polynomial.terms):
            if not first_child[term]:
                break
            if power_in(terms, term, column):
                continue
            line[0], length = term, 1
            while first_child[line[length - 1]]:
                line[length] = raised(terms, first_child, line[length - 1], column)
                length += 1
            expand_line(polynomial, column, origin[column] if origin else 0, line, length, coef)

    cdef Status status = OK
    for term in range(polynomial.terms):
        out[term] = coef[term].high
        if not isfinite(out[term]):
            status = OVERFLOWED
    close_arena(&arena)
    return status
