"""Rows go through in batches: decision values, intercepts, votes.

If only labels are wanted and the model has a float32 form, that goes first. A label stands if its
class wins every pair by more than rounding could explain; the other rows are done again in float64.
"""

from libc.math cimport fabs
from libc.string cimport memset

from ...kernels.probability cimport probability_kernels
from ...kernels.tiles cimport MIX, STORE, Points, Sink, get_item, new_sink, round_up
from ...runtime.arena cimport Arena, close_arena, new_arena, take, take_doubles, take_indices
from ...runtime.matrix cimport dense_address, is_sparse, item_bytes, read_row
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED
from ...solvers.gram cimport spread
from ...solvers.linalg cimport dot
from ...solvers.points cimport Subset
from .compress cimport compressed
from .predictor cimport Packed
from .svm_types cimport coef_row, pair_count, pair_number
from .terms cimport sum_pair_terms


cdef enum:
    LONG_BATCH = 48 * 640
    CACHED_ITEMS = 1 << 15
    LEAST_BATCHES = 12
    UNDECIDED = -1


cdef struct Job:
    const Predictor* predictor
    const Packed* packed
    const Matrix* X
    const Py_ssize_t* index  # the rows to do; NULL for all
    Py_ssize_t count
    double* values
    Py_ssize_t* winners
    Control* control
    Py_ssize_t batch_rows
    Status failure


cdef struct Batch:
    const Job* job
    Py_ssize_t first
    Py_ssize_t size
    double* values
    Py_ssize_t task_rows
    double* spare


cdef void linear_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef Batch* batch = <Batch*> context
    cdef Matrix X = batch.job.X[0]
    cdef Py_ssize_t pairs = pair_count(batch.job.predictor.groups), i, pair, at
    cdef const double* row = <const double*> X.values
    cdef const double* coef
    cdef double total
    for i in range(task * batch.task_rows, min((task + 1) * batch.task_rows, batch.size)):
        if not is_sparse(&X):
            row = read_row(&X, batch.first + i, batch.spare + worker * (X.columns + 8))
        for pair in range(pairs):
            coef, total = batch.job.predictor.coef + pair * X.columns, 0
            if is_sparse(&X):
                for at in range(X.starts[batch.first + i], X.starts[batch.first + i + 1]):
                    total += row[at] * coef[X.indices[at]]
            else:
                total = dot(row, coef, X.columns)
            batch.values[i * pairs + pair] = total


cdef Status linear_values(Batch* batch, Arena* arena) noexcept nogil:
    cdef const Matrix* X = batch.job.X
    cdef Control* control = batch.job.control
    cdef double cells = X.starts[X.rows] / <double> X.rows if is_sparse(X) else X.columns
    cdef double row_cycles = (cells + 10) * pair_count(batch.job.predictor.groups)
    batch.task_rows = 1 + <Py_ssize_t> (5e4 / row_cycles)
    cdef Py_ssize_t tasks = (batch.size + batch.task_rows - 1) // batch.task_rows
    cdef int workers = workers_for(control, tasks, row_cycles * batch.size)
    batch.spare = take_doubles(arena, 0 if is_sparse(X) else workers * (X.columns + 8))
    if arena.failed:
        return NO_MEMORY
    return OK if run_tasks(control, workers, linear_task, batch, tasks) else CANCELLED


cdef void add_halves(const Batch* batch, const void* halves) noexcept nogil:
    """A pair's value is the sum over one class's vectors plus that over the other's."""
    cdef Py_ssize_t groups = batch.job.predictor.groups, outputs = batch.job.packed.sink.outputs
    cdef Py_ssize_t row, i, j
    cdef bint single = batch.job.packed.single
    cdef double* out = batch.values
    for row in range(batch.size):
        for i in range(groups):
            for j in range(i + 1, groups):
                out[0] = get_item(halves, (row * groups + i) * outputs + coef_row(i, j), single)
                out[0] += get_item(halves, (row * groups + j) * outputs + coef_row(j, i), single)
                out += 1


cdef Matrix rows_of(const Batch* batch, Arena* arena) noexcept nogil:
    cdef Matrix rows = batch.job.X[0]
    rows.rows = batch.size
    if is_sparse(&rows):
        rows.starts += batch.first
    else:
        rows.values = dense_address(&rows, batch.first, 0)
    if batch.job.predictor.points.stay_sparse and is_sparse(&batch.job.predictor.vectors):
        return compressed(&rows, arena)
    return rows


cdef Status kernel_values(const Batch* batch, Arena* arena) noexcept nogil:
    cdef const Job* job = batch.job
    cdef const Packed* packed = job.packed
    cdef const Py_ssize_t* index = job.index
    if index != NULL:
        index += batch.first
    cdef Matrix rows = rows_of(batch, arena) if index == NULL else job.X[0]
    cdef Points points = job.predictor.points
    cdef bint is_lone = job.count == 1 and packed.terms.pairs > 0
    cdef Sink sink = packed.sink
    if is_lone:
        sink = new_sink(STORE, NULL, packed.panels.count, packed.panels.count)
    cdef Py_ssize_t item_size = item_bytes(packed.single and (is_lone or sink.use == MIX))
    sink.out, points.matrix = batch.values, &rows
    if is_lone or sink.use == MIX:
        sink.out = take(arena, batch.size * sink.stride, item_size)
    if arena.failed:
        return NO_MEMORY
    if sink.use != STORE:
        memset(sink.out, 0, batch.size * sink.stride * item_size)
    cdef Status status = spread(
        &packed.panels, Subset(&points, index, batch.size), &sink, packed.single, job.control
    )
    if is_lone:
        sum_pair_terms(&packed.terms, sink.out, packed.single, batch.values)
    elif sink.use == MIX:
        add_halves(batch, sink.out)
    return status


