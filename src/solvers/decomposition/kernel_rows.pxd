# The kernel as the decomposition solver uses it: the rows of a working set's block, and the change
# in residuals after some multipliers move. Values that are cheap are computed afresh each time;
# dear ones are kept, a row for each variable that has moved.

from ...kernels.tiles cimport Panels, Points
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..points cimport cycles_per_value
from .level cimport Level


cdef struct Cache:
    Arena arena
    const Level* owner  # rows span this level's variables; NULL while nothing is kept
    Panels panels
    Py_ssize_t capacity
    Py_ssize_t used
    double missed  # values computed afresh since it filled up
    Py_ssize_t stride
    char* values
    const void** row_of  # by place


cdef struct KernelRows:
    const Points* points
    bint single
    Py_ssize_t item_size
    Control* control
    bint is_steady  # a value comes out the same whenever it is computed
    Cache cache
    double cache_bytes
    # The block of the current working set.
    Arena block_arena
    const Py_ssize_t* lane_rows
    const Py_ssize_t* lane_places
    Py_ssize_t lanes
    Py_ssize_t block_used
    Panels block_panels
    void* block_scratch
    char* block_values
    const void** block_rows  # NULL where a row is not yet computed


cdef inline bint worth_keeping(const Points* points) noexcept nogil:
    """Whether a value costs more to compute again than to store and fetch."""
    return cycles_per_value(points, True) >= 3.5


cdef inline bint worth_batching(const Points* points) noexcept nogil:
    """Whether a block's rows are cheaper all at once than one by one as they are needed."""
    return cycles_per_value(points, True) >= 6


# Working sets hold at most `block_capacity` variables. Check arena.failed.
cdef KernelRows new_kernel_rows(
    const Points* points,
    bint single,
    Py_ssize_t block_capacity,
    double memory,
    Arena* arena,
    Control* control,
) noexcept nogil
cdef void close_kernel_rows(KernelRows* rows) noexcept nogil

# Starts to keep rows over this level, if none are kept and it would pay.
cdef Status offer_cache(KernelRows* rows, Level* level) noexcept nogil
cdef void drop_cache(KernelRows* rows) noexcept nogil


cdef inline bint cache_is_stale(const Cache* cache) noexcept nogil:
    return cache.owner != NULL and cache.missed > 0.3 * cache.capacity * cache.stride


# `lane_rows` are the block's matrix rows in lane order, and `lane_places` their places.
cdef Status open_block(
    KernelRows* rows, const Py_ssize_t* lane_rows, const Py_ssize_t* lane_places, Py_ssize_t lanes
) noexcept nogil
cdef const void* compute_block_row(KernelRows* rows, Py_ssize_t lane) noexcept nogil

# Brings the residuals of `targets` up to date with the move from moved.before to moved.beta.
cdef Status apply_moves(KernelRows* rows, const Level* moved, Level* targets) noexcept nogil

# Bounds the rounding error that those moves leave in any residual. The error of a steady value
# cancels when a move is undone, so it is counted once, for the `net` moves of a whole search.
cdef double rounding_of_moves(const KernelRows* rows, const Level* moved, bint net) noexcept nogil
