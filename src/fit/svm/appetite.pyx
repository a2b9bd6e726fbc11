from ...kernels.function cimport PRECOMPUTED
from ...kernels.tiles cimport Points
from ...runtime.arena cimport Arena, close_arena, new_arena
from ...runtime.status cimport NO_MEMORY, OK
from ...solvers.decomposition.decomposition cimport memory_wanted
from ...solvers.decomposition.kernel_rows cimport worth_keeping
from ...solvers.points cimport new_points
from .compress cimport compressed


cdef Status find_appetite(const Kernel* kernel, const Matrix* X, Appetite* out) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Matrix rows = X[0] if kernel.kind == PRECOMPUTED else compressed(X, &arena)
    cdef Points points = new_points(kernel, &rows, &arena)
    cdef Status status = NO_MEMORY if arena.failed else OK
    out.memory, out.keeps_values = memory_wanted(&points, X.rows), worth_keeping(&points)
    close_arena(&arena)
    return status
