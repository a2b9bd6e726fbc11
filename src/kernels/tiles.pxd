# Kernel values K(x, z) for many pairs at once. The z are packed into panels, one to a lane; the x
# stream past them. Training, its float64 check, prediction and gram() all run on this.
#
# `void*` arrays hold float32 or float64, as the table they are passed to does.

from libc.stdint cimport int32_t, int64_t

from ..runtime.arena cimport Arena
from ..runtime.control cimport Control
from ..runtime.matrix cimport Matrix, is_sparse
from .dispatch cimport TILES, TILES32, table_of
from .function cimport Kernel


cdef struct Points:
    Kernel kernel
    const Matrix* matrix
    const double* centre  # subtracted from every row; may be NULL
    bint stay_sparse  # or else each row is written out in full before use
    # Every row, centred and converted ahead of time, and its squared norm; or NULL.
    void* ready
    void* ready_norms
    double largest_norm


cdef enum Form:
    PRODUCTS  # x·z, which for RBF is expanded to a distance
    DIFFERENCES  # ‖x − z‖² term by term, where the expansion would cancel
    INVERTED  # x·z through each column's list of non-zeros
    MERGED  # ‖x − z‖² term by term over sparse z
    LOOKUP  # precomputed


cdef struct Panels:
    Kernel kernel
    Form form
    Py_ssize_t count
    Py_ssize_t columns
    const double* centre
    bint sparse_rows  # whether sparse x can meet these panels as they are
    void* values
    void* norms
    # INVERTED: `values` and `lanes` list the non-zeros, column by column. The columns that occur
    # have slots in a hash table, so that the width of the matrix costs nothing. A column that many
    # z have, as the common words of a text are, lists every lane up to a whole strip.
    int slot_bits
    int32_t* slot_columns  # −1 where empty
    int64_t* slot_starts
    int32_t* lanes
    # MERGED and LOOKUP read z where it lies.
    const Matrix* matrix
    const Py_ssize_t* index


cdef enum Use:
    STORE  # out[x][z] = K(x, z)
    SUM  # out[x] += Σ_z weights[z] K(x, z), in float64
    MIX  # out[x][segment][:] += Σ_z weights[z][:] K(x, z), over each segment of z


cdef struct Sink:
    Use use
    void* out
    Py_ssize_t stride  # between the rows of `out`
    Py_ssize_t first_lane  # a multiple of `strip`
    Py_ssize_t stop_lane
    const void* weights  # zero up to the next strip; for MIX, in panels of `lanes` outputs
    # SUM can serve both sides of a symmetric block: mirror[z] += Σ_x row_weights[x] K(x, z).
    const double* row_weights
    void* mirror
    # MIX
    Py_ssize_t outputs  # a multiple of `lanes`
    const Py_ssize_t* segment_ends  # multiples of `strip`


cdef struct TileKernels:
    Py_ssize_t item_size
    Py_ssize_t lanes  # in one vector
    Py_ssize_t strip  # lanes in one panel
    # Fills points.ready (if not NULL) and points.ready_norms for some rows.
    void (*prepare)(const Points* points, Py_ssize_t first, Py_ssize_t stop) noexcept nogil
    # False if memory ran out. The panels may borrow `index`. Large ones are packed by the threads
    # of `control`, which may be NULL; they are incomplete if it is cancelled.
    bint (*pack)(
        const Points* points,
        const Py_ssize_t* index,
        Py_ssize_t count,
        Panels* out,
        Arena* arena,
        Control* control,
    ) noexcept nogil
    Py_ssize_t (*scratch_bytes)(const Panels* panels, const Points* points) noexcept nogil
    void (*evaluate)(
        const Panels* panels,
        const Points* points,
        const Py_ssize_t* index,
        Py_ssize_t count,
        const Sink* sink,
        void* scratch,
    ) noexcept nogil
    # K from x·z, or for RBF from −½‖x − z‖². `raw` is padded to a whole strip.
    void (*apply_kernel)(
        const Kernel* kernel, const void* raw, void* out, Py_ssize_t count
    ) noexcept nogil
    # Bounds the rounding error of one RBF value in a sum, from γ‖z‖² and z's number of terms.
    double (*rounding)(double reach, Py_ssize_t terms, bint sparse) noexcept nogil
    # The part of that bound that can differ between two uses of one value. The rest is the same
    # each time, provided that no γ‖z‖² passes `expansion_limit` and changes the form.
    double sum_rounding
    double expansion_limit


cdef inline const TileKernels* tile_kernels(bint single) noexcept nogil:
    return <const TileKernels*> table_of(TILES32 if single else TILES)


cdef inline Sink new_sink(Use use, void* out, Py_ssize_t stride, Py_ssize_t lanes) noexcept nogil:
    return Sink(use, out, stride, 0, lanes, NULL, NULL, NULL, 0, NULL)


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t unit) noexcept nogil:
    return (count + unit - 1) // unit * unit


cdef inline bint is_inverted(const Points* points) noexcept nogil:
    """Whether these points are too sparse to be packed into dense panels."""
    cdef const Matrix* matrix = points.matrix
    return points.stay_sparse and is_sparse(matrix) and (
        <double> matrix.rows * (matrix.columns - 200) > 11.0 * matrix.starts[matrix.rows]
    )


cdef inline double get_item(const void* items, Py_ssize_t at, bint single) noexcept nogil:
    return (<const float*> items)[at] if single else (<const double*> items)[at]


cdef inline void set_item(void* items, Py_ssize_t at, double value, bint single) noexcept nogil:
    if single:
        (<float*> items)[at] = <float> value
    else:
        (<double*> items)[at] = value
