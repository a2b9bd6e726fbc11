from ...kernels.tiles cimport get_item
from ...runtime.arena cimport take_doubles, take_indices
from .svm_types cimport coef_row, coef_rows, pair_count


cdef Py_ssize_t append_terms(
    PairTerms* terms, Py_ssize_t at, const double* weights, Py_ssize_t count, Py_ssize_t first_lane
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        terms.lane[at], terms.weight[at] = first_lane + k, weights[k]
        at += weights[k] != 0
    return at


cdef PairTerms list_pair_terms(
    const Expansion* expansion, const Py_ssize_t* segment_ends, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t groups = expansion.groups, count = 1, pair = 0, i, j, side, own, other
    for i in range(coef_rows(groups) * expansion.size):
        count += expansion.dual_coef[i] != 0
    cdef Py_ssize_t* first_vector = take_indices(arena, groups)
    cdef PairTerms terms = PairTerms(
        pair_count(groups),
        take_indices(arena, pair_count(groups) + 1),
        take_indices(arena, count),
        take_doubles(arena, count),
    )
    if arena.failed:
        return terms
    count = terms.starts[0] = first_vector[0] = 0
    for i in range(1, groups):
        first_vector[i] = first_vector[i - 1] + expansion.group_sizes[i - 1]
    for i in range(groups):
        for j in range(i + 1, groups):
            for side in range(2):
                own, other = j if side else i, i if side else j
                count = append_terms(
                    &terms,
                    count,
                    expansion.dual_coef + coef_row(own, other) * expansion.size + first_vector[own],
                    expansion.group_sizes[own],
                    segment_ends[own - 1] if own else 0,
                )
            pair += 1
            terms.starts[pair] = count
    return terms


cdef inline double term(
    const PairTerms* terms, Py_ssize_t at, const void* kernel_values, bint single
) noexcept nogil:
    return terms.weight[at] * get_item(kernel_values, terms.lane[at], single)


cdef void sum_pair_terms(
    const PairTerms* terms, const void* kernel_values, bint single, double* out
) noexcept nogil:
    cdef double part[4]
    cdef Py_ssize_t pair, at, stop, k
    for pair in range(terms.pairs):
        at, stop = terms.starts[pair], terms.starts[pair + 1]
        part[0] = part[1] = part[2] = part[3] = 0
        while at + 4 <= stop:
            for k in range(4):
                part[k] += term(terms, at + k, kernel_values, single)
            at += 4
        for k in range(at, stop):
            part[0] += term(terms, k, kernel_values, single)
        out[pair] = (part[0] + part[1]) + (part[2] + part[3])
