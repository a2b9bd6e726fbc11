"""A quicksort that skips each part in which no cut can beat the best one so far."""

from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport uint64_t

from ...runtime.arena cimport Arena, close_arena, new_arena, take
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK


cdef enum:
    ITEMS_PER_POLL = 1 << 16


cdef double NEGLIGIBLE = 1e-4  # a gain of this share of an average row does not move the cut


cdef struct Item:
    double value
    double cost  # what it adds to the errors by being under the cut


cdef struct Search:
    double fewest  # errors so far, less those of a cut under all values
    double tie  # differences in errors up to this do not count
    double at_zero  # the greatest value under a cut at zero
    # The best cut
    double errors
    double under  # the greatest value under it
    double distance  # from zero
    uint64_t random
    Control* control


cdef struct Part:
    Item* items
    Py_ssize_t count
    double before  # the errors of a cut just under it
    double total
    double savings  # the sum of its negative costs


cdef Part split_off(Part* part, double pivot, bint inclusive, Control* control) noexcept nogil:
    """Takes from the part, and returns, the items under the pivot or, if inclusive, at it too."""
    cdef Part front = Part(part.items, 0, part.before, 0, 0)
    cdef Item item
    cdef bint goes
    cdef Py_ssize_t i
    for i in range(part.count):
        if (i + 1) % ITEMS_PER_POLL == 0 and should_stop(control):
            break
        item = part.items[i]
        goes = item.value <= pivot if inclusive else item.value < pivot
        part.items[i] = part.items[front.count]
        part.items[front.count] = item
        front.count += goes
        front.total += goes * item.cost
        front.savings += goes * min(item.cost, 0.0)
    part[0] = Part(
        part.items + front.count, part.count - front.count, part.before + front.total,
        part.total - front.total, part.savings - front.savings,
    )
    return front


cdef inline void consider(Search* search, double under, double errors) noexcept nogil:
    cdef double distance = 0 if under == search.at_zero else fabs(under)
    search.fewest = min(search.fewest, errors)
    if errors <= search.fewest + search.tie and (
        search.errors > search.fewest + search.tie or distance < search.distance
    ):
        search.errors, search.under, search.distance = errors, under, distance


cdef void search_part(Search* search, Part part) noexcept nogil:
    cdef Part front
    cdef double pivot
    while part.count and part.before + part.savings <= search.fewest + search.tie:
        if part.count > 64 and should_stop(search.control):
            return
        search.random = search.random * 6364136223846793005ULL + 1442695040888963407ULL
        pivot = part.items[(search.random >> 16) % <uint64_t> part.count].value
        front = split_off(&part, pivot, False, search.control)
        split_off(&part, pivot, True, search.control)
        consider(search, pivot, part.before)
        if front.count > part.count:  # recursion on the smaller part keeps the stack shallow
            front, part = part, front
        search_part(search, front)


cdef inline double rounded(double value, double grain) noexcept nogil:
    return floor(value / grain + 0.5) * grain


cdef Status best_cut(
    const double* values, const double* weights, Py_ssize_t count, double rows, int side,
    double grain, double overhang, double* cut, Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Part whole = Part(<Item*> take(&arena, count, sizeof(Item)), count, 0, 0, 0)
    if arena.failed:
        return NO_MEMORY
    cdef double least = 0, at_zero = -INFINITY
    cdef Py_ssize_t i
    for i in range(count):
        if (i + 1) % ITEMS_PER_POLL == 0 and should_stop(control):
            close_arena(&arena)
            return CANCELLED
        least = min(least, values[i])
        whole.items[i] = Item(rounded(values[i], grain), side * weights[i])
        at_zero = max(at_zero, whole.items[i].value if values[i] <= 0 else -INFINITY)
        whole.total += whole.items[i].cost
        whole.savings += min(whole.items[i].cost, 0.0)
    cdef double tie = NEGLIGIBLE * (whole.total - 2 * whole.savings) / rows
    cdef Search search = Search(0, tie, at_zero, 0, -INFINITY, -least, 0, control)
    search_part(&search, whole)

    cdef double over = INFINITY
    for i in range(count):
        if search.under < whole.items[i].value < over:
            over = whole.items[i].value
    close_arena(&arena)
    if search.under == -INFINITY:
        cut[0] = min(0.0, over - overhang)
    elif over == INFINITY:
        cut[0] = max(0.0, search.under + overhang)
    else:
        cut[0] = (search.under + over) / 2
    return CANCELLED if should_stop(control) else OK
