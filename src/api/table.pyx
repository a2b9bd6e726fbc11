"""The table of polysep.h. Each function checks its arguments, and then calls src/fit."""

from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport DBL_MIN
from libc.math cimport floor, isfinite, isinf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memmove

cimport polysep._core.fit.svm.predict as predict
cimport polysep._core.fit.svm.predictor as predictor
cimport polysep._core.fit.svm.svm as svm
cimport polysep._core.fit.svm.svm_types as svm_types
cimport polysep._core.fit.polynomial.boundary as boundary
cimport polysep._core.fit.polynomial.formulas as formulas
cimport polysep._core.fit.polynomial.model as polynomial

from ..fit.svm.gamma cimport scale_gamma
from ..fit.gram cimport fill_gram
from ..fit.polynomial.sample cimport Data
from ..kernels.function cimport Kernel, KernelKind
from ..kernels.polynomial cimport Points
from ..runtime.arena cimport (
    Arena,
    close_arena,
    new_arena,
    take,
    take_doubles,
    take_indices,
)
from ..runtime.checks cimport dense_is_finite, rows_are_canonical
from ..runtime.control cimport Control, Progress, new_control
from ..runtime.matrix cimport Matrix, dense_matrix, is_sparse, read_row
from ..runtime.status cimport DEGENERATE, NO_MEMORY, OK, STALLED, Status, has_result
from ..solvers.descent cimport Descent
from ..solvers.dual cimport Limits
from .header cimport *

include "statuses.pxi"
include "arguments.pxi"
include "formulas.pxi"
include "boundary.pxi"
include "svm.pxi"

cdef polysep_api api = polysep_api(
    version=POLYSEP_API_VERSION,
    status_text=status_text,
    horner=horner,
    hinge=hinge,
    gram=gram,
    boundary_defaults=boundary_defaults,
    boundary_fit=boundary_fit,
    boundary_summary=boundary_summary,
    boundary_curve=boundary_curve,
    boundary_predict=boundary_predict,
    boundary_free=boundary_free,
    svm_defaults=svm_defaults,
    svm_fit=svm_fit,
    svm_summary=svm_summary,
    svm_predict=svm_predict,
    svm_free=svm_free,
)
table = PyCapsule_New(&api, "polysep._capi.table", NULL)
