from ...kernels.function cimport Kernel
from ...runtime.arena cimport Arena
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.dual cimport Certificate, Dual, Limits


cdef enum Formulation:
    C_SVC
    NU_SVC
    SVR
    NU_SVR
    ONE_CLASS


cdef enum SolverKind:
    AUTO
    SMO
    INTERIOR
    COORDINATE
    EXTERNAL


# It adds to out.iterations. One that alone can evaluate the kernel also fills in the certificate.
ctypedef Status (*ExternalSolver)(
    void* context, Dual* dual, double tol, Certificate* out, bint* is_certified
) noexcept nogil


cdef struct SvmSettings:
    Formulation formulation
    Kernel kernel
    double C
    double nu
    double epsilon
    Limits limits
    bint shrinking
    SolverKind solver
    ExternalSolver external
    void* external_context


# Support vectors are grouped by class. The pair (i, j), i < j, is positive for class i; it finds
# the multipliers of class i in row j − 1 of dual_coef, and those of class j in row i.
cdef struct Expansion:
    Py_ssize_t groups  # the classes, or 1 for a model that is not a classifier
    Py_ssize_t size
    Py_ssize_t* support
    Py_ssize_t* group_sizes
    double* dual_coef
    double* intercept
    double* coef  # w of each pair, for the linear kernel; may be NULL


cdef struct SvmData:
    const Matrix* X
    const double* y  # class numbers from 0, or targets, or NULL
    const double* weight  # may be NULL; a row of weight 0 is absent
    Py_ssize_t groups
    const Expansion* start  # may be NULL; only support and dual_coef are read


cdef struct SvmModel:
    Arena arena
    Expansion expansion
    Certificate* certificates  # one for each pair
    SolverKind* solvers


cdef inline Py_ssize_t pair_count(Py_ssize_t groups) noexcept nogil:
    return max(groups * (groups - 1) // 2, 1)


cdef inline Py_ssize_t pair_number(Py_ssize_t i, Py_ssize_t j, Py_ssize_t groups) noexcept nogil:
    """For i < j."""
    return i * (2 * groups - i - 3) // 2 + j - 1


cdef inline Py_ssize_t coef_rows(Py_ssize_t groups) noexcept nogil:
    return max(groups - 1, 1)


cdef inline Py_ssize_t coef_row(Py_ssize_t own, Py_ssize_t other) noexcept nogil:
    return other - (other > own)
