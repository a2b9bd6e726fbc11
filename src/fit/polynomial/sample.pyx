from libc.math cimport fabs, isfinite
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ...kernels.polynomial cimport polynomial_kernels, whole_groups
from ...runtime.arena cimport close_arena, new_arena, take, take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.matrix cimport dense_item
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED


cdef enum:
    BLOCK = 1024
    MOST_MERGED = 16384
    PILOT_ROWS = 512


cdef void allocate(Sample* sample, Py_ssize_t rows, Arena* arena) noexcept nogil:
    sample.rows, sample.stride = 0, whole_groups(rows + 1)
    sample.x = take_doubles(arena, (sample.columns + 2) * sample.stride)
    sample.y = sample.x + sample.columns * sample.stride
    sample.weights = sample.y + sample.stride


cdef void copy_block(const Data* data, Py_ssize_t first, Sample* sample) noexcept nogil:
    cdef Py_ssize_t[BLOCK] kept
    cdef Py_ssize_t count = 0, row, column, i
    cdef Matrix table = data.table[0]
    cdef double* target = sample.weights + sample.rows
    for row in range(first, min(first + BLOCK, table.rows)):
        kept[count] = row
        count += data.weights == NULL or data.weights[row] > 0
    for i in range(count):
        target[i] = 1 if data.weights == NULL else data.weights[kept[i]]
    if data.classes != NULL:
        for i in range(count):
            target[i] *= 2 * (data.classes[kept[i]] != 0) - 1
    for column in range(table.columns):
        target = sample.x + column * sample.stride + sample.rows
        for i in range(count):
            target[i] = dense_item(&table, kept[i], column) + 0.0  # no negative zeros
    if data.targets != NULL:
        for i in range(count):
            sample.y[sample.rows + i] = data.targets[kept[i]]
    sample.rows += count


cdef struct Distinct:
    uint64_t key
    Py_ssize_t row
    double weights[2]  # of each class


