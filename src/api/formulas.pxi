cdef polysep_status check_coefficients(const double* coef, int64_t terms) noexcept nogil:
    return check_vector(coef, terms) if terms > 0 else POLYSEP_BAD_SHAPE


cdef polysep_status horner(
    const double* coef, int64_t terms, const double* x, int64_t count, double* out,
    const polysep_control* granted,
) noexcept nogil:
    cdef Control control = control_of(granted)
    return (
        check_coefficients(coef, terms)
        or check_span(x, count)
        or check_span(out, count)
        or published(formulas.horner(coef, terms, x, count, out, &control))
    )


cdef polysep_status hinge(
    const double* coef, int64_t terms, const double* x, const double* y, const double* z,
    int64_t count, double margin, double* loss, double* gradient, const polysep_control* granted,
) noexcept nogil:
    cdef polysep_status refusal = (
        check_coefficients(coef, terms)
        or check_span(x, count)
        or check_span(y, count)
        or check_span(z, count)
    )
    if refusal or not isfinite(margin):
        return refusal or POLYSEP_BAD_SETTING
    cdef Control control = control_of(granted)
    cdef Points points = Points(
        count=count, terms=terms, stride=0, x=<double*> x, y=<double*> y, z=<double*> z
    )
    cdef Arena arena = new_arena()
    cdef double* sums = take_doubles(&arena, terms + 1)
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = formulas.mean_hinge(&points, coef, margin, sums, &control)
    if status == OK and loss != NULL:
        loss[0] = sums[terms]
    if status == OK and gradient != NULL:
        memcpy(gradient, sums, terms * sizeof(double))
    close_arena(&arena)
    if status == DEGENERATE:  # the pass that adds the points up also finds a bad one
        return check_vector(x, count) or check_vector(y, count) or POLYSEP_BAD_LABELS
    return published(status)


cdef polysep_status gram(
    const polysep_kernel* kernel, const polysep_matrix* X, const polysep_matrix* Y, void* out,
    int format, const polysep_control* granted,
) noexcept nogil:
    if kernel == NULL:
        return POLYSEP_NULL_ARGUMENT
    if kernel.kind == POLYSEP_PRECOMPUTED or format not in (POLYSEP_FLOAT64, POLYSEP_FLOAT32):
        return POLYSEP_BAD_SETTING
    cdef Control control = control_of(granted)
    cdef Matrix x, other
    cdef Matrix* y = &x if Y == NULL or Y == X else &other
    cdef Kernel function
    cdef polysep_status status = check_matrix(X, &x)
    if not status and y != &x:
        status = check_columns(Y, x.columns, True, y)
    return (
        status
        or check_span(out, x.rows * y.rows if <double> x.rows * y.rows < MOST_CELLS else -1)
        or check_kernel(kernel, &x, NULL, &function, &control)
        or published(fill_gram(&function, &x, y, out, format == POLYSEP_FLOAT32, &control))
    )
