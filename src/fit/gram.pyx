from ..kernels.function cimport RBF
from ..kernels.tiles cimport Points, set_item
from ..runtime.arena cimport Arena, close_arena, new_arena
from ..runtime.status cimport NO_MEMORY, OK
from ..solvers.gram cimport kernel_block
from ..solvers.points cimport Subset, new_points
from ..solvers.square cimport kernel_square


cdef Status fill_gram(
    const Kernel* kernel, const Matrix* x, const Matrix* y, void* out, bint single, Control* control
) noexcept nogil:
    if x.rows == 0 or y.rows == 0:
        return OK
    cdef Arena arena = new_arena()
    cdef Points packed = new_points(kernel, y, &arena), streamed = packed
    cdef Subset rows = Subset(&packed, NULL, x.rows)
    cdef Status status = NO_MEMORY
    cdef Py_ssize_t i
    if x != y:
        streamed.matrix, rows.points = x, &streamed
    if not arena.failed and x == y and not single:
        status = kernel_square(rows, <double*> out, control)
    elif not arena.failed:
        status = kernel_block(rows, Subset(&packed, NULL, y.rows), out, single, control)
    if x == y and kernel.kind == RBF:
        for i in range(x.rows):
            set_item(out, i * (x.rows + 1), 1, single)
    close_arena(&arena)
    return status
