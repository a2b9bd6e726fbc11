"""A pair's solver computes kernel values as it needs them, which is best when few rows become
support vectors. When many do, whole float64 matrices cost less. A short table gets one for all
pairs. For a longer one, a few pairs go first and show whether the rest should each have their own.
"""

from libc.stdint cimport UINT64_MAX, uint64_t

from ...kernels.function cimport LINEAR, PRECOMPUTED, RBF
from ...kernels.tiles cimport Points
from ...runtime.arena cimport close_arena, new_arena, take_doubles, take_indices
from ...runtime.matrix cimport Matrix, dense_matrix
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, has_result
from ...solvers.decomposition.decomposition cimport memory_wanted
from ...solvers.points cimport Subset, cycles_per_value, new_points
from ...solvers.square cimport kernel_square
from .choice cimport TINY, first_solver
from .class_blocks cimport ClassBlocks, class_block_bytes, fill_class_blocks
from .examples cimport Examples, group_size, row_of
from .pair cimport Pair, fit_pair
from .reduction cimport Training
from .outlook cimport looks_easy
from .space cimport open_space, training_points
from .svm_types cimport C_SVC, EXTERNAL, SMO, pair_count


cdef enum:
    PILOTS = 2
    FEW_ROWS = 400  # SMO would take them all as one working set


cdef Py_ssize_t largest_pair(const Training* training) noexcept nogil:
    """In variables."""
    cdef Py_ssize_t first = 0, second = 0, size, group
    if training.data.groups == 1:
        return training.examples.count * (1 + (training.data.y != NULL))
    for group in range(training.data.groups):
        size = group_size(training.examples, group)
        first, second = max(first, size), max(second, min(first, size))
    return first + second


cdef inline uint64_t class_hash(const Examples* examples, Py_ssize_t group) noexcept nogil:
    """From the class's first row, so that its name has no say."""
    cdef Py_ssize_t first = examples.group_starts[group]
    cdef uint64_t key = row_of(examples, first) if examples.key == NULL else examples.key[first]
    return (2 * key + 1) * 0x9E3779B97F4A7C15ULL


cdef Pair* next_pilot(const Fit* fit) noexcept nogil:
    cdef const Examples* examples = fit.training.examples
    cdef uint64_t lowest = UINT64_MAX, mixed
    cdef Pair* chosen = NULL
    cdef Pair* pair
    cdef Py_ssize_t number
    for number in range(pair_count(fit.training.data.groups)):
        pair = &fit.pairs[number]
        mixed = class_hash(examples, pair.groups[0]) * class_hash(examples, pair.groups[1])
        if mixed <= lowest and not pair.is_pilot:
            chosen, lowest = pair, mixed
    return chosen


cdef bint needs_few_rows(const Fit* fit) noexcept nogil:
    return largest_pair(&fit.training) > FEW_ROWS and looks_easy(
        &fit.training, &fit.source, &next_pilot(fit).groups[0], fit.control
    )


cdef inline double matrix_bytes(double size) noexcept nogil:
    return 12 * size * size  # with the solver's own block


cdef bint may_use_matrix(const Fit* fit) noexcept nogil:
    return (
        first_solver(&fit.solving, fit.training.data.X, largest_pair(&fit.training)) == SMO
        and fit.solving.kernel.kind != PRECOMPUTED
        and not (fit.solving.kernel.kind == LINEAR and fit.source.centre == NULL)
    )


cdef bint worth_sharing(const Fit* fit) noexcept nogil:
    """Whether the whole float64 matrix costs less than float32 rows and their check. The more
    columns for each row, the more rows become support vectors; and small classes need it all."""
    cdef const Matrix* X = fit.training.data.X
    cdef double count = fit.training.examples.count, groups = max(fit.training.data.groups, 2)
    cdef double terms = X.starts[X.rows] / <double> X.rows if fit.source.stay_sparse else X.columns
    # Only RBF spares rows the check, and a ν-SVC solves more than once.
    cdef bint is_frugal = fit.solving.kernel.kind == RBF and fit.solving.formulation == C_SVC
    cdef double most = 1000 + (3 if is_frugal else 8) * terms
    cdef double rows_in_pair = min(terms * terms / 2, most) if terms > 8 else terms
    return (
        may_use_matrix(fit)
        and count <= max(rows_in_pair * groups / 2, (groups > 3) * groups * min(20 + terms, 150.0))
        and matrix_bytes(count) <= fit.solving.limits.memory
        and not needs_few_rows(fit)
    )


cdef const Py_ssize_t* example_rows(const Examples* examples, Arena* arena) noexcept nogil:
    cdef Py_ssize_t* rows = take_indices(arena, examples.count)
    cdef Py_ssize_t k
    for k in range(0 if arena.failed else examples.count):
        rows[k] = row_of(examples, k)
    return rows


cdef Status share_matrix(Fit* fit, Arena* arena) noexcept nogil:
    cdef Py_ssize_t count = fit.training.examples.count
    cdef const Py_ssize_t* rows = example_rows(fit.training.examples, arena)
    cdef double* values = take_doubles(arena, count * count)
    if arena.failed:
        return NO_MEMORY
    fit.shared, fit.shared_rows = dense_matrix(values, count, count), rows
    fit.solving.kernel.kind, fit.training.by_example = PRECOMPUTED, True
    fit.solving.limits.memory -= 8.0 * count * count
    return kernel_square(Subset(&fit.source, rows, count), values, fit.control)


