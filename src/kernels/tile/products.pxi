# The first pass over a tile. It leaves x·z, or for RBF −½‖x − z‖² (DIFFERENCES: without the half).

cdef struct Tile:
    real* values
    Py_ssize_t stride
    Py_ssize_t rows
    Py_ssize_t first  # lane
    Py_ssize_t lanes  # a multiple of STRIP


cdef enum Ending:
    OVERWRITE
    ADD
    LESS_NORMS


cdef struct Strip:
    const real** rows
    const real* row_norms
    const real* panel
    const real* norms
    Py_ssize_t first_column
    Py_ssize_t stop_column
    real* out
    Py_ssize_t stride


cdef inline void fill_strip(
    const Strip* strip, int rows, int vectors, bint differences, Ending ending
) noexcept nogil:
    cdef vec total[<int> ROWS][<int> STRIP_VECTORS]
    cdef vec z[<int> STRIP_VECTORS]
    cdef vec x, gap
    cdef real* out
    cdef Py_ssize_t j
    cdef int r, v
    for r in range(rows):
        for v in range(vectors):
            total[r][v] = splat(0)
    for j in range(strip.first_column, strip.stop_column):
        for v in range(vectors):
            z[v] = load(strip.panel + (j * vectors + v) * LANES)
        for r in range(rows):
            x = splat(strip.rows[r][j])
            for v in range(vectors):
                if differences:
                    gap = x - z[v]
                    total[r][v] -= gap * gap
                else:
                    total[r][v] += x * z[v]
    for r in range(rows):
        for v in range(vectors):
            out = strip.out + r * strip.stride + v * LANES
            if ending == ADD:
                total[r][v] += load(out)
            elif ending == LESS_NORMS:
                total[r][v] = less_norms(total[r][v], strip.row_norms[r], strip.norms + v * LANES)
            store(out, total[r][v])


cdef inline vec less_norms(vec product, real norm, const real* norms) noexcept nogil:
    return product - splat(0.5) * (splat(norm) + load(norms))