cdef inline uint64_t key_of(const Sample* sample, Py_ssize_t row) noexcept nogil:
    cdef uint64_t key = 0, bits
    cdef Py_ssize_t column
    for column in range(sample.columns + 1):
        memcpy(&bits, sample.x + column * sample.stride + row, sizeof(bits))
        key ^= bits
        key = (key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL
        key = (key ^ (key >> 29)) * 0xBF58476D1CE4E5B9ULL
    return key


cdef inline bint same_place(const Sample* sample, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(sample.columns + 1):
        if sample.x[column * sample.stride + a] != sample.x[column * sample.stride + b]:
            return False
    return True


cdef Py_ssize_t find_distinct(
    const Sample* sample, Distinct* found, int32_t* slots, int slot_bits, Py_ssize_t most
) noexcept nogil:
    """Fills a hash table that stays sorted by key. Returns the count, or 0 if it is too large."""
    cdef int32_t count = 0, entry, moving
    cdef Py_ssize_t row, slot
    cdef uint64_t key
    for row in range(sample.rows):
        key = key_of(sample, row)
        slot = key >> (64 - slot_bits)
        entry = slots[slot]
        while entry and found[entry].key <= key and not (
            found[entry].key == key and same_place(sample, found[entry].row, row)
        ):
            slot += 1
            entry = slots[slot]
        if not entry or found[entry].key != key:
            if count == most:
                return 0
            count += 1
            entry = moving = count
            found[entry].key, found[entry].row = key, row
            found[entry].weights[0] = found[entry].weights[1] = 0
            while moving:
                slots[slot], moving = moving, slots[slot]
                slot += 1
        found[entry].weights[sample.weights[row] > 0] += sample.weights[row]
    return count


cdef void write_distinct(
    const Sample* source, const Distinct* found, Py_ssize_t count, const int32_t* slots,
    Sample* sample,
) noexcept nogil:
    cdef const Distinct* entry
    cdef Py_ssize_t column, code
    while count:
        entry = found + slots[0]
        slots += 1
        if entry == found:
            continue
        count -= 1
        for code in range(2):
            for column in range(sample.columns + 1):
                sample.x[column * sample.stride + sample.rows] = (
                    source.x[column * source.stride + entry.row]
                )
            sample.weights[sample.rows] = entry.weights[code]
            sample.rows += entry.weights[code] != 0


cdef bint merge_rows(Sample* sample, Arena* arena) noexcept nogil:
    cdef Py_ssize_t most = sample.rows, count = 0
    if most > MOST_MERGED:  # then only for speed, where rows are much repeated
        most = min(most // 16, <Py_ssize_t> MOST_MERGED)
    cdef int slot_bits = 1
    while 1 << slot_bits < 2 * most:
        slot_bits += 1
    cdef Arena scratch = new_arena()
    cdef Distinct* found = <Distinct*> take(&scratch, most + 1, sizeof(Distinct))
    cdef int32_t* slots = <int32_t*> take_zeroed(
        &scratch, (1 << slot_bits) + most + 1, sizeof(int32_t)
    )
    cdef Sample source = sample[0]
    cdef bint failed = scratch.failed
    if not failed:
        count = find_distinct(sample, found, slots, slot_bits, most)
    if count:
        allocate(sample, min(2 * count, source.rows), arena)
        failed = arena.failed
        if not failed:
            write_distinct(&source, found, count, slots, sample)
    close_arena(&scratch)
    return not failed


cdef void add_up_weights(Sample* sample) noexcept nogil:
    cdef double total = 0
    cdef bint weighted = False
    cdef Py_ssize_t row
    for row in range(sample.rows):
        total += fabs(sample.weights[row])
        weighted |= fabs(sample.weights[row]) != 1
    if total < sample.rows:  # so that small weights do not strengthen a ridge
        for row in range(sample.rows):
            sample.weights[row] = sample.weights[row] / total * sample.rows
        total = sample.rows
    sample.total_weight, sample.weighted = total, weighted


cdef Status complete(Sample* sample) noexcept nogil:
    """Given the rows, sets the total weight, the fillers and the limits."""
    cdef Py_ssize_t column, row
    cdef double* values
    add_up_weights(sample)
    for row in range(sample.rows, sample.stride):
        sample.weights[row] = 0
    for column in range(sample.columns + 1):
        values = sample.x + column * sample.stride
        for row in range(sample.rows, sample.stride):
            values[row] = values[0]
        sample.low[column] = sample.high[column] = values[0]
        polynomial_kernels().widen(values, sample.stride, sample.low + column, sample.high + column)
        if not isfinite(sample.high[column] - sample.low[column]):
            return OVERFLOWED
    return OK if isfinite(sample.total_weight) else OVERFLOWED


cdef Status take_sample(
    const Data* data, double* limits, Sample* sample, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t first = 0
    sample.columns = data.table.columns - (data.targets == NULL)
    sample.low, sample.high, sample.source = limits, limits + sample.columns + 1, data.source
    allocate(sample, data.table.rows, arena)
    if arena.failed:
        return NO_MEMORY
    while first < data.table.rows:
        if first and should_stop(control):
            return CANCELLED
        copy_block(data, first, sample)
        first += BLOCK
    if data.classes != NULL and not merge_rows(sample, arena):
        return NO_MEMORY
    return complete(sample)


cdef bint take_pilot(
    const Sample* sample, Sample* pilot, Arena* arena, Control* control
) noexcept nogil:
    if sample.weighted or sample.rows < 8 * PILOT_ROWS * sample.columns:
        return False
    cdef Py_ssize_t[PILOT_ROWS] classes
    cdef Py_ssize_t y = sample.columns, positive = 0, row
    cdef Matrix table = as_matrix(sample)
    table.rows, table.row_stride = PILOT_ROWS, (sample.rows // PILOT_ROWS - 1) | 1
    for row in range(PILOT_ROWS):
        classes[row] = sample.weights[row * table.row_stride] > 0
        positive += classes[row]
    cdef Data data = Data(&table, NULL, &classes[0], NULL, NULL)
    cdef double* limits = take_doubles(arena, 2 * table.columns)
    return (
        8 * min(positive, PILOT_ROWS - positive) > PILOT_ROWS
        and not arena.failed
        and take_sample(&data, limits, pilot, arena, control) == OK
        and 3 * (pilot.high[y] - pilot.low[y]) > sample.high[y] - sample.low[y]
    )


cdef bint take_fenced(
    const Sample* sample, const double* fence, Sample* inside, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t width = sample.columns + 1, positive = 0, row, column
    cdef double value
    cdef bint kept
    inside[0] = sample[0]
    inside.low = take_doubles(arena, 2 * width)
    inside.high = inside.low + width
    allocate(inside, sample.rows, arena)
    for row in range(0 if arena.failed else sample.rows):
        kept = True
        for column in range(width):
            value = sample.x[column * sample.stride + row]
            inside.x[column * inside.stride + inside.rows] = value
            kept &= fence[column] <= value <= fence[width + column]
        inside.weights[inside.rows] = sample.weights[row]
        inside.rows += kept
        positive += kept and sample.weights[row] > 0
    return 0 < positive < inside.rows and complete(inside) == OK