cdef Status prepare_kernel(Fit* fit, Arena* arena) noexcept nogil:
    """What all pairs share: the converted rows, or the kernel matrix itself."""
    cdef const Matrix* X = fit.training.data.X
    cdef Status status = OK
    fit.solving, fit.shared_rows, fit.training.by_example = fit.training.settings[0], NULL, False
    fit.source = training_points(&fit.solving, X, arena)
    if arena.failed:
        return NO_MEMORY
    cdef Points points = fit.source
    cdef bint quick = first_solver(&fit.solving, X, largest_pair(&fit.training)) == SMO
    if worth_sharing(fit):
        status, quick = share_matrix(fit, arena), largest_pair(&fit.training) > TINY
        points = new_points(&fit.solving.kernel, &fit.shared, arena)
    if status != OK:
        return status
    quick &= fit.training.examples.count > TINY
    return open_space(points, fit.solving.shrinking, quick, &fit.space, arena, fit.control)


cdef void pair_task(void* context, Py_ssize_t number, int _worker) noexcept nogil:
    cdef Fit* fit = <Fit*> context
    cdef Arena arena = new_arena()
    # Pairs are handed out in order, so the first failure is never among those skipped.
    if fit.pairs[number].is_pilot == fit.is_piloting and not fit.failed:
        fit.pairs[number].status = fit_pair(fit, number, &arena)
        if not has_result(fit.pairs[number].status):
            fit.failed = True
    close_arena(&arena)


cdef Status run_pairs(Fit* fit) noexcept nogil:
    """The cache is divided by the data alone, so that the thread count cannot change a path."""
    cdef Py_ssize_t pairs = pair_count(fit.training.data.groups), size = largest_pair(&fit.training)
    cdef double memory = fit.solving.limits.memory, wanted = memory_wanted(&fit.space.exact, size)
    if fit.blocks.squares != NULL:
        wanted = matrix_bytes(size)
    cdef Py_ssize_t shares = <Py_ssize_t> max(1.0, min(memory / wanted, <double> pairs))
    cdef int workers = workers_for(fit.control, shares, 500.0 * size * pairs)
    fit.pair_memory = memory / shares
    if fit.solving.solver == EXTERNAL:
        workers, fit.pair_memory = 1, memory
    if workers < fit.control.threads and size > 4000:  # each pair can use every thread itself
        workers = 1
    return OK if run_tasks(fit.control, workers, pair_task, fit, pairs) else CANCELLED


cdef bint blocks_pay(const Fit* fit, double support_share) noexcept nogil:
    """Compares cycles for each cell of a pair's matrix."""
    cdef double quick = cycles_per_value(&fit.source, True)
    cdef double exact = cycles_per_value(&fit.source, False)
    return 0.25 * exact + 4 < support_share * (2 * quick + 0.5 * support_share * exact)


cdef bint worth_piloting(const Fit* fit) noexcept nogil:
    cdef const Training* training = &fit.training
    cdef double needed = 2 * matrix_bytes(largest_pair(training))
    needed += class_block_bytes(training.examples, training.data.groups)
    return (
        pair_count(training.data.groups) > 2 * PILOTS
        and needed <= fit.solving.limits.memory
        and may_use_matrix(fit)
        and blocks_pay(fit, 1)
    )


cdef inline Py_ssize_t class_size(const Examples* examples, Py_ssize_t group) noexcept nogil:
    """In the caller's rows, as terms are counted."""
    cdef const Py_ssize_t* starts = examples.group_starts
    return examples.member_starts[starts[group + 1]] - examples.member_starts[starts[group]]


cdef Status run_pilots(Fit* fit, Arena* arena) noexcept nogil:
    cdef const Examples* examples = fit.training.examples
    cdef Py_ssize_t groups = fit.training.data.groups, k
    cdef double support = 0, rows = 0
    cdef Pair* pilots[<int> PILOTS]
    for k in range(PILOTS):
        pilots[k] = next_pilot(fit)
        pilots[k].is_pilot = fit.is_piloting = True
    cdef Status status = run_pairs(fit)
    fit.is_piloting = False
    for k in range(PILOTS):
        support += pilots[k].terms.count
        rows += class_size(examples, pilots[k].groups[0])
        rows += class_size(examples, pilots[k].groups[1])
    if status != OK or fit.failed or not blocks_pay(fit, support / rows):
        return status
    fit.solving.limits.memory -= class_block_bytes(examples, groups)
    fit.blocks = ClassBlocks(
        &fit.source, examples.group_starts, example_rows(examples, arena), NULL
    )
    return fill_class_blocks(&fit.blocks, groups, arena, fit.control)


cdef Status fit_pairs(Fit* fit, Arena* arena) noexcept nogil:
    cdef Py_ssize_t groups = fit.training.data.groups, number = 0, i, j
    for i in range(groups):
        for j in range(i + 1, groups):
            fit.pairs[number].groups[0], fit.pairs[number].groups[1] = i, j
            number += 1
    fit.blocks.squares, fit.is_piloting = NULL, False
    cdef Status status = prepare_kernel(fit, arena)
    if status == OK and worth_piloting(fit):
        status = run_pilots(fit, arena)
    return run_pairs(fit) if status == OK else status
