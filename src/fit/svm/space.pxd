# The training rows in the forms that kernel values are computed from.

from ...kernels.tiles cimport Points
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.decomposition.checked cimport Space
from .svm_types cimport SvmSettings


# Check arena.failed.
cdef Points training_points(
    const SvmSettings* settings, const Matrix* X, Arena* arena
) noexcept nogil

# Prepares the points once for every pair of classes.
cdef Status open_space(
    Points points, bint shrinking, bint wants_quick, Space* out, Arena* arena, Control* control
) noexcept nogil
