# Converts rows to the working precision, and packs them into panels.

cdef inline double expansion_limit() noexcept nogil:
    """The largest γ‖z‖² at which ‖x‖² − 2x·z + ‖z‖² keeps enough digits."""
    return 8 if REAL_BYTES == 4 else 1e3


cdef double squared_norm(const real* row, Py_ssize_t columns) noexcept nogil:
    # In float64 whatever `real` is, so that only the last rounding counts.
    cdef double part[8]
    cdef double total = 0
    cdef Py_ssize_t whole = columns - columns % 8, j, k
    for k in range(8):
        part[k] = 0
    for j in range(0, whole, 8):
        for k in range(8):
            part[k] += <double> row[j + k] * row[j + k]
    for j in range(whole, columns):
        total += <double> row[j] * row[j]
    for k in range(4):
        part[k] += part[k + 4]
    return total + ((part[0] + part[1]) + (part[2] + part[3]))


cdef double sparse_norm(const Matrix* matrix, Py_ssize_t row) noexcept nogil:
    cdef const double* values = <const double*> matrix.values
    cdef double total = 0
    cdef Py_ssize_t at
    for at in range(matrix.starts[row], matrix.starts[row + 1]):
        total += values[at] * values[at]
    return total


ctypedef fused stored:
    float
    double


cdef inline void convert_items(
    const stored* items, Py_ssize_t stride, Py_ssize_t count, const double* centre, real* out
) noexcept nogil:
    cdef Py_ssize_t j
    if centre == NULL:
        for j in range(count):
            out[j] = <real> items[j * stride]
    else:
        for j in range(count):
            out[j] = <real> (items[j * stride] - centre[j])


cdef double convert_row(
    const Points* points, Py_ssize_t row, const double* centre, real* out
) noexcept nogil:
    """Writes a row out in full, less the centre. Returns its squared norm, if the kernel has a use
    for it."""
    cdef const Matrix* matrix = points.matrix
    cdef Py_ssize_t first = row * matrix.row_stride, columns = matrix.columns, j, at
    cdef const double* doubles = <const double*> matrix.values
    if is_sparse(matrix):
        for j in range(columns):
            out[j] = 0 if centre == NULL else <real> -centre[j]
        for at in range(matrix.starts[row], matrix.starts[row + 1]):
            j = matrix.indices[at]
            out[j] = <real> (doubles[at] - (0 if centre == NULL else centre[j]))
    elif matrix.single:
        convert_items(
            <const float*> matrix.values + first, matrix.column_stride, columns, centre, out
        )
    else:
        convert_items(doubles + first, matrix.column_stride, columns, centre, out)
    return squared_norm(out, columns) if points.kernel.kind == RBF else 0


