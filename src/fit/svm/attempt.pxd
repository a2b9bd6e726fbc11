# Runs one solver on a dual, and lets another take over when it stalls.

from libc.stdint cimport int64_t

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ...solvers.decomposition.checked cimport Space
from ...solvers.dual cimport Certificate, Dual, Limits
from .svm_types cimport SolverKind, SvmSettings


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
    int64_t trial_steps  # that SMO may take before that solver starts
    Control* control


cdef Status solve_dual(Attempt* attempt) noexcept nogil
