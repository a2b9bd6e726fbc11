from ..kernels.function cimport PRECOMPUTED
from ..kernels.tiles cimport (
    INVERTED,
    STORE,
    SUM,
    Points,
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
    ROW_UNIT = 24  # a multiple of the rows in a tile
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


cdef inline Job new_job(
    const Panels* panels, Subset x, const Sink* sink, bint single
) noexcept nogil:
    return Job(tile_kernels(single), panels, x.points, x.index, x.count, sink, 0, NULL, 0, 0)


cdef Status spread(
    const Panels* panels, Subset x, const Sink* sink, bint single, Control* control
) noexcept nogil:
    cdef Job job = new_job(panels, x, sink, single)
    return split_and_run(&job, rows_task, single, control)


cdef bint pack_subset(
    Subset z, bint single, Panels* panels, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t* numbers
    cdef Py_ssize_t i
    if z.index == NULL:
        z.index = numbers = take_indices(arena, z.count)
        if arena.failed:
            return False
        for i in range(z.count):
            numbers[i] = i
    return tile_kernels(single).pack(z.points, z.index, z.count, panels, arena, control)


cdef Status kernel_block(
    Subset x, Subset z, void* out, bint single, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Panels panels
    cdef Sink sink = new_sink(STORE, out, z.count, z.count)
    cdef Job job = new_job(&panels, x, &sink, single)
    cdef bint triangle = x.points == z.points and x.index == z.index and x.count == z.count
    cdef Status status = NO_MEMORY
    if pack_subset(z, single, &panels, &arena, control):
        triangle &= panels.form < INVERTED and cycles_per_value(x.points, single) > 4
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
    Subset x, Subset z, const double* weights, double* out, bint single, Control* control
) noexcept nogil:
    if x.points.kernel.kind == PRECOMPUTED and has_whole_rows(x.points.matrix):
        return stored_sums(x, z, weights, out, control)
    cdef Py_ssize_t first = 0
    cdef Arena arena = new_arena()
    cdef Panels panels
    cdef Subset slab = z
    cdef Sink sink
    cdef Status status = OK
    while status == OK and first < z.count and x.count > 0:
        slab.index, slab.count = z.index + first, min(slab_size(z.points, single), z.count - first)
        sink = new_sink(SUM, out, 1, slab.count)
        sink.weights = pad_weights(weights + first, slab.count, single, &arena)
        status = NO_MEMORY
        if pack_subset(slab, single, &panels, &arena, control):
            status = spread(&panels, x, &sink, single, control)
        close_arena(&arena)
        first += slab.count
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
    Subset x, const double* weights, double* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t lanes = min(slab_size(x.points, False), x.count), part, j
    cdef Panels panels
    cdef Sink sink = new_sink(SUM, out, 1, lanes)
    cdef MirrorJob task = MirrorJob(
        new_job(&panels, x, &sink, False),
        min(1 + (x.count - 1) // MIRROR_BLOCK, <Py_ssize_t> MIRROR_PARTS),
        round_up(lanes, MIRROR_BLOCK),
        control,
    )
    sink.weights, sink.row_weights = pad_weights(weights, lanes, False, arena), weights
    sink.mirror = take_zeroed(arena, task.parts * task.part_size, sizeof(double))
    if not pack_subset(Subset(x.points, x.index, lanes), False, &panels, arena, control):
        return NO_MEMORY
    cdef double cycles = 0.5 * cycles_per_value(x.points, False) * lanes * x.count
    cdef Status status = run_job(&task.job, mirror_task, task.parts, cycles, control)
    for part in range(task.parts):
        for j in range(lanes):
            out[j] += (<double*> sink.mirror)[part * task.part_size + j]
    return status


cdef Status kernel_self_sums(
    Subset x, const double* weights, double* out, Control* control
) noexcept nogil:
    if x.points.kernel.kind == PRECOMPUTED or is_inverted(x.points):
        return kernel_sums(x, x, weights, out, False, control)
    cdef Arena arena = new_arena()
    cdef Status status = OK
    cdef Py_ssize_t first = 0
    cdef Subset rest
    while status == OK and first < x.count:
        rest = Subset(x.points, x.index + first, x.count - first)
        status = mirror_slab(rest, weights + first, out + first, &arena, control)
        close_arena(&arena)
        first += slab_size(x.points, False)
    return status
