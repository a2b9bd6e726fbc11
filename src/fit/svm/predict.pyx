from libc.math cimport fabs
from libc.string cimport memset

from ...kernels.function cimport PRECOMPUTED, RBF
from ...kernels.probability cimport probability_kernels
from ...kernels.tiles cimport MIX, STORE, SUM, new_sink, round_up, tile_kernels
from ...runtime.arena cimport close_arena, new_arena, take_doubles, take_indices, take_zeroed
from ...runtime.matrix cimport dense_matrix, is_sparse, read_row
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED
from ...solvers.gram cimport pack_range, pad_weights, spread
from ...solvers.linalg cimport dot
from ...solvers.points cimport new_points, rounding_of_value
from .compress cimport compressed
from .svm_types cimport coef_row, coef_rows, pair_count
from .terms cimport list_pair_terms, sum_pair_terms


cdef enum:
    LONG_BATCH = 48 * 640
    CACHED_ITEMS = 1 << 15
    MANY_CLASSES = 10
    MANY_PAIRS = 6


cdef void pack_quick(
    const Expansion* expansion, const Py_ssize_t* index, Predictor* out
) noexcept nogil:
    cdef double gamma = out.points.kernel.gamma, doubt = 1e-30
    cdef Py_ssize_t k
    out.quick_weights = pad_weights(expansion.dual_coef, expansion.size, True, &out.arena)
    if tile_kernels(True).pack(
        &out.points, index, expansion.size, &out.quick_panels, &out.arena, NULL
    ):
        for k in range(expansion.size):
            doubt += fabs(expansion.dual_coef[k]) * rounding_of_value(
                &out.points, k, (<const float*> out.quick_panels.norms)[k], True
            )
        # A wider doubt would leave too many rows to be done twice.
        out.doubt = doubt if doubt < 0.9 and 1e-20 < gamma < 1e20 else 0


