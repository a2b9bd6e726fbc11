from libc.math cimport INFINITY
from libc.string cimport memset

from ...kernels.function cimport LINEAR, PRECOMPUTED, RBF
from ...kernels.tiles cimport Points
from ...runtime.arena cimport (
    Arena,
    close_arena,
    new_arena,
    take,
    take_doubles,
    take_indices,
    take_zeroed,
)
from ...runtime.matrix cimport Matrix, dense_matrix, is_sparse
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, has_result
from ...solvers.decomposition.decomposition cimport memory_wanted
from ...solvers.dual cimport Certificate
from ...solvers.points cimport Subset, new_points
from ...solvers.square cimport kernel_square
from .choice cimport TINY, first_solver
from .compress cimport compressed
from .examples cimport Examples, group_of, group_size, list_examples, row_of
from .pair cimport Fit, Pair, fit_pair
from .reduction cimport Training
from .space cimport open_space, training_points
from .svm_types cimport C_SVC, EXTERNAL, SMO, Expansion, SolverKind, coef_row, coef_rows, pair_count


cdef void pair_task(void* context, Py_ssize_t number, int _worker) noexcept nogil:
    cdef Fit* fit = <Fit*> context
    cdef Arena arena = new_arena()
    # Pairs are handed out in order, so the first failure is never among those skipped.
    if not fit.failed:
        fit.pairs[number].status = fit_pair(fit, number, &arena)
        if not has_result(fit.pairs[number].status):
            fit.failed = True
    close_arena(&arena)


cdef Py_ssize_t largest_pair(const Training* training) noexcept nogil:
    """In variables."""
    cdef Py_ssize_t first = 0, second = 0, size, group
    if training.data.groups == 1:
        return training.examples.count * (1 + (training.data.y != NULL))
    for group in range(training.data.groups):
        size = group_size(training.examples, group)
        first, second = max(first, size), max(second, min(first, size))
    return first + second


cdef Status fit_pairs(Fit* fit) noexcept nogil:
    cdef const SvmSettings* settings = &fit.solving
    cdef Py_ssize_t groups = fit.training.data.groups, pairs = pair_count(groups), number = 0, i, j
    for i in range(groups):
        for j in range(i + 1, groups):
            fit.pairs[number].groups[0], fit.pairs[number].groups[1] = i, j
            number += 1
    # The cache is divided by the data alone, so that the thread count cannot change a path.
    cdef Py_ssize_t size = largest_pair(&fit.training)
    cdef double wanted = memory_wanted(&fit.space.exact, size)
    cdef Py_ssize_t shares = <Py_ssize_t> max(
        1.0, min(settings.limits.memory / wanted, <double> pairs)
    )
    cdef int workers = workers_for(fit.control, shares, 500.0 * size * pairs)
    fit.pair_memory = settings.limits.memory / shares
    if settings.solver == EXTERNAL:
        workers, fit.pair_memory = 1, settings.limits.memory
    if workers < fit.control.threads and size > 4000:  # each pair can use every thread itself
        workers = 1
    if not run_tasks(fit.control, workers, pair_task, fit, pairs):
        return CANCELLED

    cdef Status status = OK
    for number in range(pairs):
        if not has_result(fit.pairs[number].status):
            fit.model.expansion.size = fit.pairs[number].terms.count
            return keep_proof(fit.model, &fit.pairs[number])
        status = max(status, fit.pairs[number].status)
    return status


cdef Status keep_proof(SvmModel* model, const Pair* pair) noexcept nogil:
    cdef Py_ssize_t k
    model.expansion.support = take_indices(&model.arena, pair.terms.count)
    if model.arena.failed:
        return NO_MEMORY
    for k in range(pair.terms.count):
        model.expansion.support[k] = pair.terms.row[k]
    return pair.status


cdef bint assemble(const Fit* fit, Arena* scratch) noexcept nogil:
    cdef const SvmData* data = fit.training.data
    cdef Expansion* out = &fit.model.expansion
    cdef Py_ssize_t* column = <Py_ssize_t*> take_zeroed(scratch, data.X.rows, sizeof(Py_ssize_t))
    cdef Py_ssize_t* next_column = take_indices(scratch, data.groups)
    cdef Py_ssize_t pairs = pair_count(data.groups), number, k, row, group, line
    cdef const Pair* pair
    if scratch.failed:
        return False
    for number in range(pairs):
        pair = &fit.pairs[number]
        for k in range(pair.terms.count):
            row = pair.terms.row[k]
            out.group_sizes[group_of(data, row)] += not column[row]
            column[row] = True
    for group in range(data.groups):
        next_column[group] = out.size
        out.size += out.group_sizes[group]
    out.support = take_indices(&fit.model.arena, out.size)
    out.dual_coef = <double*> take_zeroed(
        &fit.model.arena, coef_rows(data.groups) * out.size, sizeof(double)
    )
    if fit.model.arena.failed:
        return False
    for row in range(data.X.rows):
        if column[row]:
            group = group_of(data, row)
            column[row], out.support[next_column[group]] = next_column[group], row
            next_column[group] += 1
    for number in range(pairs):
        pair = &fit.pairs[number]
        for k in range(pair.terms.count):
            group = group_of(data, pair.terms.row[k])
            line = coef_row(group, pair.groups[0] + pair.groups[1] - group)
            out.dual_coef[line * out.size + column[pair.terms.row[k]]] = pair.terms.beta[k]
    return True


