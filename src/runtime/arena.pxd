# Scratch memory that is freed all at once. Take what a function needs, test `failed` once, and
# close the arena on the way out.

cdef struct Arena:
    void* newest
    bint failed


cdef inline Arena new_arena() noexcept nogil:
    cdef Arena arena
    arena.newest = NULL
    arena.failed = False
    return arena


# Aligned to 64 bytes. On failure they return NULL and set `failed`.
cdef void* take(Arena* arena, Py_ssize_t count, Py_ssize_t item_size) noexcept nogil
cdef void* take_zeroed(Arena* arena, Py_ssize_t count, Py_ssize_t item_size) noexcept nogil
cdef double* take_doubles(Arena* arena, Py_ssize_t count) noexcept nogil
cdef Py_ssize_t* take_indices(Arena* arena, Py_ssize_t count) noexcept nogil
cdef void close_arena(Arena* arena) noexcept nogil
