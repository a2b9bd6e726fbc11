from ..kernels.function cimport Kernel
from ..runtime.control cimport Control
from ..runtime.matrix cimport Matrix
from ..runtime.status cimport Status


# out[i][j] = K(x_i, y_j), contiguous, in float32 or float64. `y` may be the same pointer as `x`.
cdef Status fill_gram(
    const Kernel* kernel, const Matrix* x, const Matrix* y, void* out, bint single, Control* control
) noexcept nogil
