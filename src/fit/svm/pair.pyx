from libc.math cimport fabs, isinf

from ...kernels.function cimport LINEAR, PRECOMPUTED
from ...runtime.arena cimport take_doubles, take_indices
from ...runtime.matrix cimport dense_matrix
from ...runtime.status cimport (
    DEGENERATE,
    ITERATION_LIMIT,
    NO_MEMORY,
    NOT_SEPARABLE,
    OK,
    STALLED,
    has_result,
)
from ...solvers.dual cimport Certificate, Dual
from ...solvers.points cimport new_points
from .attempt cimport Attempt, solve_dual
from .choice cimport TINY, first_solver, smo_trial
from .class_blocks cimport pair_matrix
from .reduction cimport Reduction, find_contradiction, list_terms, nu_margin, reduce_pair
from .space cimport open_space
from .svm_types cimport C_SVC, NU_SVC, ONE_CLASS, SMO, Expansion, SolverKind


cdef struct OwnMatrix:
    SvmSettings settings
    Matrix values
    Space space


cdef Status use_own_matrix(
    const Fit* fit, Reduction* reduction, Attempt* attempt, OwnMatrix* own, Arena* arena
) noexcept nogil:
    """Restates the attempt over the pair's whole kernel matrix, as if that were precomputed."""
    cdef Py_ssize_t size = reduction.dual.size, i
    cdef Py_ssize_t* places = take_indices(arena, size)
    cdef double* values = take_doubles(arena, size * size)
    if arena.failed:
        return NO_MEMORY
    for i in range(size):
        places[i] = i
    attempt.source_rows, reduction.dual.row = reduction.dual.row, places
    own.settings, own.values = fit.solving, dense_matrix(values, size, size)
    own.settings.kernel.kind = PRECOMPUTED
    attempt.settings, attempt.space, attempt.solver = &own.settings, &own.space, SMO
    attempt.limits.memory -= 8.0 * size * size
    cdef Status status = pair_matrix(
        &fit.blocks, reduction.groups[0], reduction.groups[1], values, fit.control
    )
    if status != OK:
        return status
    cdef Points points = new_points(&own.settings.kernel, &own.values, arena)
    return open_space(points, fit.solving.shrinking, size > TINY, &own.space, arena, fit.control)


cdef Status solve_nu_svc(Attempt* attempt) noexcept nogil:
    """Tightens the tolerance until it holds on the scale where the margins are at ±1."""
    cdef double tol = attempt.limits.tol, margin, noise
    cdef SolverKind first = attempt.solver
    cdef Status status = solve_dual(attempt)
    while has_result(status):
        margin = nu_margin(attempt.certificate)
        if status == ITERATION_LIMIT:
            return status
        if status == STALLED and attempt.certificate.violation <= tol * margin:
            status = OK
        if status != OK or attempt.certificate.violation <= tol * margin:
            noise = 1e-13 * fabs(attempt.certificate.bias[0])
            if status == STALLED:
                noise = max(noise, attempt.certificate.violation)
            return status if margin > noise else DEGENERATE
        if attempt.limits.tol < 1e-13:
            return DEGENERATE
        attempt.limits.tol = max(0.8 * tol * margin, 0.003 * attempt.limits.tol)
        attempt.solver = first  # the one that took over may not be able to start
        status = solve_dual(attempt)
    return status


cdef void rescale(Certificate* certificate, const Dual* dual, double scale) noexcept nogil:
    """Restates a ν-SVC certificate as that of the C-SVC with the same solution."""
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(dual.size):
        total += fabs(dual.beta[i])
    certificate.violation *= scale
    certificate.gap *= scale * scale
    certificate.norm_squared *= scale * scale
    certificate.objective = scale * total - 0.5 * certificate.norm_squared


cdef Status fit_pair(Fit* fit, Py_ssize_t number, Arena* arena) noexcept nogil:
    cdef const SvmSettings* settings = fit.training.settings
    cdef const Matrix* X = fit.training.data.X
    cdef Expansion* expansion = &fit.model.expansion
    cdef Certificate* certificate = &fit.model.certificates[number]
    cdef Pair* pair = &fit.pairs[number]
    cdef Reduction reduction
    cdef Status status = reduce_pair(
        &fit.training, pair.groups[0], pair.groups[1], &reduction, arena
    )
    if status != OK:
        return status
    cdef Attempt attempt = Attempt(
        &fit.solving,
        &fit.space,
        &fit.source,
        fit.shared_rows,
        &reduction.dual,
        settings.limits,
        NULL,
        certificate,
        first_solver(&fit.solving, X, reduction.dual.size),
        fit.training.examples.count <= TINY,
        0,
        fit.control,
    )
    attempt.limits.memory = fit.pair_memory
    if expansion.coef != NULL:
        attempt.coef = expansion.coef + number * X.columns
    elif settings.kernel.kind == LINEAR:
        attempt.coef = take_doubles(arena, X.columns)
    cdef OwnMatrix own
    if fit.blocks.squares != NULL:
        status = use_own_matrix(fit, &reduction, &attempt, &own, arena)
    elif fit.shared_rows == NULL:
        attempt.trial_steps = smo_trial(&fit.training, &fit.source, &reduction, fit.control)
    if status != OK or arena.failed:
        return NO_MEMORY if arena.failed else status

    cdef bint is_hard = settings.formulation == C_SVC and isinf(settings.C)
    if is_hard and find_contradiction(&fit.training, &reduction):
        status = NOT_SEPARABLE
    else:
        status = solve_nu_svc(&attempt) if settings.formulation == NU_SVC else solve_dual(&attempt)

    cdef double scale = 1
    cdef Py_ssize_t j
    if settings.formulation == NU_SVC and has_result(status):
        # A fit that max_iter cut short may have no margin yet.
        scale = 1 / nu_margin(certificate) if nu_margin(certificate) > 1e-100 else 1
        rescale(certificate, &reduction.dual, scale)
    if reduction.groups[0] != pair.groups[0]:
        scale = -scale
    if has_result(status):
        fit.model.solvers[number] = attempt.solver
        expansion.intercept[number] = scale * 0.5 * (certificate.bias[0] + certificate.bias[1])
        if settings.formulation == ONE_CLASS and status == OK:
            # Rows on the edge belong inside, or the solver's error would choose their side.
            expansion.intercept[0] += certificate.violation + 1e-13 * fabs(certificate.bias[0])
        for j in range(X.columns if expansion.coef != NULL else 0):
            attempt.coef[j] *= scale
    if has_result(status) or status == NOT_SEPARABLE:
        pair.terms = list_terms(&fit.training, &reduction, scale, &pair.arena)
    return NO_MEMORY if pair.arena.failed else status
