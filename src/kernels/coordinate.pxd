# Products with one row, sparse or dense, and the inner loop of coordinate ascent.

from libc.stdint cimport int32_t

from .dispatch cimport COORDINATE, table_of


cdef enum:
    DENSE_MULTIPLE = 16  # dense rows are padded with zeros to a multiple of this


cdef struct Row:
    const double* values
    const int32_t* indices  # NULL for a dense row
    Py_ssize_t length


cdef inline double row_cost(const Row* row) noexcept nogil:
    """Roughly the cycles of one product."""
    return 20 + row.length * (0.5 if row.indices == NULL else 2.0)


# A multiplier stands at lead + mix × lag, where `mix` is common to all and decays with every step.
cdef struct Variable:
    Row row
    double residual  # before any of the steps that `shift` holds
    double bound
    double step  # the inverse of the curvature
    double lead
    double lag


cdef struct Sweep:
    # Two numbers a column: how far the leads and the lags have moved w. All zero at first.
    double* shift
    # By the sign of the bound: the penalty on a group's sum pulls on each of its residuals.
    bint split
    double penalty
    double lead_pull[2]
    double lag_pull[2]
    # Steps are `pace` times their plain length, and each adds `growth` to it.
    double pace
    double growth
    double mix
    # A variable that a slope above `reach` holds against its bound is dropped from the order.
    double reach
    Py_ssize_t kept
    double steepest  # of the variables that moved
    double cost


cdef struct CoordinateKernels:
    # residual[i] = target[i] − rows[i]·w for each listed i.
    void (*find_residuals)(
        const Row* rows, const Py_ssize_t* listed, Py_ssize_t count, const double* w,
        const double* target, double* residual,
    ) noexcept nogil
    void (*add)(const Row* row, double factor, double* w) noexcept nogil
    # Steps once on each of variables[order[first .. end - 1]].
    void (*sweep)(
        Sweep* state, Variable* variables, Py_ssize_t* order, Py_ssize_t first, Py_ssize_t end
    ) noexcept nogil
    # Adds the shift to w, and leaves it zero.
    void (*fold_shift)(const Sweep* state, bint dense, double* w, Py_ssize_t width) noexcept nogil


cdef inline const CoordinateKernels* coordinate_kernels() noexcept nogil:
    return <const CoordinateKernels*> table_of(COORDINATE)