cdef inline void pass_strips(
    Strip strip, Py_ssize_t lanes, Py_ssize_t columns, int rows, bint differences, Ending ending
) noexcept nogil:
    cdef Py_ssize_t _
    for _ in range(lanes // STRIP):
        fill_strip(&strip, rows, STRIP_VECTORS, differences, ending)
        strip.panel += columns * STRIP
        strip.norms += STRIP
        strip.out += STRIP


cdef inline void fill_strips(
    Strip strip, Py_ssize_t lanes, Py_ssize_t columns, int rows, bint differences, Ending ending
) noexcept nogil:
    """DEPTH columns at a time, so that the rows stay in the first-level cache across the strips."""
    strip.first_column, strip.stop_column = 0, min(columns, <Py_ssize_t> DEPTH)
    pass_strips(strip, lanes, columns, rows, differences, ending)
    while strip.stop_column < columns:
        strip.first_column = strip.stop_column
        strip.stop_column = min(columns, strip.first_column + DEPTH)
        pass_strips(strip, lanes, columns, rows, differences, ADD)


cdef inline void fill_rows(
    const Panels* panels, const Strip* strip, Py_ssize_t lanes, int rows
) noexcept nogil:
    if panels.form == DIFFERENCES:
        fill_strips(strip[0], lanes, panels.columns, rows, True, OVERWRITE)
    elif panels.kernel.kind == RBF:
        fill_strips(strip[0], lanes, panels.columns, rows, False, LESS_NORMS)
    else:
        fill_strips(strip[0], lanes, panels.columns, rows, False, OVERWRITE)


cdef void dense_tile(
    const Panels* panels, const real** rows, const real* norms, const Tile* tile
) noexcept nogil:
    cdef const real* own_rows[<int> ROWS]  # a local copy can live in registers
    cdef real own_norms[<int> ROWS]
    cdef Py_ssize_t r
    cdef Strip strip = Strip(
        &own_rows[0],
        &own_norms[0],
        <const real*> panels.values + tile.first * panels.columns,
        <const real*> panels.norms + tile.first,
        0,
        0,
        tile.values,
        tile.stride,
    )
    if tile.rows > 2:  # repeating the last row costs less than taking the rows one by one
        for r in range(ROWS):
            own_rows[r], own_norms[r] = rows[min(r, tile.rows - 1)], norms[min(r, tile.rows - 1)]
        fill_rows(panels, &strip, tile.lanes, ROWS)
        return
    for r in range(tile.rows):
        own_rows[0], strip.row_norms, strip.out = rows[r], norms + r, tile.values + r * tile.stride
        fill_rows(panels, &strip, tile.lanes, 1)


cdef void add_products(
    const real** rows, const real* panel, Py_ssize_t columns, real* out, Py_ssize_t stride
) noexcept nogil:
    """ROWS rows times a panel that is one vector wide."""
    cdef Strip strip = Strip(rows, NULL, panel, NULL, 0, columns, out, stride)
    fill_strip(&strip, ROWS, 1, False, ADD)


cdef void add_row_products(
    const real* row,
    const real* panel,
    Py_ssize_t count,
    Py_ssize_t spacing,
    Py_ssize_t columns,
    real* out,
) noexcept nogil:
    """One row times up to four such panels, whose sums can overlap in time."""
    cdef vec total[4]
    cdef Py_ssize_t j, v
    for v in range(4):
        total[v] = splat(0)
    for j in range(columns):
        for v in range(4):
            total[v] += splat(row[j]) * load(panel + min(v, count - 1) * spacing + j * LANES)
    for v in range(4):
        if v < count:
            store(out + v * LANES, total[v] + load(out + v * LANES))


cdef void sparse_row(
    const Panels* panels,
    const Matrix* matrix,
    Py_ssize_t row,
    real norm,
    const Tile* tile,
    real* out,
) noexcept nogil:
    cdef vec total[<int> SPARSE_VECTORS]
    cdef vec x
    cdef const real* column
    cdef Py_ssize_t strip_items = panels.columns * STRIP, first, lane, at
    cdef int v
    for first from 0 <= first < tile.lanes by SPARSE_VECTORS * LANES:
        lane = tile.first + first
        for v in range(SPARSE_VECTORS):
            total[v] = splat(0)
        for at in range(matrix.starts[row], matrix.starts[row + 1]):
            x = splat(<real> (<const double*> matrix.values)[at])
            column = <const real*> panels.values + lane * panels.columns
            column += <Py_ssize_t> matrix.indices[at] * STRIP
            for v in range(SPARSE_VECTORS):
                total[v] += x * load(
                    column + v // STRIP_VECTORS * strip_items + v % STRIP_VECTORS * LANES
                )
        for v in range(SPARSE_VECTORS):
            if panels.kernel.kind == RBF:
                total[v] = less_norms(total[v], norm, <real*> panels.norms + lane + v * LANES)
            store(out + first + v * LANES, total[v])


cdef inline void add_column(
    const Panels* panels, Py_ssize_t column, real x, real* out
) noexcept nogil:
    cdef const real* values = <const real*> panels.values
    cdef const int32_t* lanes = panels.lanes
    cdef Py_ssize_t slot = slot_of(panels, <int32_t> column), at
    cdef Py_ssize_t start = panels.slot_starts[slot], stop = panels.slot_starts[slot + 1]
    if stop - start == round_up(panels.count, STRIP):
        for at from 0 <= at < stop - start by LANES:
            store(out + at, splat(x) * load(values + start + at) + load(out + at))
    else:
        for at in range(start, stop):
            out[lanes[at]] += x * values[at]


cdef void inverted_row(
    const Panels* panels,
    const Matrix* matrix,
    Py_ssize_t row,
    const real* dense,
    real norm,
    real* out,
) noexcept nogil:
    cdef Py_ssize_t lanes = round_up(panels.count, STRIP), at
    memset(out, 0, lanes * REAL_BYTES)
    if dense == NULL:
        for at in range(matrix.starts[row], matrix.starts[row + 1]):
            add_column(panels, matrix.indices[at], <real> (<const double*> matrix.values)[at], out)
    else:
        for at in range(panels.columns):
            if dense[at] != 0:
                add_column(panels, at, dense[at], out)
    if panels.kernel.kind == RBF:
        for at from 0 <= at < lanes by LANES:
            store(out + at, less_norms(load(out + at), norm, <const real*> panels.norms + at))


cdef double merged_distance(
    const Matrix* matrix, Py_ssize_t row, const real* dense, const Matrix* other, Py_ssize_t z
) noexcept nogil:
    cdef Py_ssize_t at = 0 if dense != NULL else matrix.starts[row], z_at = other.starts[z]
    cdef Py_ssize_t stop = other.columns if dense != NULL else matrix.starts[row + 1]
    cdef Py_ssize_t column, z_column
    cdef double total = 0, gap
    while at < stop or z_at < other.starts[z + 1]:
        column = other.columns if at == stop else at if dense != NULL else matrix.indices[at]
        z_column = other.columns if z_at == other.starts[z + 1] else other.indices[z_at]
        gap = 0
        if column <= z_column:
            gap = dense[at] if dense != NULL else (<const double*> matrix.values)[at]
            at += 1
        if z_column <= column:
            gap -= (<const double*> other.values)[z_at]
            z_at += 1
        total += gap * gap
    return total


cdef void merged_row(
    const Panels* panels,
    const Matrix* matrix,
    Py_ssize_t row,
    const real* dense,
    const Tile* tile,
    real* out,
) noexcept nogil:
    cdef const Py_ssize_t* index = panels.index + tile.first
    cdef Py_ssize_t z
    memset(out, 0, tile.lanes * REAL_BYTES)
    for z in range(min(tile.lanes, panels.count - tile.first)):
        out[z] = <real> (-0.5 * merged_distance(matrix, row, dense, panels.matrix, index[z]))


ctypedef fused cell:
    float
    double


cdef inline void pick_cells(
    const cell* row, Py_ssize_t step, const Py_ssize_t* index, Py_ssize_t count, real* out
) noexcept nogil:
    cdef Py_ssize_t z
    for z in range(count):
        out[z] = <real> row[index[z] * step]


cdef void lookup_row(
    const Panels* panels, const Matrix* matrix, Py_ssize_t row, const Tile* tile, real* out
) noexcept nogil:
    cdef const Py_ssize_t* index = panels.index + tile.first
    cdef Py_ssize_t z, count = min(tile.lanes, panels.count - tile.first)
    cdef Py_ssize_t start = row * matrix.row_stride
    if matrix.single:
        pick_cells(<const float*> matrix.values + start, matrix.column_stride, index, count, out)
    else:
        pick_cells(<const double*> matrix.values + start, matrix.column_stride, index, count, out)
    for z in range(count, tile.lanes):
        out[z] = 0
