from ..kernels.function cimport PRECOMPUTED
from ..kernels.tiles cimport (
    INVERTED,
    STORE,
    SUM,
    TileKernels,
    is_inverted,
    new_sink,
    round_up,
    set_item,
    tile_kernels,
)
from ..runtime.arena cimport close_arena, new_arena, take, take_indices, take_zeroed
from ..runtime.control cimport should_stop
from ..runtime.pool cimport Task, run_tasks, workers_for
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK
from .points cimport cycles_per_value
from .stored cimport has_whole_rows, stored_sums


cdef enum:
    MOST_TASK_ROWS = 1536
    LEAST_TASKS = 10
    ROW_UNIT = 24  # a multiple of the rows in a tile, and of those mirrored at a time
    ROW_GROUP = 2 * ROW_UNIT
    LANE_GROUP = 256  # a multiple of every strip
    MIRROR_BLOCK = 96  # a multiple of ROW_GROUP and of every strip
    MIRROR_PARTS = 32
    PACKED_BYTES = 1 << 23

cdef double TASK_CYCLES = 6e4
cdef double LONGEST_TASK_CYCLES = 3e7


cdef struct Job:
    const TileKernels* kernels
    const Panels* panels
    const Points* points
    const Py_ssize_t* index
    Py_ssize_t count
    const Sink* sink
    Py_ssize_t task_rows
    char* scratch
    Py_ssize_t scratch_bytes
    Py_ssize_t task_lanes  # for tasks that take every row and some of the lanes


cdef void evaluate_rows(
    const Job* job, Py_ssize_t first, Py_ssize_t count, Sink sink, int worker
) noexcept nogil:
    cdef Py_ssize_t numbers[<int> MOST_TASK_ROWS]
    cdef Py_ssize_t i
    cdef const Py_ssize_t* index = &numbers[0]
    if job.index == NULL:
        for i in range(count):
            numbers[i] = first + i
    else:
        index = job.index + first
    if sink.use == SUM:
        sink.out = <double*> sink.out + first
    else:
        sink.out = <char*> sink.out + first * sink.stride * job.kernels.item_size
    job.kernels.evaluate(
        job.panels,
        job.points,
        index,
        count,
        &sink,
        job.scratch + worker * job.scratch_bytes,
    )


cdef void rows_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Py_ssize_t first = task * job.task_rows
    evaluate_rows(job, first, min(job.task_rows, job.count - first), job.sink[0], worker)


cdef void lanes_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Sink sink = job.sink[0]
    sink.first_lane = task * job.task_lanes
    sink.stop_lane = min(sink.first_lane + job.task_lanes, sink.stop_lane)
    evaluate_rows(job, 0, job.count, sink, worker)


ctypedef fused item:
    float
    double