cdef bint pack_vectors(const Expansion* expansion, Predictor* out) noexcept nogil:
    """Each class starts on a new strip, so that a strip's weights all go to one class's pairs."""
    cdef Py_ssize_t strip = tile_kernels(False).strip, lines = coef_rows(out.groups)
    cdef Py_ssize_t segments = out.groups if lines > 1 else 1, lanes = 0, segment
    cdef Py_ssize_t* ends = take_indices(&out.arena, segments)
    if out.arena.failed:
        return False
    for segment in range(segments):
        lanes += round_up(expansion.group_sizes[segment] if lines > 1 else expansion.size, strip)
        ends[segment] = lanes
    out.sink = new_sink(MIX if lines > 1 else SUM, NULL, 1, lanes)
    cdef Py_ssize_t width = tile_kernels(False).lanes if lines > 1 else 1
    out.sink.outputs, out.sink.segment_ends = round_up(lines, width), ends
    out.sink.stride = segments * out.sink.outputs

    cdef double* weights = <double*> take_zeroed(&out.arena, lanes * out.sink.outputs, 8)
    cdef Py_ssize_t* index = take_indices(&out.arena, lanes)
    cdef Py_ssize_t vector = 0, lane = 0, stop, line
    cdef bint by_column = out.points.kernel.kind == PRECOMPUTED
    if out.arena.failed:
        return False
    for segment in range(segments):
        stop = vector + (expansion.group_sizes[segment] if lines > 1 else expansion.size)
        while lane < ends[segment]:
            index[lane] = min(vector, stop - 1)
            if by_column:
                index[lane] = expansion.support[index[lane]]
                out.columns = max(out.columns, index[lane] + 1)
            for line in range(lines if vector < stop else 0):
                weights[(line // width * lanes + lane) * width + line % width] = (
                    expansion.dual_coef[line * expansion.size + vector]
                )
            lane, vector = lane + 1, min(vector + 1, stop)
    out.sink.weights = weights
    if out.groups >= MANY_CLASSES:
        out.terms = list_pair_terms(expansion, ends, &out.arena)
    if out.groups == 2 and out.points.kernel.kind == RBF:
        pack_quick(expansion, index, out)
    return tile_kernels(False).pack(&out.points, index, lanes, &out.panels, &out.arena, NULL)


cdef bint pack_coef(const Kernel* kernel, Predictor* out) noexcept nogil:
    """The decision values are the linear kernel's, between the rows and each pair's w."""
    cdef Py_ssize_t pairs = pair_count(out.groups)
    out.vectors, out.coef = dense_matrix(out.coef, pairs, out.columns), NULL
    out.points = new_points(kernel, &out.vectors, &out.arena)
    out.points.stay_sparse = True  # so that sparse rows are read as they are
    out.sink = new_sink(STORE, NULL, pairs, pairs)
    return pack_range(&out.points, NULL, 0, pairs, False, &out.panels, &out.arena, NULL)


cdef Status open_predictor(
    const Kernel* kernel, const Matrix* vectors, const Expansion* expansion, Predictor* out
) noexcept nogil:
    memset(out, 0, sizeof(Predictor))
    out.groups, out.intercept, out.coef = expansion.groups, expansion.intercept, expansion.coef
    if kernel.kind != PRECOMPUTED:
        out.columns = vectors.columns
    if out.coef != NULL:
        return OK if pair_count(out.groups) < MANY_PAIRS or pack_coef(kernel, out) else NO_MEMORY
    if kernel.kind != PRECOMPUTED:
        out.vectors = compressed(vectors, &out.arena)
    out.points = new_points(kernel, &out.vectors, &out.arena)
    return OK if pack_vectors(expansion, out) else NO_MEMORY


cdef struct Batch:
    const Predictor* predictor
    const Matrix* X
    Py_ssize_t first
    Py_ssize_t size
    double* values  # without the intercepts
    bint signs_suffice
    Py_ssize_t task_rows
    double* spare


cdef void linear_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef Batch* batch = <Batch*> context
    cdef Matrix X = batch.X[0]
    cdef Py_ssize_t pairs = pair_count(batch.predictor.groups), i, pair, at
    cdef const double* row = <const double*> X.values
    cdef const double* coef
    cdef double total
    for i in range(task * batch.task_rows, min((task + 1) * batch.task_rows, batch.size)):
        if not is_sparse(&X):
            row = read_row(&X, batch.first + i, batch.spare + worker * (X.columns + 8))
        for pair in range(pairs):
            coef, total = batch.predictor.coef + pair * X.columns, 0
            if is_sparse(&X):
                for at in range(X.starts[batch.first + i], X.starts[batch.first + i + 1]):
                    total += row[at] * coef[X.indices[at]]
            else:
                total = dot(row, coef, X.columns)
            batch.values[i * pairs + pair] = total


cdef Status linear_values(Batch* batch, Arena* arena, Control* control) noexcept nogil:
    cdef const Matrix* X = batch.X
    cdef double cells = X.starts[X.rows] / <double> X.rows if is_sparse(X) else X.columns
    cdef double row_cycles = (cells + 10) * pair_count(batch.predictor.groups)
    batch.task_rows = 1 + <Py_ssize_t> (5e4 / row_cycles)
    cdef Py_ssize_t tasks = (batch.size + batch.task_rows - 1) // batch.task_rows
    cdef int workers = workers_for(control, tasks, row_cycles * batch.size)
    batch.spare = take_doubles(arena, 0 if is_sparse(X) else workers * (X.columns + 8))
    if arena.failed:
        return NO_MEMORY
    return OK if run_tasks(control, workers, linear_task, batch, tasks) else CANCELLED


cdef void add_halves(const Batch* batch, const double* halves) noexcept nogil:
    """A pair's value is the sum over one class's vectors plus that over the other's."""
    cdef Py_ssize_t groups = batch.predictor.groups, outputs = batch.predictor.sink.outputs, i, j, _
    cdef double* out = batch.values
    for _ in range(batch.size):
        for i in range(groups):
            for j in range(i + 1, groups):
                out[0] = halves[i * outputs + coef_row(i, j)] + halves[j * outputs + coef_row(j, i)]
                out += 1
        halves += groups * outputs


cdef Status signed_values(
    Batch* batch, const Points* points, Arena* arena, Control* control
) noexcept nogil:
    """Values in float32, and again in float64 wherever rounding could have changed the label."""
    cdef const Predictor* predictor = batch.predictor
    cdef Sink sink = new_sink(SUM, batch.values, 1, predictor.quick_panels.count)
    cdef Py_ssize_t* doubtful = take_indices(arena, batch.size)
    cdef Py_ssize_t count = 0, i
    if arena.failed:
        return NO_MEMORY
    sink.weights = predictor.quick_weights
    cdef Status status = spread(
        &predictor.quick_panels, points, NULL, batch.size, &sink, True, control
    )
    for i in range(batch.size):
        doubtful[count] = i
        count += not fabs(batch.values[i] + predictor.intercept[0]) > predictor.doubt
    if status != OK or count == 0:
        return status
    sink = predictor.sink
    sink.out = take_zeroed(arena, count, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    status = spread(&predictor.panels, points, doubtful, count, &sink, False, control)
    for i in range(count):
        batch.values[doubtful[i]] = (<double*> sink.out)[i]
    return status


cdef Status lone_values(
    Batch* batch, const Points* points, Arena* arena, Control* control
) noexcept nogil:
    cdef const Predictor* predictor = batch.predictor
    cdef Py_ssize_t lanes = predictor.panels.count
    cdef Sink sink = new_sink(STORE, take_doubles(arena, lanes), lanes, lanes)
    if arena.failed:
        return NO_MEMORY
    cdef Status status = spread(&predictor.panels, points, NULL, 1, &sink, False, control)
    if status == OK:
        sum_pair_terms(&predictor.terms, <const double*> sink.out, batch.values)
    return status


cdef Status kernel_values(Batch* batch, Arena* arena, Control* control) noexcept nogil:
    cdef const Predictor* predictor = batch.predictor
    cdef Matrix rows = batch.X[0]
    cdef Points points = predictor.points
    cdef Sink sink = predictor.sink
    rows.rows = batch.size
    if is_sparse(&rows):
        rows.starts += batch.first
    else:
        rows.values = <const char*> rows.values + batch.first * rows.row_stride * (8 >> rows.single)
    if points.stay_sparse and is_sparse(&predictor.vectors):
        rows = compressed(&rows, arena)
    points.matrix = &rows
    if batch.size == 1 and predictor.terms.pairs:
        return lone_values(batch, &points, arena, control)
    sink.out = take_doubles(arena, batch.size * sink.stride) if sink.use == MIX else batch.values
    if arena.failed:
        return NO_MEMORY
    if sink.use != STORE:
        memset(sink.out, 0, batch.size * sink.stride * sizeof(double))
    if batch.signs_suffice and predictor.doubt > 0:
        return signed_values(batch, &points, arena, control)
    cdef Status status = spread(&predictor.panels, &points, NULL, batch.size, &sink, False, control)
    if sink.use == MIX:
        add_halves(batch, <const double*> sink.out)
    return status


cdef Status finish_batch(const Batch* batch, Py_ssize_t* winners, Arena* arena) noexcept nogil:
    cdef const Predictor* predictor = batch.predictor
    cdef Py_ssize_t groups = predictor.groups, pairs = pair_count(groups), i
    cdef double* votes = take_doubles(arena, groups)
    if arena.failed:
        return NO_MEMORY
    if not probability_kernels().add_intercepts(
        batch.values, batch.size, predictor.intercept, pairs
    ):
        return OVERFLOWED
    for i in range(0 if winners == NULL else batch.size):
        if groups == 2:
            winners[i] = not batch.values[i] > 0
        else:
            winners[i] = probability_kernels().most_voted(batch.values + i * pairs, groups, votes)
    return OK


cdef struct Job:
    const Predictor* predictor
    const Matrix* X
    double* values
    Py_ssize_t* winners
    Py_ssize_t batch_rows
    Control* control
    Status failure


cdef void batch_task(void* context, Py_ssize_t number, int _worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Py_ssize_t first = number * job.batch_rows, pairs = pair_count(job.predictor.groups)
    cdef Py_ssize_t size = min(job.batch_rows, job.X.rows - first)
    cdef Batch batch = Batch(job.predictor, job.X, first, size, NULL, job.values == NULL, 0, NULL)
    cdef Arena arena = new_arena()
    cdef Status status
    if job.values == NULL:
        batch.values = take_doubles(&arena, size * pairs)
    else:
        batch.values = job.values + first * pairs
    if job.predictor.coef != NULL:
        status = linear_values(&batch, &arena, job.control)
    else:
        status = kernel_values(&batch, &arena, job.control)
    if status == OK:
        status = finish_batch(&batch, NULL if job.winners == NULL else job.winners + first, &arena)
    close_arena(&arena)
    if status != OK:
        job.failure = status


cdef Status predict_svm(
    const Predictor* predictor,
    const Matrix* X,
    double* values,
    Py_ssize_t* winners,
    Control* control,
) noexcept nogil:
    cdef Job job = Job(predictor, X, values, winners, LONG_BATCH, control, OK)
    cdef Py_ssize_t items = predictor.sink.stride, lanes = predictor.panels.count
    cdef bint has_many_values = predictor.groups > 2 and predictor.coef == NULL
    # With many values a row, each thread takes whole batches that fit its cache. Otherwise the
    # threads share each batch.
    if has_many_values:
        job.batch_rows = max(CACHED_ITEMS // items, 48 if X.columns > 64 else 12)
        job.batch_rows = round_up(min(job.batch_rows, 1 + X.rows // (4 * control.threads)), 6)
    cdef Py_ssize_t batches = (X.rows + job.batch_rows - 1) // job.batch_rows
    cdef double cycles = has_many_values * X.rows * (2.0 * items + lanes * (2 + X.columns / 8.0))
    if not run_tasks(control, workers_for(control, batches, cycles), batch_task, &job, batches):
        return CANCELLED
    return job.failure