cdef void prepare(const Points* points, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef real* norms = <real*> points.ready_norms
    cdef Py_ssize_t row
    for row in range(first, stop):
        if points.ready == NULL:
            norms[row] = <real> sparse_norm(points.matrix, row)
        else:
            norms[row] = <real> convert_row(
                points, row, points.centre, <real*> points.ready + row * points.matrix.columns
            )


cdef inline Py_ssize_t slot_of(const Panels* panels, int32_t column) noexcept nogil:
    """The column's slot, or the empty one where it would go."""
    cdef Py_ssize_t slots = <Py_ssize_t> 1 << panels.slot_bits, slot = column
    if panels.columns > slots:
        slot = (<uint64_t> column * 0x9E3779B97F4A7C15ULL) >> (64 - panels.slot_bits)
        while panels.slot_columns[slot] != column and panels.slot_columns[slot] >= 0:
            slot = (slot + 1) & (slots - 1)
    return slot


cdef bint pack_inverted(Panels* panels, Arena* arena) noexcept nogil:
    cdef const Matrix* matrix = panels.matrix
    cdef Py_ssize_t whole = round_up(panels.count, STRIP), filled = 0, slots = 2, z, at, slot, place
    for z in range(panels.count):
        filled += matrix.starts[panels.index[z] + 1] - matrix.starts[panels.index[z]]
    panels.slot_bits = 1
    while slots < min(4 * filled, panels.columns):
        slots, panels.slot_bits = 2 * slots, panels.slot_bits + 1
    cdef int64_t* starts = <int64_t*> take_zeroed(arena, slots + 1, sizeof(int64_t))
    panels.slot_starts, panels.slot_columns = starts, <int32_t*> take(arena, slots, sizeof(int32_t))
    if arena.failed:
        return False
    memset(panels.slot_columns, -1, slots * sizeof(int32_t))
    for z in range(panels.count):
        for at in range(matrix.starts[panels.index[z]], matrix.starts[panels.index[z] + 1]):
            slot = slot_of(panels, matrix.indices[at])
            panels.slot_columns[slot] = matrix.indices[at]
            starts[slot + 1] += 1
    for slot in range(slots):
        if starts[slot + 1] * COMMON_ONE_IN >= whole:
            starts[slot + 1] = whole
        starts[slot + 1] += starts[slot]
    cdef real* values = <real*> take_zeroed(arena, starts[slots], REAL_BYTES)
    cdef int32_t* lanes = <int32_t*> take(arena, starts[slots], sizeof(int32_t))
    cdef int32_t* listed = <int32_t*> take_zeroed(arena, slots, sizeof(int32_t))
    if arena.failed:
        return False
    panels.values, panels.lanes = values, lanes
    for z in range(panels.count):
        for at in range(matrix.starts[panels.index[z]], matrix.starts[panels.index[z] + 1]):
            slot = slot_of(panels, matrix.indices[at])
            place = starts[slot] + (z if starts[slot + 1] - starts[slot] == whole else listed[slot])
            values[place], lanes[place] = <real> (<double*> matrix.values)[at], <int32_t> z
            listed[slot] += 1
    return True


cdef struct Packing:
    Panels* panels
    const Points* points
    Py_ssize_t task_lanes
    real* spare  # a strip's rows for each worker


cdef void fill_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    """The lanes past the last point repeat it."""
    cdef Packing* job = <Packing*> context
    cdef const Panels* panels = job.panels
    cdef const Points* points = job.points
    cdef Py_ssize_t columns = panels.columns, start = task * job.task_lanes, first, row, j
    cdef real* norms = <real*> panels.norms
    cdef real* out = <real*> panels.values + start * columns
    cdef real* spare
    cdef const real* rows[<int> STRIP]
    cdef int z
    for first from start <= first < min(start + job.task_lanes, panels.count) by STRIP:
        for z in range(STRIP):
            row = panels.index[min(first + z, panels.count - 1)]
            if points.ready == NULL:
                rows[z] = spare = job.spare + (worker * STRIP + z) * columns
                norms[first + z] = <real> convert_row(points, row, panels.centre, spare)
            else:
                rows[z] = <const real*> points.ready + row * columns
                norms[first + z] = (<const real*> points.ready_norms)[row]
        for j in range(columns):
            for z in range(STRIP):
                out[z] = rows[z][j]
            out += STRIP


cdef bint fill_panels(
    Panels* panels, const Points* points, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t lanes = round_up(1 + PACKED_IN_TASK // (panels.columns + 1), STRIP)
    cdef Py_ssize_t tasks = (panels.count + lanes - 1) // lanes
    cdef int workers = 1
    if control != NULL:
        workers = workers_for(control, tasks, <double> panels.count * panels.columns)
    cdef Packing job = Packing(panels, points, lanes, NULL)
    if points.ready == NULL:
        job.spare = <real*> take(arena, workers * STRIP, panels.columns * REAL_BYTES)
    if arena.failed:
        return False
    if workers > 1:
        run_tasks(control, workers, fill_task, &job, tasks)
    else:
        job.task_lanes = panels.count
        fill_task(&job, 0, 0)
    return True


cdef bint expansion_cancels(const Panels* panels) noexcept nogil:
    # Only z's norm matters: where x's is much larger, K is zero anyway.
    cdef double limit = expansion_limit() * (100 if panels.sparse_rows else 1)
    cdef Py_ssize_t z
    if panels.kernel.kind != RBF:
        return False
    for z in range(panels.count):
        if not panels.kernel.gamma * (<const real*> panels.norms)[z] <= limit:
            return True
    return False


cdef bint pack(
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t count,
    Panels* out,
    Arena* arena,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t columns = points.matrix.columns, whole = round_up(count, STRIP), z
    # Sparse rows read several strips at a time, wherever they start.
    cdef Py_ssize_t padded = whole + points.stay_sparse * SPARSE_VECTORS * LANES
    out.kernel, out.count, out.columns = points.kernel, count, columns
    out.centre, out.sparse_rows = points.centre, points.stay_sparse
    out.matrix, out.index, out.form = points.matrix, index, LOOKUP
    if points.kernel.kind == PRECOMPUTED:
        return not arena.failed
    out.norms = take_zeroed(arena, padded, REAL_BYTES)
    if arena.failed:
        return False

    if is_inverted(points):
        for z in range(count):
            (<real*> out.norms)[z] = <real> sparse_norm(points.matrix, index[z])
        out.form = MERGED if expansion_cancels(out) else INVERTED
        return out.form == MERGED or pack_inverted(out, arena)

    out.values = take(arena, padded, columns * REAL_BYTES)
    if arena.failed or not fill_panels(out, points, arena, control):
        return False
    memset(<real*> out.values + whole * columns, 0, (padded - whole) * columns * REAL_BYTES)
    out.form = PRODUCTS
    if expansion_cancels(out):
        out.form, out.sparse_rows = DIFFERENCES, False
        if points.ready == NULL and out.centre != NULL:  # centring could only add rounding
            out.centre = NULL
            return fill_panels(out, points, arena, control)
    return True
