"""Support vector machines for Python. The layouts are those of fit/svm/svm_types.pxd."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from ..fit.svm.appetite cimport Appetite, find_appetite
from ..fit.svm.gamma cimport scale_gamma as find_scale_gamma
from ..fit.svm.predict cimport predict_svm
from ..fit.svm.predictor cimport Predictor as Packed
from ..fit.svm.predictor cimport open_predictor
from ..fit.svm.svm cimport fit_svm as fit_model
from ..fit.svm.svm_types cimport (
    EXTERNAL,
    ONE_CLASS,
    SVR,
    Expansion,
    Formulation,
    SolverKind,
    SvmData,
    SvmModel,
    SvmSettings,
    coef_rows,
    pair_count,
)
from ..kernels.function cimport LINEAR, PRECOMPUTED, Kernel
from ..runtime.arena cimport close_arena
from ..runtime.matrix cimport is_sparse
from ..runtime.status cimport CANCELLED, NOT_SEPARABLE, Status, has_result
from ..solvers.dual cimport Certificate, Dual, Limits, certify
from .bridge cimport Borrowed, Call, doubles_of, indices_of
from .gram cimport kernel_of

from collections import namedtuple

import numpy as np

from .bridge import STATUS_NAMES

FORMULATIONS = ("c_svc", "nu_svc", "svr", "nu_svr", "one_class")
SOLVERS = ("auto", "smo", "interior", "coordinate", "osqp")

Fitted = namedtuple(
    "Fitted",
    "status support n_support dual_coef intercept coef "
    "objective gap violation margin iterations solvers",
)

cdef object empty = np.empty
cdef object INDEX = np.dtype(np.intp)


cdef object copy_doubles(const double* values, Py_ssize_t count):
    array = empty(count)
    memcpy(doubles_of(array, count, True), values, count * sizeof(double))
    return array


cdef object copy_indices(const Py_ssize_t* values, Py_ssize_t count):
    array = empty(count, INDEX)
    memcpy(indices_of(array, count, True), values, count * sizeof(Py_ssize_t))
    return array


cdef Status solve_in_python(
    void* context, Dual* dual, double tol, Certificate* out, bint* is_certified
) noexcept nogil:
    with gil:
        call, solver = <tuple> context
        try:
            beta, count, status, residual = solver(
                copy_indices(dual.row, dual.size),
                copy_doubles(dual.target, dual.size),
                copy_doubles(dual.bound, dual.size),
                dual.split,
                copy_doubles(dual.beta, dual.size),
                tol,
            )
            memcpy(dual.beta, doubles_of(beta, dual.size), dual.size * sizeof(double))
            out.iterations += count
            if residual is not None:
                certify(dual, doubles_of(residual, dual.size), out)
                is_certified[0] = True
            return <Status> <int> STATUS_NAMES.index(status)
        except BaseException as error:
            (<Call> call).error = error
            return CANCELLED


cdef inline double margin_of(const Certificate* certificate) noexcept:
    return 2 / sqrt(certificate.norm_squared) if certificate.norm_squared > 0 else INFINITY


cdef object describe(str status, const SvmModel* model, Py_ssize_t columns):
    cdef const Expansion* expansion = &model.expansion
    cdef Py_ssize_t pairs = pair_count(expansion.groups), lines = coef_rows(expansion.groups), k
    figures, iterations = empty((4, pairs)), empty(pairs, INDEX)
    cdef double* figure = doubles_of(figures, 4 * pairs, True)
    cdef Py_ssize_t* counts = indices_of(iterations, pairs, True)
    for k in range(pairs):
        figure[k] = model.certificates[k].objective
        figure[pairs + k] = model.certificates[k].gap
        figure[2 * pairs + k] = model.certificates[k].violation
        figure[3 * pairs + k] = margin_of(&model.certificates[k])
        counts[k] = model.certificates[k].iterations
    coef = None
    if expansion.coef != NULL:
        coef = copy_doubles(expansion.coef, pairs * columns).reshape(pairs, columns)
    return Fitted(
        status,
        copy_indices(expansion.support, expansion.size),
        copy_indices(expansion.group_sizes, expansion.groups),
        copy_doubles(expansion.dual_coef, lines * expansion.size).reshape(lines, expansion.size),
        copy_doubles(expansion.intercept, pairs),
        coef,
        figures[0],
        figures[1],
        figures[2],
        figures[3],
        iterations,
        [SOLVERS[<int> model.solvers[k]] for k in range(pairs)],
    )


def fit_svm(
    X,
    y,
    weight,
    *,
    str formulation,
    Py_ssize_t classes,
    tuple kernel,
    double C,
    double nu,
    double epsilon,
    double tol,
    int64_t max_iter,
    double cache_size,
    bint shrinking,
    solver,
    int threads,
    on_progress=None,
    start=None,
):
    cdef Borrowed table = Borrowed(X)
    cdef Call call = Call(threads, on_progress)
    cdef tuple external = (call, solver)
    cdef Py_ssize_t rows = table.matrix.rows
    cdef SvmSettings settings = SvmSettings(
        <Formulation> <int> FORMULATIONS.index(formulation),
        kernel_of(kernel),
        C,
        nu,
        epsilon,
        Limits(tol, max_iter, cache_size * 2.0**20),
        shrinking,
        EXTERNAL if callable(solver) else <SolverKind> <int> SOLVERS.index(solver, 0, 4),
        solve_in_python,
        <void*> external,
    )
    cdef SvmData data = SvmData(
        &table.matrix, doubles_of(y, rows), doubles_of(weight, rows), max(classes, 1), NULL
    )
    if (data.groups > 1) != (settings.formulation < SVR) or (y is None) != (
        settings.formulation == ONE_CLASS
    ):
        raise ValueError(f"y or the number of classes does not suit {formulation}")
    if settings.kernel.kind == PRECOMPUTED and (
        table.matrix.columns != rows or is_sparse(&table.matrix)
    ):
        raise ValueError("a precomputed kernel must be a dense square matrix")

    cdef Expansion earlier
    if start is not None:
        support, dual_coef = start = (
            np.ascontiguousarray(start[0], INDEX),
            np.ascontiguousarray(start[1], float),
        )
        earlier.size = len(support)
        earlier.support = indices_of(support, earlier.size)
        earlier.dual_coef = doubles_of(dual_coef, coef_rows(data.groups) * earlier.size)
        data.start = &earlier

    cdef SvmModel model
    cdef Status status
    with nogil:
        status = fit_model(&data, &settings, &model, &call.control)
    try:
        name = call.finish(status)
        if has_result(status):
            return describe(name, &model, table.matrix.columns)
        count = model.expansion.size if status == NOT_SEPARABLE else 0
        return Fitted(name, np.sort(copy_indices(model.expansion.support, count)), *[None] * 10)
    finally:
        close_arena(&model.arena)


def scale_gamma(X, weight, int threads):
    cdef Borrowed table = Borrowed(X)
    cdef const double* weights = doubles_of(weight, table.matrix.rows)
    cdef Call call = Call(threads)
    cdef double gamma
    cdef Status status
    with nogil:
        status = find_scale_gamma(&table.matrix, weights, &gamma, &call.control)
    if call.finish(status) != "ok":
        raise ValueError("the variance of X is out of float64's range; rescale X")
    return gamma


def appetite(X, tuple kernel):
    cdef Borrowed table = Borrowed(X)
    cdef Kernel function = kernel_of(kernel)
    cdef Appetite found
    cdef Status status
    with nogil:
        status = find_appetite(&function, &table.matrix, &found)
    Call(1).finish(status)
    return found


def certify_dual(target, bound, bint split, beta, residual):
    cdef Py_ssize_t size = len(beta)
    cdef Dual dual = Dual(
        size, NULL, doubles_of(target, size), doubles_of(bound, size), split, doubles_of(beta, size)
    )
    cdef Certificate certificate
    certificate.iterations = 0
    certify(&dual, doubles_of(residual, size), &certificate)
    return certificate


cdef class Predictor:
    """A model packed for prediction. It keeps the arrays that it is given."""

    cdef Packed packed
    cdef object owners
    cdef bint precomputed

    def __cinit__(self, vectors, support, n_support, dual_coef, intercept, coef, tuple kernel):
        cdef Kernel function = kernel_of(kernel)
        cdef Py_ssize_t groups = len(n_support), size = len(support), pairs = pair_count(groups)
        self.precomputed = function.kind == PRECOMPUTED
        cdef Borrowed table = Borrowed(empty((size, 0)) if self.precomputed else vectors)
        if (
            groups == 0
            or table.matrix.rows != size
            or min(n_support) < 0
            or sum(map(int, n_support)) != size
            or (self.precomputed and size and support.min() < 0)
            or (coef is not None and function.kind != LINEAR)
        ):
            raise ValueError("the model's arrays do not fit together")
        cdef Expansion expansion = Expansion(
            groups,
            size,
            indices_of(support, size),
            indices_of(n_support, groups),
            doubles_of(dual_coef, coef_rows(groups) * size),
            doubles_of(intercept, pairs),
            doubles_of(coef, pairs * table.matrix.columns),
        )
        cdef Status status
        self.owners = table, intercept, coef
        with nogil:
            status = open_predictor(&function, &table.matrix, &expansion, &self.packed)
        Call(1).finish(status)

    def __dealloc__(self):
        close_arena(&self.packed.arena)

    cdef run(self, Borrowed table, double* values, Py_ssize_t* winners, int threads):
        cdef Py_ssize_t columns = table.matrix.columns
        if (
            columns < self.packed.columns or is_sparse(&table.matrix)
            if self.precomputed
            else columns != self.packed.columns
        ):
            raise ValueError(f"X does not fit a model of {self.packed.columns} columns")
        cdef Call call = Call(threads)
        cdef Status status
        with nogil:
            status = predict_svm(
                &self.packed, &table.matrix, values, winners, &call.control
            )
        if call.finish(status) != "ok":
            raise ValueError("X is so large that a decision value is out of float64's range")

    def decide(self, X, int threads):
        cdef Borrowed table = Borrowed(X)
        cdef Py_ssize_t rows = table.matrix.rows, pairs = pair_count(self.packed.groups)
        values = empty((rows, pairs))
        self.run(table, doubles_of(values, rows * pairs, True), NULL, threads)
        return values

    def vote(self, X, int threads):
        cdef Borrowed table = Borrowed(X)
        winners = empty(table.matrix.rows, INDEX)
        self.run(table, NULL, indices_of(winners, table.matrix.rows, True), threads)
        return winners