cdef void open_model(
    const SvmData* data, const SvmSettings* settings, SvmModel* model
) noexcept nogil:
    cdef Py_ssize_t pairs = pair_count(data.groups), columns = data.X.columns
    cdef Arena* arena = &model.arena
    memset(model, 0, sizeof(SvmModel))
    model.expansion.groups = data.groups
    model.expansion.group_sizes = <Py_ssize_t*> take_zeroed(arena, data.groups, sizeof(Py_ssize_t))
    model.expansion.intercept = take_doubles(arena, pairs)
    model.certificates = <Certificate*> take_zeroed(arena, pairs, sizeof(Certificate))
    model.solvers = <SolverKind*> take(arena, pairs, sizeof(SolverKind))
    # For wide sparse rows and many pairs, every w in full would dwarf the input.
    cdef double most = INFINITY
    if is_sparse(data.X):
        most = (4e6 if pairs == 1 else 2e5) + 10.0 * data.X.starts[data.X.rows]
    if settings.kernel.kind == LINEAR and <double> pairs * columns <= most:
        model.expansion.coef = take_doubles(arena, pairs * columns)


cdef const Py_ssize_t* start_columns(const SvmData* data, Arena* arena) noexcept nogil:
    cdef Py_ssize_t* column = take_indices(arena, data.X.rows)
    cdef Py_ssize_t k
    if not arena.failed:
        memset(column, -1, data.X.rows * sizeof(Py_ssize_t))
        for k in range(data.start.size):
            if 0 <= data.start.support[k] < data.X.rows:
                column[data.start.support[k]] = k
    return column


cdef bint worth_sharing(const Fit* fit) noexcept nogil:
    """Whether the whole float64 matrix costs less than float32 rows and their check. The more
    columns for each row, the more rows become support vectors; and small classes need it all."""
    cdef const Matrix* X = fit.training.data.X
    cdef double count = fit.training.examples.count, groups = fit.training.data.groups
    cdef double terms = X.starts[X.rows] / <double> X.rows if fit.source.stay_sparse else X.columns
    # Only RBF spares rows the check, and a ν-SVC solves more than once. A model without classes
    # counts as half a pair, since ε or ν may leave it few support vectors.
    cdef bint is_frugal = fit.solving.kernel.kind == RBF and fit.solving.formulation == C_SVC
    cdef double most = 1000 + (3 if is_frugal else 8) * terms
    cdef double rows_in_pair = min(terms * terms / 2, most) if terms > 8 else terms
    return (
        fit.solving.kernel.kind != PRECOMPUTED
        and not (fit.solving.kernel.kind == LINEAR and fit.source.centre == NULL)
        and count <= max(rows_in_pair * groups / 2, (groups > 3) * groups * min(20 + terms, 150.0))
        and 12 * count * count <= fit.solving.limits.memory
    )


cdef Status share_matrix(Fit* fit, Arena* arena) noexcept nogil:
    cdef Py_ssize_t count = fit.training.examples.count, k
    cdef Py_ssize_t* rows = take_indices(arena, count)
    cdef double* values = take_doubles(arena, count * count)
    if arena.failed:
        return NO_MEMORY
    for k in range(count):
        rows[k] = row_of(fit.training.examples, k)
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
    if quick and worth_sharing(fit):
        status, quick = share_matrix(fit, arena), largest_pair(&fit.training) > TINY
        points = new_points(&fit.solving.kernel, &fit.shared, arena)
    if status != OK:
        return status
    quick &= fit.training.examples.count > TINY
    return open_space(points, fit.solving.shrinking, quick, &fit.space, arena, fit.control)


cdef Status run_fit(Fit* fit, Arena* arena) noexcept nogil:
    cdef const SvmData* data = fit.training.data
    cdef const SvmSettings* settings = fit.training.settings
    cdef Examples examples
    # The linear solvers are so quick that hashing would show, and a kernel matrix has no values.
    cdef bint merge = settings.kernel.kind != PRECOMPUTED and (
        settings.kernel.kind != LINEAR
        or first_solver(settings, data.X, data.X.rows) in (SMO, EXTERNAL)
    )
    cdef Status status = list_examples(data, merge, &examples, arena, fit.control)
    fit.training.examples = &examples
    if data.start != NULL:
        fit.training.start_column = start_columns(data, arena)
    if status == OK:
        status = prepare_kernel(fit, arena)
    if status == OK:
        status = fit_pairs(fit)
    return NO_MEMORY if has_result(status) and not assemble(fit, arena) else status


cdef Status fit_svm(
    const SvmData* data, const SvmSettings* settings, SvmModel* model, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Matrix X = data.X[0]
    cdef SvmData own = data[0]
    cdef Py_ssize_t pairs = pair_count(data.groups), number
    cdef Status status = NO_MEMORY
    cdef Fit fit
    open_model(data, settings, model)
    if settings.kernel.kind != PRECOMPUTED:
        X = compressed(data.X, &arena)
    own.X = &X
    fit.training.data, fit.training.settings = &own, settings
    fit.model, fit.control, fit.failed = model, control, False
    fit.pairs = <Pair*> take_zeroed(&arena, pairs, sizeof(Pair))
    if not (arena.failed or model.arena.failed):
        status = run_fit(&fit, &arena)
        for number in range(pairs):
            close_arena(&fit.pairs[number].arena)
    close_arena(&arena)
    return status
