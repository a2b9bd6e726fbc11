# From a caller's arguments to the checked ones that src/fit takes on trust.

cdef double MOST_CELLS = 2.0**59  # so that no count of bytes overflows


cdef bint ask_to_cancel(void* context, const Progress* _progress) noexcept nogil:
    cdef const polysep_control* control = <const polysep_control*> context
    return control.cancel(control.context) != 0


cdef Control control_of(const polysep_control* control) noexcept nogil:
    if control == NULL or control.cancel == NULL:
        return new_control(1 if control == NULL else min(control.threads, 256), NULL, NULL)
    return new_control(min(control.threads, 256), ask_to_cancel, <void*> control)


cdef inline bint is_positive(double value) noexcept nogil:
    return isfinite(value) and value > 0


cdef inline bint is_auto_or_size(double value) noexcept nogil:
    return value == <int> POLYSEP_AUTO or (isfinite(value) and value >= 0)


cdef polysep_status check_span(const void* values, int64_t count) noexcept nogil:
    if not 0 <= count < MOST_CELLS:
        return POLYSEP_BAD_SHAPE
    return POLYSEP_NULL_ARGUMENT if count and values == NULL else POLYSEP_OK


cdef polysep_status check_vector(const double* values, int64_t count) noexcept nogil:
    cdef polysep_status status = check_span(values, count)
    cdef Matrix vector = dense_matrix(values, 1, count)
    return POLYSEP_NOT_FINITE if not status and not dense_is_finite(&vector) else status


cdef polysep_status check_sparse(const polysep_matrix* X, Matrix* out) noexcept nogil:
    if X.starts == NULL:
        return POLYSEP_NULL_ARGUMENT
    cdef int64_t stored = X.starts[X.rows]
    cdef polysep_status status = check_span(X.indices, stored)
    if status:
        return status
    if X.columns > INT32_MAX or not rows_are_canonical(
        X.starts, X.indices, X.rows, stored, X.columns
    ):
        return POLYSEP_BAD_SHAPE
    out.starts, out.indices = X.starts, X.indices
    return check_vector(<const double*> X.values, stored)


cdef polysep_status check_matrix(const polysep_matrix* X, Matrix* out) noexcept nogil:
    """It may have no rows."""
    if X == NULL:
        return POLYSEP_NULL_ARGUMENT
    if X.rows < 0 or X.columns < 1 or (X.rows + 1.0) * X.columns >= MOST_CELLS:
        return POLYSEP_BAD_SHAPE
    out[0] = dense_matrix(<const double*> X.values, X.rows, X.columns)
    if X.format == POLYSEP_CSR:
        return check_sparse(X, out)
    if X.format != POLYSEP_FLOAT64 and X.format != POLYSEP_FLOAT32:
        return POLYSEP_BAD_SETTING
    if X.rows and X.values == NULL:
        return POLYSEP_NULL_ARGUMENT
    out.single = X.format == POLYSEP_FLOAT32
    out.row_stride, out.column_stride = X.row_stride, X.column_stride
    return POLYSEP_OK if X.rows == 0 or dense_is_finite(out) else POLYSEP_NOT_FINITE


cdef polysep_status check_columns(
    const polysep_matrix* X, int64_t columns, bint sparse, Matrix* out
) noexcept nogil:
    if X != NULL and X.columns != columns:
        return POLYSEP_BAD_SHAPE
    if X != NULL and X.format == POLYSEP_CSR and not sparse:
        return POLYSEP_UNSUPPORTED
    return check_matrix(X, out)


cdef polysep_status check_training(
    const polysep_matrix* X, const double* weights, Matrix* out
) noexcept nogil:
    cdef polysep_status status = check_matrix(X, out)
    if status or X.rows == 0:
        return status or POLYSEP_BAD_SHAPE
    cdef bint has_weight = weights == NULL
    cdef Py_ssize_t row
    for row in range(0 if weights == NULL else X.rows):
        if not (isfinite(weights[row]) and weights[row] >= 0):
            return POLYSEP_BAD_WEIGHTS
        has_weight |= weights[row] > 0
    return POLYSEP_OK if has_weight else POLYSEP_BAD_WEIGHTS


cdef polysep_status check_kernel(
    const polysep_kernel* kernel, const Matrix* X, const double* weights, Kernel* out,
    Control* control,
) noexcept nogil:
    if not (
        POLYSEP_LINEAR <= kernel.kind <= POLYSEP_PRECOMPUTED
        and kernel.degree >= 0
        and is_auto_or_size(kernel.gamma)
        and isfinite(kernel.coef0)
    ):
        return POLYSEP_BAD_SETTING
    out[0] = Kernel(
        kind=<KernelKind> kernel.kind, degree=kernel.degree, gamma=kernel.gamma, coef0=kernel.coef0
    )
    if kernel.kind == POLYSEP_LINEAR or kernel.kind == POLYSEP_PRECOMPUTED or X.rows == 0:
        out.gamma = 0
    return published(scale_gamma(X, weights, &out.gamma, control) if out.gamma < 0 else OK)


cdef struct Classes:
    Py_ssize_t count
    double* labels  # sorted


cdef inline Py_ssize_t rank_of(const Classes* classes, double label) noexcept nogil:
    """How many of the classes have a smaller label."""
    cdef Py_ssize_t low = 0, size = classes.count, half
    while size > 1:
        half = size // 2
        low += half * (classes.labels[low + half - 1] < label)
        size -= half
    return low + (size == 1 and classes.labels[low] < label)


cdef polysep_status find_classes(
    const double* y, const double* weights, Py_ssize_t rows, Py_ssize_t most, Classes* out,
    Arena* arena,
) noexcept nogil:
    """A class with no weight is absent. More than two must be whole numbers, not measurements."""
    cdef polysep_status status = check_vector(y, rows)
    cdef Py_ssize_t row, at
    out[0] = Classes(count=0, labels=take_doubles(arena, min(rows, most)))
    if status or arena.failed:
        return status or POLYSEP_NO_MEMORY
    for row in range(rows):
        at = rank_of(out, y[row])
        if (at < out.count and out.labels[at] == y[row]) or (weights != NULL and weights[row] == 0):
            continue
        if out.count == most:
            return POLYSEP_BAD_LABELS
        memmove(out.labels + at + 1, out.labels + at, (out.count - at) * sizeof(double))
        out.labels[at] = y[row]
        out.count += 1
    for at in range(out.count):
        if out.count > 2 and out.labels[at] != floor(out.labels[at]):
            return POLYSEP_BAD_LABELS
    return POLYSEP_OK if out.count >= 2 else POLYSEP_BAD_LABELS


cdef inline Py_ssize_t code_of(const Classes* classes, double label) noexcept nogil:
    """The label of an absent class gets some other's number."""
    return min(rank_of(classes, label), classes.count - 1)
