"""With w an example's weight, W their total, and y = ±1 for a classifier:

    formulation   target     bound        sums of β
    C-SVC         y          y·C·w        0
    ν-SVC         0          y·w          ±νW/2, by sign
    SVR           y ∓ ε      ±C·w         0                  (two variables an example)
    ν-SVR         y          ±C·w         ±CνW/2, by sign    (two variables an example)
    one-class     0          w            νW
"""

from libc.math cimport fabs, isinf
from libc.string cimport memset

from ...runtime.arena cimport take_doubles, take_indices
from ...runtime.status cimport INFEASIBLE, NO_MEMORY, OK
from .examples cimport group_size, row_of, same_rows, weight_of
from .svm_types cimport C_SVC, NU_SVC, NU_SVR, ONE_CLASS, SVR, Expansion, coef_row

# Sums of weights that differ by less than this share are taken to be equal.
cdef double ROUNDING = 1e-12


cdef inline double unit_bound(const SvmSettings* settings) noexcept nogil:
    return 1 if settings.formulation == NU_SVC or settings.formulation == ONE_CLASS else settings.C


cdef void add_variable(
    const Training* training, Reduction* out, Py_ssize_t example, double sign
) noexcept nogil:
    cdef const SvmSettings* settings = training.settings
    cdef Py_ssize_t i = out.dual.size, row = row_of(training.examples, example)
    cdef double target = 0
    if settings.formulation == C_SVC:
        target = sign
    elif settings.formulation == SVR:
        target = training.data.y[row] - sign * settings.epsilon
    elif settings.formulation == NU_SVR:
        target = training.data.y[row]
    out.example[i], out.dual.beta[i] = example, 0
    (<Py_ssize_t*> out.dual.row)[i] = example if training.by_example else row
    (<double*> out.dual.target)[i] = target
    (<double*> out.dual.bound)[i] = sign * unit_bound(settings) * training.examples.weight[example]
    out.dual.size += 1


cdef double side_total(const double* values, const Dual* dual, double sign) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(dual.size):
        total += sign * values[i] if sign * dual.bound[i] > 0 else 0
    return total


cdef void settle_total(Dual* dual, double sign, double total) noexcept nogil:
    """Brings one side's multipliers to a total, moving the free ones first."""
    cdef double missing = total - side_total(dual.beta, dual, sign), size, limit, room
    cdef Py_ssize_t i
    cdef int sweep
    for sweep in range(2):
        for i in range(dual.size):
            size, limit = sign * dual.beta[i], sign * dual.bound[i]
            if fabs(missing) <= sweep * 0.1 * ROUNDING * total:  # a crumb must not free a variable
                return
            if limit > 0 and (sweep or 0 < size < limit):
                room = limit - size if missing > 0 else -size
                if fabs(missing) >= fabs(room) * (1 - ROUNDING):
                    dual.beta[i], missing = dual.bound[i] if missing > 0 else 0, missing - room
                else:
                    dual.beta[i], missing = sign * (size + missing), 0


cdef double seed_scale(const Dual* dual) noexcept nogil:
    """If nearly all multipliers were at their bound under a smaller C, they go to the new one."""
    cdef double most = 0
    cdef Py_ssize_t at_most = 0, support = 0, i
    for i in range(dual.size):
        most = max(most, dual.beta[i] / dual.bound[i])
    for i in range(dual.size):
        at_most += dual.beta[i] / dual.bound[i] >= most * (1 - ROUNDING)
        support += dual.beta[i] != 0
    return 1 / most if most > 1 or (most > 0 and at_most > max(0.85 * support, 2.0)) else 1


cdef void seed(const Training* training, Reduction* out, double total) noexcept nogil:
    cdef const Examples* examples = training.examples
    cdef const Expansion* start = training.data.start
    cdef Dual* dual = &out.dual
    cdef Py_ssize_t i, k, column, line
    cdef double beta, side, scale
    cdef double flip = -1 if out.groups[0] > out.groups[1] else 1
    for i in range(dual.size):
        beta, side = 0, dual.bound[i] < 0
        line = coef_row(out.groups[<int> side], out.groups[1 - <int> side])
        for k in range(
            examples.member_starts[out.example[i]], examples.member_starts[out.example[i] + 1]
        ):
            column = training.start_column[examples.members[k]]
            beta += 0 if column < 0 else flip * start.dual_coef[line * start.size + column]
        dual.beta[i] = beta if beta * dual.bound[i] > 0 else 0
    scale = side_total(dual.beta, dual, 1)
    scale = total / scale if total > 0 and scale > 0 else seed_scale(dual)
    for i in range(dual.size):
        dual.beta[i] *= scale
        if dual.beta[i] / dual.bound[i] >= 1 - 1e3 * ROUNDING:
            dual.beta[i] = dual.bound[i]


