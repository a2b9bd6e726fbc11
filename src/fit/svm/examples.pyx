from cython cimport floating
from libc.string cimport memcpy

from ...runtime.arena cimport close_arena, new_arena, take, take_doubles, take_indices, take_zeroed
from ...runtime.matrix cimport dense_item, is_sparse
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, DEGENERATE, NO_MEMORY, OK


cdef struct Entry:
    uint64_t key
    Py_ssize_t row


cdef struct Hashing:
    const SvmData* data
    uint64_t* keys
    Py_ssize_t task_rows


cdef inline uint64_t scramble(uint64_t bits, uint64_t salt) noexcept nogil:
    """Keeps 0 at 0, so that a row hashes alike whether or not its zeros are stored."""
    bits = (bits ^ (bits >> 32)) * (0x9E3779B97F4A7C15ULL + 0xD6E8FEB86659FD94ULL * salt)
    return bits ^ (bits >> 29)


cdef inline uint64_t hash_cell(double value, Py_ssize_t column) noexcept nogil:
    cdef uint64_t bits
    value += 0.0  # −0 becomes 0
    memcpy(&bits, &value, sizeof(bits))
    return scramble(bits, column)


cdef inline uint64_t hash_cells(const floating* cells, const Matrix* X) noexcept nogil:
    cdef Py_ssize_t stride = X.column_stride, j
    cdef uint64_t key = 0
    for j in range(X.columns):
        key += hash_cell(cells[j * stride], j)
    return key


cdef void hash_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef Hashing* job = <Hashing*> context
    cdef Matrix X = job.data.X[0]
    cdef bint has_targets = job.data.groups == 1 and job.data.y != NULL
    cdef Py_ssize_t row, j
    cdef uint64_t key
    for row in range(task * job.task_rows, min((task + 1) * job.task_rows, X.rows)):
        key = hash_cell(job.data.y[row], -1) if has_targets else 0
        if is_sparse(&X):
            for j in range(X.starts[row], X.starts[row + 1]):
                key += hash_cell((<const double*> X.values)[j], X.indices[j])
        elif X.single:
            key += hash_cells(<const float*> X.values + row * X.row_stride, &X)
        else:
            key += hash_cells(<const double*> X.values + row * X.row_stride, &X)
        job.keys[row] = scramble(scramble(key, 1), 2)


