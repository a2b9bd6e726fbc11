from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t

from ...runtime.arena cimport Arena, close_arena, new_arena
from ...runtime.status cimport CANCELLED, DIVERGED, NO_MEMORY, OK
from ..hinge_sum cimport PANEL
from .sweep cimport BINS, MAXIMA, Panel, bin_of, find_shortfalls, new_sweeper, start_of_bin, sweep


# The totals: the slope at the start, then how much it rises in each bin of step lengths.
cdef enum:
    SLOPE = MAXIMA
    RISES
    TOTALS = RISES + BINS


cdef struct Line:
    const double* start
    const double* end


cdef void visit_to_bin(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Line* line = <const Line*> context
    cdef double* first = panel.scratch
    cdef double* last = first + PANEL
    cdef double slope = 0, change
    cdef uint32_t kink
    cdef Py_ssize_t i
    find_shortfalls(panel, line.start, first)
    find_shortfalls(panel, line.end, last)
    for i in range(panel.count):
        change = last[i] - first[i]
        slope += (first[i] > 0) * panel.cost[i] * change
        if (first[i] > 0) != (change > 0):
            kink = bin_of(<float> (first[i] / change)) % BINS  # whatever the sign
            totals[RISES + kink] += panel.cost[i] * fabs(change)
    totals[SLOPE] += slope


cdef double best_step(const double* rises, double slope, double bend) noexcept nogil:
    """The start of the bin in which the slope turns upward, or 0."""
    cdef uint32_t index
    for index in range(bin_of(INFINITY) - 1):
        slope += rises[index]
        if slope + bend * start_of_bin(index + 1) >= 0:
            return start_of_bin(index)
    return 0


cdef Status search_line(
    const Sweeper* sweeper, const Part* whole, const double* start, double* w
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Sweeper own = new_sweeper(sweeper.problem, TOTALS, &arena, sweeper.control)
    cdef Line line = Line(start, w)
    cdef double totals[TOTALS]
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = CANCELLED
        if sweep(&own, &whole.rows, visit_to_bin, &line, 12, totals, TOTALS):
            status = OK
    close_arena(&arena)
    if status != OK:
        return status

    cdef Py_ssize_t j, columns = sweeper.problem.columns
    cdef double slope = totals[SLOPE], bend = 0
    for j in range(columns):
        slope += (whole.curvature[j] * start[j] + whole.slope[j]) * (w[j] - start[j])
        bend += whole.curvature[j] * (w[j] - start[j]) * (w[j] - start[j])
    cdef double step = best_step(totals + RISES, slope, bend)
    for j in range(columns):
        w[j] = start[j] + step * (w[j] - start[j])
    return OK if step > 0 else DIVERGED
