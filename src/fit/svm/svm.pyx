from libc.math cimport INFINITY
from libc.string cimport memset

from ...kernels.function cimport LINEAR, PRECOMPUTED
from ...runtime.arena cimport (
    Arena,
    close_arena,
    new_arena,
    take,
    take_doubles,
    take_indices,
    take_zeroed,
)
from ...runtime.matrix cimport Matrix, is_sparse
from ...runtime.status cimport NO_MEMORY, OK, has_result
from ...solvers.dual cimport Certificate
from .choice cimport first_solver
from .compress cimport compressed
from .examples cimport Examples, group_of, list_examples
from .pair cimport Fit, Pair
from .schedule cimport fit_pairs
from .svm_types cimport EXTERNAL, SMO, Expansion, SolverKind, coef_row, coef_rows, pair_count


cdef Status worst_status(const Fit* fit) noexcept nogil:
    cdef Status status = OK
    cdef Py_ssize_t number
    for number in range(pair_count(fit.training.data.groups)):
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
        status = fit_pairs(fit, arena)
    if status == OK:
        status = worst_status(fit)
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