cdef void mirror_rows(
    item* out, Py_ssize_t stride, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t band, i, j
    for band in range(0, first, 8):
        for i in range(first, stop):
            for j in range(band, band + 8):
                out[j * stride + i] = out[i * stride + j]


cdef void triangle_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    """Computes rows up to the diagonal and mirrors them, the longest rows first."""
    cdef Job* job = <Job*> context
    cdef Py_ssize_t first = ((job.count - 1) // job.task_rows - task) * job.task_rows
    cdef Sink sink = job.sink[0]
    sink.stop_lane = min(first + job.task_rows, job.count)
    evaluate_rows(job, first, sink.stop_lane - first, sink, worker)
    if job.kernels.item_size == sizeof(float):
        mirror_rows(<float*> sink.out, sink.stride, first, sink.stop_lane)
    else:
        mirror_rows(<double*> sink.out, sink.stride, first, sink.stop_lane)


cdef Py_ssize_t rows_per_task(const Job* job, double row_cycles) noexcept nogil:
    # Wide panels come from far caches, so more rows should share each pass over them.
    cdef double least = ROW_GROUP * (1 + (job.panels.columns > 64))
    cdef double rows = min(max(least, TASK_CYCLES / row_cycles), LONGEST_TASK_CYCLES / row_cycles)
    rows = min(rows, max(job.count / <double> LEAST_TASKS, TASK_CYCLES / row_cycles))
    return min(round_up(max(<Py_ssize_t> rows, 1), ROW_UNIT), <Py_ssize_t> MOST_TASK_ROWS)


cdef Status run_job(
    Job* job, Task task, Py_ssize_t tasks, double cycles, Control* control
) noexcept nogil:
    cdef int workers = workers_for(control, tasks, cycles)
    cdef Arena arena = new_arena()
    cdef Status status = NO_MEMORY
    job.scratch_bytes = job.kernels.scratch_bytes(job.panels, job.points)
    job.scratch = <char*> take(&arena, workers, job.scratch_bytes)
    if not arena.failed:
        status = OK if run_tasks(control, workers, task, job, tasks) else CANCELLED
    close_arena(&arena)
    return status


cdef Status split_and_run(Job* job, Task task, bint single, Control* control) noexcept nogil:
    cdef Py_ssize_t lanes = job.sink.stop_lane, tasks
    cdef double cycles = cycles_per_value(job.points, single)
    cdef bint few_rows = job.count <= min(lanes // 4, <Py_ssize_t> MOST_TASK_ROWS)
    if few_rows and job.sink.use == STORE and job.panels.form != INVERTED:
        job.task_lanes = round_up(
            1 + <Py_ssize_t> (TASK_CYCLES / (cycles * (job.count + 1))), LANE_GROUP
        )
        task, tasks = lanes_task, (lanes + job.task_lanes - 1) // job.task_lanes
    else:
        job.task_rows = rows_per_task(job, cycles * (lanes + 16))
        tasks = (job.count + job.task_rows - 1) // job.task_rows
    return run_job(job, task, tasks, cycles * (lanes + 16) * job.count, control)


cdef Status spread(
    const Panels* panels,
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t count,
    const Sink* sink,
    bint single,
    Control* control,
) noexcept nogil:
    cdef Job job = Job(tile_kernels(single), panels, points, index, count, sink, 0, NULL, 0, 0)
    return split_and_run(&job, rows_task, single, control)


cdef bint pack_range(
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t first,
    Py_ssize_t count,
    bint single,
    Panels* panels,
    Arena* arena,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t* numbers
    cdef Py_ssize_t i
    if index != NULL:
        return tile_kernels(single).pack(points, index + first, count, panels, arena, control)
    numbers = take_indices(arena, count)
    if arena.failed:
        return False
    for i in range(count):
        numbers[i] = first + i
    return tile_kernels(single).pack(points, numbers, count, panels, arena, control)


cdef Status kernel_block(
    const Points* x,
    const Py_ssize_t* x_index,
    Py_ssize_t x_count,
    const Points* z,
    const Py_ssize_t* z_index,
    Py_ssize_t z_count,
    void* out,
    Py_ssize_t stride,
    bint single,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Panels panels
    cdef Sink sink = new_sink(STORE, out, stride, z_count)
    cdef Job job = Job(tile_kernels(single), &panels, x, x_index, x_count, &sink, 0, NULL, 0, 0)
    cdef bint triangle = x == z and x_index == z_index and x_count == z_count
    cdef Status status = NO_MEMORY
    if pack_range(z, z_index, 0, z_count, single, &panels, &arena, control):
        triangle &= panels.form < INVERTED and cycles_per_value(x, single) > 4
        status = split_and_run(&job, triangle_task if triangle else rows_task, single, control)
    close_arena(&arena)
    return status


cdef Py_ssize_t slab_size(const Points* points, bint single) noexcept nogil:
    """How many points to pack at a time."""
    cdef double point_bytes = 64 * cycles_per_value(points, single)
    return round_up(1 + <Py_ssize_t> (<double> PACKED_BYTES / point_bytes), 2 * MIRROR_BLOCK)


cdef const void* pad_weights(
    const double* weights, Py_ssize_t count, bint single, Arena* arena
) noexcept nogil:
    cdef const TileKernels* kernels = tile_kernels(single)
    cdef void* padded = take_zeroed(arena, round_up(count, kernels.strip), kernels.item_size)
    cdef Py_ssize_t j
    for j in range(0 if arena.failed else count):
        set_item(padded, j, weights[j], single)
    return padded


cdef Status kernel_sums(
    const Points* points,
    const Py_ssize_t* x_index,
    Py_ssize_t x_count,
    const Py_ssize_t* z_index,
    const double* weights,
    Py_ssize_t z_count,
    double* out,
    bint single,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t first = 0
    cdef Arena arena = new_arena()
    cdef Panels panels
    cdef Sink sink
    cdef Status status = OK
    if points.kernel.kind == PRECOMPUTED and has_whole_rows(points.matrix):
        return stored_sums(points.matrix, x_index, x_count, z_index, weights, z_count, out, control)
    while status == OK and first < z_count and x_count > 0:
        sink = new_sink(SUM, out, 1, min(slab_size(points, single), z_count - first))
        sink.weights = pad_weights(weights + first, sink.stop_lane, single, &arena)
        status = NO_MEMORY
        if pack_range(points, z_index, first, sink.stop_lane, single, &panels, &arena, control):
            status = spread(&panels, points, x_index, x_count, &sink, single, control)
        close_arena(&arena)
        first += sink.stop_lane
    return status


cdef struct MirrorJob:
    Job job  # over a packed slab and every row from the slab's first on
    Py_ssize_t parts
    Py_ssize_t part_size
    Control* control


cdef void mirror_task(void* context, Py_ssize_t part, int worker) noexcept nogil:
    cdef MirrorJob* task = <MirrorJob*> context
    cdef const Sink* whole = task.job.sink
    cdef Py_ssize_t first = part * MIRROR_BLOCK, count
    cdef Sink sink
    while first < task.job.count and not should_stop(task.control):
        count = min(<Py_ssize_t> MIRROR_BLOCK, task.job.count - first)
        sink = whole[0]
        sink.stop_lane, sink.row_weights = min(first, whole.stop_lane), whole.row_weights + first
        sink.mirror = <double*> whole.mirror + part * task.part_size
        evaluate_rows(&task.job, first, count, sink, worker)
        if first < whole.stop_lane:
            sink.first_lane, sink.stop_lane, sink.mirror = first, first + count, NULL
            evaluate_rows(&task.job, first, count, sink, worker)
        first += task.parts * MIRROR_BLOCK


cdef Status mirror_slab(
    const Points* points,
    const Py_ssize_t* index,
    const double* weights,
    Py_ssize_t count,
    double* out,
    Arena* arena,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t lanes = min(slab_size(points, False), count), part, j
    cdef Panels panels
    cdef Sink sink = new_sink(SUM, out, 1, lanes)
    cdef MirrorJob task = MirrorJob(
        Job(tile_kernels(False), &panels, points, index, count, &sink, 0, NULL, 0, 0),
        min(1 + (count - 1) // MIRROR_BLOCK, <Py_ssize_t> MIRROR_PARTS),
        round_up(lanes, MIRROR_BLOCK),
        control,
    )
    sink.weights, sink.row_weights = pad_weights(weights, lanes, False, arena), weights
    sink.mirror = take_zeroed(arena, task.parts * task.part_size, sizeof(double))
    if not pack_range(points, index, 0, lanes, False, &panels, arena, control):
        return NO_MEMORY
    cdef double cycles = 0.5 * cycles_per_value(points, False) * lanes * count
    cdef Status status = run_job(&task.job, mirror_task, task.parts, cycles, control)
    for part in range(task.parts):
        for j in range(lanes):
            out[j] += (<double*> sink.mirror)[part * task.part_size + j]
    return status


cdef Status kernel_self_sums(
    const Points* points,
    const Py_ssize_t* index,
    const double* weights,
    Py_ssize_t count,
    double* out,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Status status = OK
    cdef Py_ssize_t first = 0
    if points.kernel.kind == PRECOMPUTED or is_inverted(points):
        return kernel_sums(points, index, count, index, weights, count, out, False, control)
    while status == OK and first < count:
        status = mirror_slab(
            points, index + first, weights + first, count - first, out + first, &arena, control
        )
        close_arena(&arena)
        first += slab_size(points, False)
    return status
