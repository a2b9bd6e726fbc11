# Which solver starts on a dual, and which takes over when it stalls.

from ...kernels.tiles cimport Points
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.decomposition.checked cimport Space
from ...solvers.dual cimport Certificate, Dual, Limits
from .svm_types cimport SolverKind, SvmSettings


cdef enum:
    TINY = 64  # examples: so few that the exact optimum costs only microseconds more


cdef struct Attempt:
    const SvmSettings* settings
    const Space* space
    # The rows themselves. If the space is their kernel matrix, `source_rows` names its rows.
    const Points* source
    const Py_ssize_t* source_rows
    Dual* dual
    Limits limits
    double* coef  # receives w for the linear kernel; NULL for the others
    Certificate* certificate
    SolverKind solver  # the one to start with, and afterwards the one that finished
    bint is_tiny
    Control* control


cdef SolverKind first_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil

# Check arena.failed.
cdef Points training_points(
    const SvmSettings* settings, const Matrix* X, Arena* arena
) noexcept nogil

# Prepares the points once for every pair of classes.
cdef Status open_space(
    Points points, bint shrinking, bint wants_quick, Space* out, Arena* arena, Control* control
) noexcept nogil

cdef Status solve_dual(Attempt* attempt) noexcept nogil