cdef Status choose_start(const Training* training, Reduction* out) noexcept nogil:
    cdef const SvmSettings* settings = training.settings
    cdef Dual* dual = &out.dual
    cdef bint fixed_total = dual.split or settings.formulation == ONE_CLASS
    cdef double positive, negative, total = 0
    if fixed_total:
        positive, negative = side_total(dual.bound, dual, 1), side_total(dual.bound, dual, -1)
        total = settings.nu * (positive if settings.formulation == NU_SVR else positive + negative)
        total /= 1 + dual.split
        if isinf(total) or (dual.split and total > min(positive, negative) * (1 + ROUNDING)):
            return INFEASIBLE
    if training.data.start != NULL:
        seed(training, out, total)
        if not fixed_total:
            total = min(side_total(dual.beta, dual, 1), side_total(dual.beta, dual, -1))
    if fixed_total or training.data.start != NULL:
        settle_total(dual, 1, total)
        settle_total(dual, -1, total)
    return OK


cdef Status reduce_pair(
    const Training* training, Py_ssize_t first, Py_ssize_t second, Reduction* out, Arena* arena
) noexcept nogil:
    cdef const Examples* examples = training.examples
    cdef const Py_ssize_t* starts = examples.group_starts
    cdef int formulation = training.settings.formulation, side
    cdef Py_ssize_t size = group_size(examples, first) + group_size(examples, second), example
    # The data, not the labels' names, decide which class is positive.
    if examples.key != NULL and examples.key[starts[second]] < examples.key[starts[first]]:
        first, second = second, first
    out.groups[0], out.groups[1] = first, second
    out.example = take_indices(arena, size)
    out.dual = Dual(
        0,
        take_indices(arena, size),
        take_doubles(arena, size),
        take_doubles(arena, size),
        formulation == NU_SVC or formulation == NU_SVR,
        take_doubles(arena, size),
    )
    if arena.failed:
        return NO_MEMORY
    for side in range(1 + (first != second)):
        for example in range(starts[out.groups[side]], starts[out.groups[side] + 1]):
            add_variable(training, out, example, 1 - 2 * side)
            if formulation == SVR or formulation == NU_SVR:
                add_variable(training, out, example, -1)
    return choose_start(training, out)


cdef bint find_contradiction(const Training* training, Reduction* reduction) noexcept nogil:
    cdef const Examples* examples = training.examples
    cdef Dual* dual = &reduction.dual
    cdef Py_ssize_t middle = group_size(examples, reduction.groups[0]), i = 0, j = middle
    cdef const Py_ssize_t* example = reduction.example
    while examples.key != NULL and i < middle and j < dual.size:
        if examples.key[example[i]] > examples.key[example[j]]:
            j += 1
        elif same_rows(training.data.X, row_of(examples, example[i]), row_of(examples, example[j])):
            memset(dual.beta, 0, dual.size * sizeof(double))
            dual.beta[i], dual.beta[j] = 1, -1
            return True
        else:
            i += 1
    return False


cdef void share_out(
    const Training* training,
    Py_ssize_t example,
    double beta,
    double bound,
    double scale,
    Terms* out,
) noexcept nogil:
    """Fills a merged example's rows to their bounds one by one, so that few become support."""
    cdef const Examples* examples = training.examples
    cdef double unit = unit_bound(training.settings)
    cdef double left = fabs(beta), share, limit
    cdef Py_ssize_t k
    for k in range(examples.member_starts[example], examples.member_starts[example + 1]):
        limit = unit * weight_of(training.data, examples.members[k])
        share = limit if fabs(beta) == fabs(bound) or left >= limit * (1 - ROUNDING) else left
        out.row[out.count] = examples.members[k]
        out.beta[out.count] = scale * (share if beta > 0 else -share)
        out.count += 1
        left -= share
        if left <= ROUNDING * share and fabs(beta) != fabs(bound):
            return


cdef Terms list_terms(
    const Training* training, const Reduction* reduction, double scale, Arena* arena
) noexcept nogil:
    cdef const Py_ssize_t* member_starts = training.examples.member_starts
    cdef const Py_ssize_t* example = reduction.example
    cdef const Dual* dual = &reduction.dual
    cdef Py_ssize_t most = 0, support = 0, i
    cdef bint has_twins = dual.size > 1 and example[0] == example[1]
    cdef double beta
    for i in range(dual.size):
        support += dual.beta[i] != 0
        most += (dual.beta[i] != 0) * (member_starts[example[i] + 1] - member_starts[example[i]])
    cdef Terms terms = Terms(0, take_indices(arena, most + 1), take_doubles(arena, most + 1))
    if arena.failed:
        return terms
    if most == support and not has_twins:  # nothing was merged
        for i in range(dual.size):
            terms.row[terms.count] = row_of(training.examples, example[i])
            terms.beta[terms.count] = scale * dual.beta[i]
            terms.count += dual.beta[i] != 0
        return terms
    for i from 0 <= i < dual.size by 1 + has_twins:
        beta = dual.beta[i] + (dual.beta[i + 1] if has_twins else 0)
        if beta != 0:
            share_out(training, example[i], beta, dual.bound[i], scale, &terms)
    return terms
