from ..fit.gram cimport fill_gram
from ..kernels.function cimport KernelKind
from ..runtime.status cimport Status
from .bridge cimport Borrowed, Call

KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


cdef Kernel kernel_of(tuple description) except *:
    name, degree, gamma, coef0 = description
    return Kernel(<KernelKind> <int> KERNEL_NAMES.index(name), degree, gamma, coef0)


def gram(X, Y, tuple kernel, out, int threads):
    """Fills a C-contiguous float32 or float64 `out`. Y may be X itself."""
    cdef Borrowed left = Borrowed(X), right = left if Y is X else Borrowed(Y)
    cdef Borrowed result = Borrowed(out)
    cdef Kernel function = kernel_of(kernel)
    cdef Call call = Call(threads)
    cdef Status status
    if (
        left.matrix.columns != right.matrix.columns
        or out.shape != (left.matrix.rows, right.matrix.rows)
        or not (out.flags.c_contiguous and out.flags.writeable)
    ):
        raise ValueError("the arrays of a Gram matrix do not fit together")
    with nogil:
        status = fill_gram(
            &function,
            &left.matrix,
            &right.matrix,
            <void*> result.matrix.values,
            result.matrix.single,
            &call.control,
        )
    call.finish(status)
