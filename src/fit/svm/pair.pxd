# The fit of one pair of classes, or of the one problem of a model that is not a classifier.

from ...kernels.tiles cimport Points
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.decomposition.checked cimport Space
from .class_blocks cimport ClassBlocks
from .reduction cimport Terms, Training
from .svm_types cimport SvmModel, SvmSettings


cdef struct Pair:
    Py_ssize_t groups[2]
    bint is_pilot
    Arena arena
    Terms terms
    Status status


cdef struct Fit:
    Training training
    SvmSettings solving  # what the solvers see: a precomputed kernel, if pairs share a matrix
    Points source
    Matrix shared
    const Py_ssize_t* shared_rows
    ClassBlocks blocks
    Space space
    double pair_memory
    Pair* pairs
    SvmModel* model
    Control* control
    bint is_piloting
    bint failed


# Fills in the pair's terms, and its intercept, w, certificate and solver in the model.
cdef Status fit_pair(Fit* fit, Py_ssize_t number, Arena* arena) noexcept nogil
