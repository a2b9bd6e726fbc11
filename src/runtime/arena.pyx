from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .platform cimport forbid_bytes, prefer_huge_pages


cdef enum:
    ALIGNMENT = 64
    HUGE_PAGE_THRESHOLD = 4 << 20


cdef void* take(Arena* arena, Py_ssize_t count, Py_ssize_t item_size) noexcept nogil:
    # Each block starts with a link to the one before it.
    cdef Py_ssize_t overhead = ALIGNMENT + sizeof(void*)
    cdef void** block = NULL
    if 0 <= count <= (PY_SSIZE_T_MAX - overhead) // max(item_size, 1):
        block = <void**> malloc(count * item_size + overhead)
    if block == NULL:
        arena.failed = True
        return NULL
    if count * item_size >= HUGE_PAGE_THRESHOLD:
        prefer_huge_pages(block, count * item_size)
    block[0] = arena.newest
    arena.newest = block
    cdef size_t padding = ALIGNMENT - <size_t> (block + 1) % ALIGNMENT
    cdef char* start = <char*> (block + 1) + padding
    forbid_bytes(block + 1, padding)
    forbid_bytes(start + count * item_size, ALIGNMENT - padding)
    return start


cdef void* take_zeroed(Arena* arena, Py_ssize_t count, Py_ssize_t item_size) noexcept nogil:
    cdef void* block = take(arena, count, item_size)
    if block != NULL:
        memset(block, 0, count * item_size)
    return block


cdef double* take_doubles(Arena* arena, Py_ssize_t count) noexcept nogil:
    return <double*> take(arena, count, sizeof(double))


cdef Py_ssize_t* take_indices(Arena* arena, Py_ssize_t count) noexcept nogil:
    return <Py_ssize_t*> take(arena, count, sizeof(Py_ssize_t))


cdef void close_arena(Arena* arena) noexcept nogil:
    cdef void* block
    while arena.newest != NULL:
        block = arena.newest
        arena.newest = (<void**> block)[0]
        free(block)
    arena.failed = False
