# Fits a support vector machine: examples, a dual for each pair of classes, a solver, a model.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .svm_types cimport SvmData, SvmModel, SvmSettings


# The model owns its arrays through model.arena, which the caller closes whatever the status.
# After NOT_SEPARABLE, model.support holds the rows that prove it.
cdef Status fit_svm(
    const SvmData* data, const SvmSettings* settings, SvmModel* model, Control* control
) noexcept nogil
