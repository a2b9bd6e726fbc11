# A tile is ROWS points by a block of lanes. It is made in two passes that meet in the first-level
# cache: products or distances, then the kernel function fused with whatever uses its values.

from libc.float cimport DBL_EPSILON, DBL_MAX, FLT_EPSILON, FLT_MAX
from libc.math cimport M_LN2, M_LOG2E, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from ...runtime.arena cimport Arena, take, take_zeroed
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix, dense_item, is_sparse
from ...runtime.pool cimport run_tasks, workers_for
from ..dispatch cimport TILES, TILES32, register_table
from ..function cimport LINEAR, POLY, PRECOMPUTED, RBF, SIGMOID, Kernel, KernelKind
from ..lanes cimport (
    LANES,
    REAL_BYTES,
    REGISTERS,
    lane_sum,
    load,
    pick_greater,
    power_of_two,
    prefetch,
    real,
    splat,
    store,
    store_some,
    vabs,
    vec,
    vmax,
    vmin,
)
from ..tiles cimport (
    DIFFERENCES,
    INVERTED,
    LOOKUP,
    MERGED,
    MIX,
    PRODUCTS,
    STORE,
    SUM,
    Form,
    Panels,
    Points,
    Sink,
    TileKernels,
    is_inverted,
    round_up,
)


cdef enum:
    ROWS = 6
    STRIP_VECTORS = REGISTERS // 8  # ROWS times this many sums fill three quarters of the registers
    STRIP = STRIP_VECTORS * LANES
    SPARSE_VECTORS = 8
    BLOCK = 256  # the most lanes in a tile
    DEPTH = 128  # columns summed in one go, which bounds the rounding error
    CHUNK = 96  # the most rows that share a block of panels
    COMMON_ONE_IN = 8  # a sparse column this full is quicker written out
    PACKED_IN_TASK = 1 << 14  # items

include "tile/packing.pxi"
include "tile/products.pxi"
include "tile/exponential.pxi"
include "tile/functions.pxi"


cdef struct Chunk:
    Py_ssize_t size
    const Py_ssize_t* index
    bint sparse
    const real* row[<int> CHUNK]
    real norm[<int> CHUNK]


cdef inline bint keeps_rows_sparse(const Panels* panels, const Points* points) noexcept nogil:
    return panels.sparse_rows and is_sparse(points.matrix)


cdef inline bint reads_in_place(const Panels* panels, const Points* points) noexcept nogil:
    """Whether the rows need no conversion, centre or norm."""
    cdef const Matrix* matrix = points.matrix
    return (
        panels.kernel.kind != RBF
        and panels.centre == NULL
        and not is_sparse(matrix)
        and matrix.column_stride == 1
        and matrix.single == (REAL_BYTES == 4)
    )


cdef Py_ssize_t copied_width(const Panels* panels, const Points* points) noexcept nogil:
    if panels.form == LOOKUP or points.ready != NULL or keeps_rows_sparse(panels, points):
        return 0
    return 0 if reads_in_place(panels, points) else panels.columns