cdef inline bint wins_clearly(
    const Predictor* predictor, const double* values, Py_ssize_t winner
) noexcept nogil:
    cdef Py_ssize_t other, pair
    cdef bint is_clear = True
    for other in range(winner):
        pair = pair_number(other, winner, predictor.groups)
        is_clear &= -values[pair] > predictor.doubt[pair]
    for other in range(winner + 1, predictor.groups):
        pair = pair_number(winner, other, predictor.groups)
        is_clear &= values[pair] > predictor.doubt[pair]
    return is_clear


cdef inline void declare(const Job* job, Py_ssize_t at, Py_ssize_t winner) noexcept nogil:
    job.winners[at if job.index == NULL else job.index[at]] = winner


cdef void take_signs(const Batch* batch) noexcept nogil:
    cdef Job job = batch.job[0]
    cdef double doubt = job.predictor.doubt[0] if job.packed.single else -1
    cdef Py_ssize_t i, winner
    for i in range(batch.size):
        winner = batch.values[i] <= 0
        if fabs(batch.values[i]) <= doubt:
            winner = UNDECIDED
        declare(&job, batch.first + i, winner)


cdef void count_votes(const Batch* batch, double* votes) noexcept nogil:
    cdef const Predictor* predictor = batch.job.predictor
    cdef const double* values = batch.values
    cdef Py_ssize_t i, winner
    for i in range(batch.size):
        winner = probability_kernels().most_voted(values, predictor.groups, votes)
        if batch.job.packed.single and not wins_clearly(predictor, values, winner):
            winner = UNDECIDED
        declare(batch.job, batch.first + i, winner)
        values += pair_count(predictor.groups)


cdef Status finish_batch(const Batch* batch, Arena* arena) noexcept nogil:
    cdef const Predictor* predictor = batch.job.predictor
    cdef double* votes = take_doubles(arena, predictor.groups)
    if arena.failed:
        return NO_MEMORY
    if not probability_kernels().add_intercepts(
        batch.values, batch.size, predictor.intercept, pair_count(predictor.groups)
    ):
        return OVERFLOWED
    if batch.job.winners != NULL and predictor.groups == 2:
        take_signs(batch)
    elif batch.job.winners != NULL:
        count_votes(batch, votes)
    return OK


cdef void batch_task(void* context, Py_ssize_t number, int _worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Py_ssize_t first = number * job.batch_rows, pairs = pair_count(job.predictor.groups)
    cdef Batch batch = Batch(job, first, min(job.batch_rows, job.count - first), NULL, 0, NULL)
    cdef Arena arena = new_arena()
    if job.values == NULL:
        batch.values = take_doubles(&arena, batch.size * pairs)
    else:
        batch.values = job.values + first * pairs
    cdef Status status = (
        kernel_values(&batch, &arena)
        if job.predictor.coef == NULL
        else linear_values(&batch, &arena)
    )
    if status == OK:
        status = finish_batch(&batch, &arena)
    close_arena(&arena)
    if status != OK:
        job.failure = status


cdef Status run_batches(Job* job) noexcept nogil:
    """With many values a row, each thread takes whole batches that fit its cache. Otherwise the
    threads share each batch."""
    cdef Py_ssize_t items = job.packed.sink.stride, columns = job.X.columns
    cdef double cycles = 0
    job.batch_rows = LONG_BATCH
    if job.predictor.groups > 2 and job.predictor.coef == NULL:
        job.batch_rows = max(CACHED_ITEMS // items, 96 if columns > 64 else 12)
        job.batch_rows = min(job.batch_rows, 1 + job.count // LEAST_BATCHES)
        job.batch_rows = round_up(job.batch_rows, 6)
        cycles = job.count * (2.0 * items + job.packed.panels.count * (2 + columns / 8.0))
    cdef Py_ssize_t batches = (job.count + job.batch_rows - 1) // job.batch_rows
    cdef int workers = workers_for(job.control, batches, cycles)
    return job.failure if run_tasks(job.control, workers, batch_task, job, batches) else CANCELLED


cdef Status repeat_undecided(Job* job) noexcept nogil:
    cdef Py_ssize_t count = 0, row
    for row in range(job.X.rows):
        count += job.winners[row] == UNDECIDED
    if count == 0:
        return OK
    cdef Arena arena = new_arena()
    cdef Py_ssize_t* rows = take_indices(&arena, count + 1)
    if arena.failed:
        return NO_MEMORY
    job.packed, job.index, job.count = &job.predictor.exact, rows, 0
    for row in range(job.X.rows):
        rows[job.count] = row
        job.count += job.winners[row] == UNDECIDED
    cdef Status status = run_batches(job)
    close_arena(&arena)
    return status


cdef Status predict_svm(
    const Predictor* predictor,
    const Matrix* X,
    double* values,
    Py_ssize_t* winners,
    Control* control,
) noexcept nogil:
    cdef bint is_quick = values == NULL and winners != NULL and predictor.doubt != NULL
    cdef const Packed* packed = &predictor.quick if is_quick else &predictor.exact
    cdef Job job = Job(predictor, packed, X, NULL, X.rows, values, winners, control, 0, OK)
    cdef Status status = run_batches(&job)
    if is_quick and status == OVERFLOWED:  # only float64 may say so
        job.packed, job.failure = &predictor.exact, OK
        return run_batches(&job)
    return repeat_undecided(&job) if is_quick and status == OK else status
