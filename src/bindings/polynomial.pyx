"""Fits and evaluates polynomials. A `curve` is the arrays (nodes, scales, coefficients)."""

from libc.string cimport memcmp

cimport polysep._core.fit.polynomial.boundary as boundary
cimport polysep._core.fit.polynomial.model as model
cimport polysep._core.fit.polynomial.regression as regression

from ..fit.polynomial.boundary cimport AUTO, Boundary, BoundarySettings
from ..fit.polynomial.model cimport Polynomial
from ..fit.polynomial.regression cimport Regression
from ..fit.polynomial.sample cimport Data
from ..runtime.matrix cimport is_sparse
from ..runtime.status cimport OK, Status
from ..solvers.descent cimport Descent
from .bridge cimport Borrowed, Call, doubles_of, indices_of

MAX_DEGREE = model.MAX_DEGREE
MAX_TERMS = model.MAX_TERMS


cdef Polynomial borrow_curve(curve, bint writable) except *:
    cdef Polynomial polynomial
    nodes, scales, coefficients = curve
    polynomial.columns, polynomial.degree = nodes.shape
    polynomial.terms = model.count_terms(polynomial.columns, polynomial.degree)
    if polynomial.columns < 1 or polynomial.terms < 0:
        raise ValueError(f"no polynomial has nodes of shape {nodes.shape}")
    polynomial.nodes = doubles_of(nodes, polynomial.columns * polynomial.degree, writable)
    polynomial.scales = doubles_of(scales, polynomial.columns * polynomial.degree, writable)
    polynomial.coef = doubles_of(coefficients, 2 * polynomial.terms, writable)
    polynomial.remainders = polynomial.coef + polynomial.terms
    return polynomial


cdef Borrowed borrow_table(table, Py_ssize_t least, Py_ssize_t most):
    cdef Borrowed borrowed = Borrowed(table)
    if is_sparse(&borrowed.matrix) or not least <= borrowed.matrix.columns <= most:
        raise ValueError(f"expected a dense table of {least} columns, got shape {table.shape}")
    return borrowed


cdef Descent* borrow_descent(plan, Descent* descent) except? NULL:
    """`plan` is None for the exact solver, or else (rate, steps, history or None)."""
    descent[0] = Descent(0, 0, NULL, 0, 0, 0)
    if plan is None:
        return NULL
    descent.rate, descent.max_steps, history = plan
    if history is not None:
        descent.history = doubles_of(history, descent.max_steps + 1, True)
    return descent


cdef class Lender:
    pass


cdef const Source* borrow_source(Lender lender, Call call) noexcept:
    if lender is None:
        return NULL
    lender.call = call
    return &lender.source


def fit_boundary(
    table, classes, weights, margin, above, plan, curve, limits, int threads, Lender source=None
):
    """None leaves `margin` or `above` to the fit, which fills `curve` and `limits`."""
    cdef Boundary out = Boundary(borrow_curve(curve, True), NULL, 0, 0, False, 0, 0, 0)
    cdef Py_ssize_t columns = out.curve.columns + 1, rows = len(table)
    cdef Borrowed borrowed = borrow_table(table, columns, columns)
    cdef Data data = Data(
        &borrowed.matrix, NULL, indices_of(classes, rows), doubles_of(weights, rows), NULL
    )
    cdef Descent descent
    cdef BoundarySettings settings = BoundarySettings(AUTO, AUTO, borrow_descent(plan, &descent))
    if margin is not None:
        settings.margin = margin
    if above is not None:
        settings.above = above
    out.limits = doubles_of(limits, 2 * columns, True)
    cdef Call call = Call(threads)
    cdef Status status
    data.source = borrow_source(source, call)
    with nogil:
        status = boundary.fit_boundary(&data, settings, &out, &call.control)
    return {
        "status": call.finish(status),
        "iterations": out.iterations,
        "first_loss": descent.first_loss,
        "loss": out.loss,
        "above": out.above,
        "margin": out.margin,
        "capped": out.capped,
        "clearance": out.clearance,
    }


def fit_regression(table, targets, weights, plan, curve, limits, int threads, Lender source=None):
    """Fills `curve` and `limits`."""
    cdef Regression out = Regression(borrow_curve(curve, True), NULL, 0)
    cdef Py_ssize_t columns = out.curve.columns, rows = len(table)
    cdef Borrowed borrowed = borrow_table(table, columns, columns)
    cdef Data data = Data(
        &borrowed.matrix, doubles_of(targets, rows), NULL, doubles_of(weights, rows), NULL
    )
    cdef Descent descent
    cdef Descent* chosen = borrow_descent(plan, &descent)
    out.limits = doubles_of(limits, 2 * (columns + 1), True)
    cdef Call call = Call(threads)
    cdef Status status
    data.source = borrow_source(source, call)
    with nogil:
        status = regression.fit_regression(&data, chosen, &out, &call.control)
    return {
        "status": call.finish(status),
        "iterations": 1 if plan is None else descent.steps,
        "first_loss": descent.first_loss,
        "loss": out.loss,
    }


def evaluate(curve, table, out, int threads):
    """Writes f(x) for each row, or y − f(x) if the table has one more column."""
    cdef Polynomial polynomial = borrow_curve(curve, False)
    cdef Borrowed borrowed = borrow_table(table, polynomial.columns, polynomial.columns + 1)
    cdef double* target = doubles_of(out, borrowed.matrix.rows, True)
    cdef Call call = Call(threads)
    cdef Status status
    with nogil:
        status = model.evaluate(&polynomial, &borrowed.matrix, target, &call.control)
    return call.finish(status)


def expand(curve, origin, out):
    """Writes the coefficients of the powers of x − origin, or of x if that is None."""
    cdef Polynomial polynomial = borrow_curve(curve, False)
    cdef Status status = model.expand(
        &polynomial, doubles_of(origin, polynomial.columns), doubles_of(out, polynomial.terms, True)
    )
    return Call(1).finish(status)


def expands_to(curve, coef):
    """Whether these are, bit for bit, the coefficients of the powers of x."""
    cdef Polynomial polynomial = borrow_curve(curve, False)
    cdef const double* given = doubles_of(coef, polynomial.terms)
    cdef double[model.MAX_TERMS] found
    return (
        given != NULL
        and model.expand(&polynomial, NULL, found) == OK
        and memcmp(found, given, polynomial.terms * sizeof(double)) == 0
    )