cdef Py_ssize_t chunk_size(Py_ssize_t copied) noexcept nogil:
    return min(<Py_ssize_t> CHUNK, ROWS * (1 + (1 << 17) // (copied * REAL_BYTES + 1)))


cdef Py_ssize_t block_size(const Panels* panels) noexcept nogil:
    """As many lanes as stay in the second-level cache."""
    if panels.form == INVERTED:
        return round_up(panels.count + 1, STRIP)
    if panels.form == LOOKUP or panels.form == MERGED:
        return BLOCK
    cdef Py_ssize_t fitting = (1 << 17) // (panels.columns * REAL_BYTES + 1)
    return min(round_up(fitting + 1, SPARSE_VECTORS * LANES), <Py_ssize_t> BLOCK)


cdef Py_ssize_t tile_items(const Panels* panels) noexcept nogil:
    return ROWS * (block_size(panels) + SPARSE_VECTORS * LANES)


cdef Py_ssize_t scratch_bytes(const Panels* panels, const Points* points) noexcept nogil:
    cdef Py_ssize_t copied = copied_width(panels, points)
    return round_up((tile_items(panels) + chunk_size(copied) * copied) * REAL_BYTES, 64)


cdef void gather(
    const Panels* panels, const Points* points, Chunk* chunk, real* spare
) noexcept nogil:
    cdef Py_ssize_t i, row
    cdef bint in_place = reads_in_place(panels, points)
    chunk.sparse = keeps_rows_sparse(panels, points)
    for i in range(chunk.size):
        row = chunk.index[i]
        if points.ready != NULL:
            chunk.row[i] = <const real*> points.ready + row * panels.columns
            prefetch(chunk.row[i])
        elif chunk.sparse:
            chunk.norm[i] = sparse_norm(points.matrix, row)
        elif in_place:
            chunk.row[i] = <const real*> points.matrix.values + row * points.matrix.row_stride
            chunk.norm[i] = 0
        else:
            chunk.row[i] = spare + i * panels.columns
            chunk.norm[i] = convert_row(points, row, panels.centre, spare + i * panels.columns)
        if points.ready_norms != NULL:
            chunk.norm[i] = (<const real*> points.ready_norms)[row]


cdef void fill_tile(
    const Panels* panels, const Matrix* matrix, Chunk* chunk, Py_ssize_t first, Tile* tile
) noexcept nogil:
    cdef Py_ssize_t r, row
    cdef const real* dense = NULL
    cdef real* out
    if panels.form <= DIFFERENCES and not chunk.sparse:
        dense_tile(panels, &chunk.row[first], &chunk.norm[first], tile)
        return
    for r in range(tile.rows):
        row, out = chunk.index[first + r], tile.values + r * tile.stride
        if not chunk.sparse:
            dense = chunk.row[first + r]
        if panels.form == LOOKUP:
            lookup_row(panels, matrix, row, tile, out)
        elif panels.form == MERGED:
            merged_row(panels, matrix, row, dense, tile, out)
        elif panels.form == INVERTED:
            inverted_row(panels, matrix, row, dense, chunk.norm[first + r], out)
        else:
            sparse_row(panels, matrix, row, chunk.norm[first + r], tile, out)


cdef void mix_segment(
    const Tile* tile, const Sink* sink, Py_ssize_t start, Py_ssize_t stop, real* out
) noexcept nogil:
    cdef const real* rows[<int> ROWS]
    cdef const real* weights = <const real*> sink.weights + start * LANES
    cdef Py_ssize_t spacing = sink.stop_lane * LANES, panels = sink.outputs // LANES, r, p
    for r in range(tile.rows):
        rows[r] = tile.values + r * tile.stride + start - tile.first
    if tile.rows == ROWS:
        for p in range(panels):
            add_products(rows, weights + p * spacing, stop - start, out + p * LANES, sink.stride)
        return
    for r in range(tile.rows):
        for p in range(0, panels, 4):
            add_row_products(
                rows[r], weights + p * spacing, panels - p, spacing, stop - start, out + p * LANES
            )
        out += sink.stride


cdef void mix(const Tile* tile, const Sink* sink, real* out) noexcept nogil:
    """The tile's rows times the weights, which are laid out as panels one vector wide."""
    cdef Py_ssize_t segment = 0, start = tile.first, stop
    while start < tile.first + tile.lanes:
        while sink.segment_ends[segment] <= start:
            segment += 1
        stop = min(sink.segment_ends[segment], tile.first + tile.lanes)
        mix_segment(tile, sink, start, stop, out + segment * sink.outputs)
        start = stop


cdef void drain_tile(
    const Function* function, const Tile* tile, const Sink* sink, Py_ssize_t first_row
) noexcept nogil:
    cdef real* out = <real*> sink.out + first_row * sink.stride
    cdef Sums sums = Sums(tile.values, tile.stride, tile.lanes, NULL, NULL, NULL, NULL)
    cdef real* raw
    cdef Py_ssize_t r
    if sink.use == SUM:
        sums.weights, sums.out = <real*> sink.weights + tile.first, <double*> sink.out + first_row
        if sink.mirror != NULL:
            sums.mirror = <real*> sink.mirror + tile.first
            sums.row_weights = sink.row_weights + first_row
        sum_values(function, &sums, tile.rows)
        return
    for r in range(tile.rows):
        raw = tile.values + r * tile.stride
        if sink.use == MIX:
            store_values(function, raw, raw, tile.lanes)
        else:
            store_values(
                function,
                raw,
                out + r * sink.stride + tile.first,
                min(tile.lanes, sink.stop_lane - tile.first),
            )
    if sink.use == MIX:
        mix(tile, sink, out)


cdef void evaluate(
    const Panels* panels,
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t count,
    const Sink* sink,
    void* scratch,
) noexcept nogil:
    cdef Py_ssize_t block = block_size(panels), start = 0, group
    cdef Py_ssize_t most = chunk_size(copied_width(panels, points))
    cdef Py_ssize_t stop_lane = round_up(sink.stop_lane, STRIP)
    cdef Function function = function_of(&panels.kernel, panels.form)
    cdef Chunk chunk
    cdef Tile tile
    while start < count:
        chunk.index, chunk.size, chunk.sparse = index + start, min(most, count - start), True
        if panels.form != LOOKUP:
            gather(panels, points, &chunk, <real*> scratch + tile_items(panels))
        tile.first = sink.first_lane
        while tile.first < stop_lane:
            tile.lanes = min(block, stop_lane - tile.first)
            tile.stride = block + SPARSE_VECTORS * LANES
            for group from 0 <= group < chunk.size by ROWS:
                tile.rows, tile.values = min(<Py_ssize_t> ROWS, chunk.size - group), <real*> scratch
                fill_tile(panels, points.matrix, &chunk, group, &tile)
                if panels.form == INVERTED:  # it fills every lane, from the first
                    tile.values += tile.first
                drain_tile(&function, &tile, sink, start + group)
            tile.first += block
        start += chunk.size


cdef void apply_kernel(
    const Kernel* kernel, const void* raw, void* out, Py_ssize_t count
) noexcept nogil:
    cdef Function function = function_of(kernel, PRODUCTS)
    store_values(&function, <const real*> raw, <real*> out, count)


cdef double UNIT = (FLT_EPSILON if REAL_BYTES == 4 else DBL_EPSILON) / 2
cdef double SUM_ROUNDING = UNIT * (16 + BLOCK // LANES)


cdef double rounding(double reach, Py_ssize_t terms, bint sparse) noexcept nogil:
    # With a = √γ‖z‖ and t = √γ‖x − z‖, each rounding in x·z moves K by at most
    # 2a(a + t)exp(−t²) < 2a² + 0.86a units, and each in a sum of squares by t² exp(−t²) < 0.37.
    # The rounding of the inputs and of the norms comes on top.
    cdef double chain = terms if sparse or terms <= DEPTH else DEPTH + terms // DEPTH + 1
    cdef double a = sqrt(reach)
    if not sparse and reach > 1.001 * expansion_limit():
        return SUM_ROUNDING + UNIT * (0.37 * chain + 2 * a + 2)
    cdef double each = max(2 * reach + 0.86 * a, 0.37)
    return SUM_ROUNDING + UNIT * (chain * each + 12 * (1 + 2 * reach + a))


cdef TileKernels table = TileKernels(
    REAL_BYTES,
    LANES,
    STRIP,
    prepare,
    pack,
    scratch_bytes,
    evaluate,
    apply_kernel,
    rounding,
    SUM_ROUNDING,
    expansion_limit(),
)
register_table(TILES32 if REAL_BYTES == 4 else TILES, &table)