cdef bint same_rows(const Matrix* X, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    cdef const double* values = <const double*> X.values
    cdef Py_ssize_t j, shift
    if not is_sparse(X):
        for j in range(X.columns):
            if dense_item(X, first, j) != dense_item(X, second, j):
                return False
        return True
    shift = X.starts[second] - X.starts[first]
    if X.starts[second + 1] - X.starts[first + 1] != shift:
        return False
    for j in range(X.starts[first], X.starts[first + 1]):
        if X.indices[j] != X.indices[j + shift] or values[j] != values[j + shift]:
            return False
    return True


cdef inline bint same_examples(const SvmData* data, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return a == b or (same_rows(data.X, a, b) and (data.y == NULL or data.y[a] == data.y[b]))


cdef inline void open_example(Examples* out, Py_ssize_t first_member) noexcept nogil:
    out.member_starts[out.count], out.weight[out.count] = first_member, 0
    out.count += 1


cdef void merge_bucket(
    const SvmData* data, Entry* entries, Py_ssize_t first, Py_ssize_t stop, Examples* out
) noexcept nogil:
    """Takes out the lowest key and its copies, again and again: a bucket holds few keys."""
    cdef Py_ssize_t listed = first, left, k
    cdef Entry lowest
    while stop > first:
        lowest = entries[first]
        for k in range(first + 1, stop):
            if entries[k].key < lowest.key:
                lowest = entries[k]
        out.key[out.count] = lowest.key
        open_example(out, listed)
        left = first
        for k in range(first, stop):
            if entries[k].key == lowest.key and same_examples(data, lowest.row, entries[k].row):
                out.members[listed] = entries[k].row
                out.weight[out.count - 1] += weight_of(data, entries[k].row)
                listed += 1
            else:
                entries[left] = entries[k]
                left += 1
        stop = left


cdef inline Py_ssize_t bucket_of(uint64_t key, Py_ssize_t buckets) noexcept nogil:
    return <Py_ssize_t> (<double> <Py_ssize_t> (key >> 24) * 2.0 ** -40 * buckets)


cdef void merge_group(
    const SvmData* data,
    const uint64_t* keys,
    Py_ssize_t first,
    Py_ssize_t stop,
    Entry* entries,
    Py_ssize_t* ends,
    Examples* out,
) noexcept nogil:
    cdef Py_ssize_t buckets = (stop - first) // 2 + 1, k, at, row
    for k in range(buckets + 1):
        ends[k] = first if k == 0 else 0
    for k in range(first, stop):
        ends[bucket_of(keys[out.members[k]], buckets) + 1] += 1
    for k in range(buckets):
        ends[k + 1] += ends[k]
    for k in range(first, stop):
        row = out.members[k]
        at = bucket_of(keys[row], buckets)
        entries[ends[at]] = Entry(keys[row], row)
        ends[at] += 1
    for k in range(buckets):
        merge_bucket(data, entries, ends[k - 1] if k else first, ends[k], out)


cdef Status merge_rows(
    const SvmData* data, const Py_ssize_t* starts, Examples* out, Arena* scratch, Control* control
) noexcept nogil:
    cdef const Matrix* X = data.X
    cdef double cells = X.starts[X.rows] if is_sparse(X) else <double> X.rows * X.columns
    cdef Hashing job = Hashing(
        data,
        <uint64_t*> take(scratch, X.rows, 8),
        1 + <Py_ssize_t> (2e4 * X.rows / (cells + X.rows)),
    )
    cdef Entry* entries = <Entry*> take(scratch, X.rows, sizeof(Entry))
    cdef Py_ssize_t* ends = take_indices(scratch, X.rows // 2 + 2)
    cdef Py_ssize_t tasks = (X.rows + job.task_rows - 1) // job.task_rows, group
    if scratch.failed:
        return NO_MEMORY
    if not run_tasks(control, workers_for(control, tasks, 2 * cells), hash_task, &job, tasks):
        return CANCELLED
    for group in range(data.groups):
        merge_group(data, job.keys, starts[group], starts[group + 1], entries, ends, out)
        out.group_starts[group + 1] = out.count
    return OK


cdef bint sort_by_group(
    const SvmData* data, Py_ssize_t* starts, Py_ssize_t* members
) noexcept nogil:
    """False if a class number is out of range or a class is empty."""
    cdef Py_ssize_t row, group
    for row in range(data.X.rows):
        if weight_of(data, row) > 0:
            if data.groups > 1 and not 0 <= data.y[row] < data.groups:
                return False
            starts[group_of(data, row) + 2] += 1
    for group in range(data.groups):
        if starts[group + 2] == 0:
            return False
        starts[group + 2] += starts[group + 1]
    for row in range(data.X.rows):
        if weight_of(data, row) > 0:
            group = group_of(data, row)
            members[starts[group + 1]] = row
            starts[group + 1] += 1
    return True


cdef Status list_examples(
    const SvmData* data, bint merge, Examples* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t rows = data.X.rows, k
    cdef Py_ssize_t* starts = <Py_ssize_t*> take_zeroed(arena, data.groups + 2, sizeof(Py_ssize_t))
    cdef Arena scratch = new_arena()
    cdef Status status = OK
    out[0] = Examples(
        0,
        starts,
        take_indices(arena, rows + 1),
        take_indices(arena, rows),
        take_doubles(arena, rows),
        NULL,
    )
    if merge:
        out.group_starts = <Py_ssize_t*> take_zeroed(arena, data.groups + 1, sizeof(Py_ssize_t))
        out.key = <uint64_t*> take(arena, rows, sizeof(uint64_t))
    if arena.failed:
        return NO_MEMORY
    if not sort_by_group(data, starts, out.members):
        return DEGENERATE
    if merge:
        status = merge_rows(data, starts, out, &scratch, control)
        close_arena(&scratch)
    else:
        for k in range(starts[data.groups]):
            open_example(out, k)
            out.weight[k] = weight_of(data, out.members[k])
    out.member_starts[out.count] = starts[data.groups]
    return status
