from libc.string cimport memcpy

from ...kernels.tiles cimport STORE, Panels, Sink, new_sink
from ...runtime.arena cimport close_arena, new_arena, take, take_doubles
from ...runtime.status cimport NO_MEMORY, OK
from ...solvers.gram cimport mirror_rows, pack_subset, spread
from ...solvers.points cimport Subset
from ...solvers.square cimport kernel_square
from .examples cimport group_size


cdef inline Subset class_rows(const ClassBlocks* blocks, Py_ssize_t group) noexcept nogil:
    cdef Py_ssize_t start = blocks.starts[group]
    return Subset(blocks.points, blocks.rows + start, blocks.starts[group + 1] - start)


cdef double class_block_bytes(const Examples* examples, Py_ssize_t groups) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t group
    for group in range(groups):
        total += 8.0 * group_size(examples, group) * group_size(examples, group)
    return total


cdef Status fill_class_blocks(
    ClassBlocks* blocks, Py_ssize_t groups, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = OK
    cdef Py_ssize_t group
    cdef Subset rows
    blocks.squares = <double**> take(arena, groups, sizeof(double*))
    for group in range(groups):
        rows = class_rows(blocks, group)
        if not arena.failed:
            blocks.squares[group] = take_doubles(arena, rows.count * rows.count)
        status = NO_MEMORY if arena.failed else kernel_square(rows, blocks.squares[group], control)
        if status != OK:
            break
    return status


cdef void copy_square(
    const double* square, Py_ssize_t count, double* out, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        memcpy(out + i * stride, square + i * count, count * sizeof(double))


cdef Status pair_matrix(
    const ClassBlocks* blocks, Py_ssize_t first, Py_ssize_t second, double* out, Control* control
) noexcept nogil:
    cdef Subset upper = class_rows(blocks, first), lower = class_rows(blocks, second)
    cdef Py_ssize_t size = upper.count + lower.count
    cdef double* lower_left = out + upper.count * size
    cdef Sink sink = new_sink(STORE, lower_left, size, upper.count)
    cdef Arena arena = new_arena()
    cdef Panels panels
    cdef Status status = NO_MEMORY
    if pack_subset(upper, False, &panels, &arena, control):
        status = spread(&panels, lower, &sink, False, control)
    close_arena(&arena)
    mirror_rows(out, size, upper.count, size)
    copy_square(blocks.squares[first], upper.count, out, size)
    copy_square(blocks.squares[second], lower.count, lower_left + upper.count, size)
    return status
