# One threaded pass over some rows of a hinge sum, a panel at a time.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from ...kernels.algebra cimport Strip, algebra
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ..hinge_sum cimport PANEL, HingeSum


cdef struct Rows:
    const Py_ssize_t* index  # NULL for the first `count`
    Py_ssize_t count
    double* stored  # their panels, or NULL to ask the problem for them on every pass


cdef struct Panel:
    Py_ssize_t first  # its place among the Rows
    Py_ssize_t count
    Py_ssize_t length  # the count, padded with rows of zeros to whole vectors
    Strip columns
    const double* threshold
    const double* cost
    double* scratch  # room for SPARE_COLUMNS more columns than the problem has


# A visit adds to its totals, except the first MAXIMA, which it raises. All start at zero.
cdef enum:
    MAXIMA = 2
    SPARE_COLUMNS = 3

ctypedef void (*Visit)(void* context, const Panel* panel, double* totals) noexcept nogil


cdef struct Sweeper:
    const HingeSum* problem
    Control* control
    Py_ssize_t most_tasks
    double* scratch
    double* parts


# `most_totals` bounds the size of every later sweep's totals.
cdef Sweeper new_sweeper(
    const HingeSum* problem, Py_ssize_t most_totals, Arena* arena, Control* control
) noexcept nogil

# `cycles` is a rough cost per row. These return false if cancelled.
cdef bint sweep(
    const Sweeper* sweeper,
    const Rows* rows,
    Visit visit,
    void* context,
    double cycles,
    double* totals,
    Py_ssize_t size,
) noexcept nogil

# Keeps the rows' panels in the arena, unless they are too many.
cdef bint store_rows(const Sweeper* sweeper, Rows* rows, Arena* arena) noexcept nogil

# The mean square of each column, from a sample. `squares` needs MAXIMA spare items.
cdef bint measure_columns(const Sweeper* sweeper, double* squares) noexcept nogil

# out = Σ multiplier·a − q over these rows, where `multipliers` has an item for every row of the
# problem. `out` needs MAXIMA spare items.
cdef bint find_balance(
    const Sweeper* sweeper, const Rows* rows, const double* multipliers, double* out
) noexcept nogil

# The shortfall of each of these rows.
cdef bint list_shortfalls(
    const Sweeper* sweeper, const Rows* rows, const double* w, double* out
) noexcept nogil


cdef inline Rows all_rows(const HingeSum* problem) noexcept nogil:
    return Rows(NULL, problem.rows, NULL)


cdef inline double scrambled(Py_ssize_t number) noexcept nogil:
    """A fraction that looks random."""
    cdef uint64_t bits = <uint64_t> (number + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    return <int> (bits >> 54) / 1024.0


cdef inline Py_ssize_t sampled_row(Py_ssize_t place, double stretch) noexcept nogil:
    """One row from each stretch, at a scrambled place so that periodic data cannot fool it."""
    return <Py_ssize_t> ((place + scrambled(place)) * stretch)


# Numbers are counted in bins of their float32 bits: the sign, the exponent and two more.
cdef enum:
    BIN_SHIFT = 21
    BINS = 1024  # of each sign, the positive ones first


cdef inline uint32_t bin_of(float value) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits >> BIN_SHIFT


cdef inline float start_of_bin(uint32_t index) noexcept nogil:
    cdef uint32_t bits = index << BIN_SHIFT
    cdef float value
    memcpy(&value, &bits, sizeof(bits))
    return value


cdef inline void find_shortfalls(const Panel* panel, const double* w, double* out) noexcept nogil:
    """r − aᵀw, which is positive for a row that the hinge charges."""
    cdef Py_ssize_t i
    for i in range(panel.length):
        out[i] = panel.threshold[i]
    algebra().add_combination(out, -1, w, panel.columns, panel.length)


cdef inline void add_weighted_rows(
    double* target, const Panel* panel, const double* weights, Py_ssize_t count
) noexcept nogil:
    """For each of `count` columns of weights, adds Σ weight·a to the next row of `target`."""
    algebra().add_products(
        target, panel.columns.count, 1, Strip(weights, count, PANEL), panel.columns, panel.length
    )
