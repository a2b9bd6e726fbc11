cdef struct BoundaryModel:
    Arena arena
    polynomial.Polynomial curve
    polysep_boundary_summary summary


cdef polysep_boundary_settings boundary_defaults() noexcept nogil:
    return polysep_boundary_settings(
        degree=2,
        solver=POLYSEP_EXACT,
        above=POLYSEP_AUTO,
        margin=<int> POLYSEP_AUTO,
        learning_rate=0.1,
        max_iter=50000,
    )


cdef polysep_status check_boundary(
    const polysep_boundary_settings* settings, const Matrix* X
) noexcept nogil:
    if is_sparse(X):
        return POLYSEP_UNSUPPORTED
    if X.columns < 2:
        return POLYSEP_BAD_SHAPE
    return POLYSEP_OK if (
        polynomial.count_terms(X.columns - 1, settings.degree) > 0
        and settings.solver in (POLYSEP_EXACT, POLYSEP_DESCENT)
        and settings.above in (POLYSEP_AUTO, 0, 1)
        and is_auto_or_size(settings.margin)
        and is_positive(settings.learning_rate)
        and settings.max_iter > 0
    ) else POLYSEP_BAD_SETTING


cdef polynomial.Polynomial new_curve(
    Py_ssize_t columns, Py_ssize_t degree, Arena* arena
) noexcept nogil:
    cdef polynomial.Polynomial curve
    curve.columns, curve.degree = columns, degree
    curve.terms = polynomial.count_terms(columns, degree)
    curve.nodes = take_doubles(arena, columns * degree)
    curve.scales = take_doubles(arena, columns * degree)
    curve.coef = take_doubles(arena, 2 * curve.terms)
    curve.remainders = NULL if arena.failed else curve.coef + curve.terms
    return curve


cdef Status solve_boundary(
    const Data* data, const polysep_boundary_settings* settings, BoundaryModel* model,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t columns = data.table.columns
    cdef Descent descent = Descent(
        rate=settings.learning_rate, max_steps=settings.max_iter, history=NULL, steps=0,
        first_loss=0, loss=0,
    )
    cdef boundary.BoundarySettings plan = boundary.BoundarySettings(
        margin=settings.margin, above=settings.above, descent=NULL
    )
    if settings.solver == POLYSEP_DESCENT:
        plan.descent = &descent
    model.curve = new_curve(columns - 1, settings.degree, &model.arena)
    cdef boundary.Boundary out = boundary.Boundary(
        curve=model.curve, limits=take_doubles(&model.arena, 2 * columns), above=0, margin=0,
        capped=False, loss=0, clearance=0, iterations=0,
    )
    cdef double* coef = take_doubles(&model.arena, model.curve.terms)
    if model.arena.failed:
        return NO_MEMORY
    cdef Status status = boundary.fit_boundary(data, plan, &out, control)
    if not has_result(status):
        return status
    model.summary = polysep_boundary_summary(
        columns=columns, terms=model.curve.terms, coef=coef, classes=NULL, above=out.above,
        margin=out.margin, loss=out.loss, iterations=out.iterations,
    )
    if out.loss > 1.1 * descent.first_loss > 0:  # where the estimator warns
        status = STALLED
    return polynomial.expand(&model.curve, NULL, coef) or status


cdef polysep_status train_boundary(
    const Matrix* X, const double* labels, const double* weights,
    const polysep_boundary_settings* settings, BoundaryModel* model, Control* control,
) noexcept nogil:
    cdef Classes classes
    cdef polysep_status refusal = find_classes(labels, weights, X.rows, 2, &classes, &model.arena)
    if refusal:
        return refusal
    cdef Arena scratch = new_arena()
    cdef Py_ssize_t* codes = take_indices(&scratch, X.rows)
    cdef Py_ssize_t row
    if scratch.failed:
        return POLYSEP_NO_MEMORY
    for row in range(X.rows):
        codes[row] = code_of(&classes, labels[row])
    cdef Data data = Data(table=X, targets=NULL, classes=codes, weights=weights, source=NULL)
    cdef Status status = solve_boundary(&data, settings, model, control)
    model.summary.classes = classes.labels
    close_arena(&scratch)
    return published(status)


cdef polysep_status boundary_fit(
    const polysep_matrix* X, const double* labels, const double* weights,
    const polysep_boundary_settings* settings, polysep_boundary** out,
    const polysep_control* granted,
) noexcept nogil:
    if out != NULL:
        out[0] = NULL
    if out == NULL or settings == NULL:
        return POLYSEP_NULL_ARGUMENT
    cdef Control control = control_of(granted)
    cdef Matrix table
    cdef BoundaryModel* model = <BoundaryModel*> calloc(1, sizeof(BoundaryModel))
    cdef polysep_status status = POLYSEP_NO_MEMORY if model == NULL else (
        check_training(X, weights, &table)
        or check_boundary(settings, &table)
        or train_boundary(&table, labels, weights, settings, model, &control)
    )
    if status < 0:
        boundary_free(<polysep_boundary*> model)
    else:
        out[0] = <polysep_boundary*> model
    return status


cdef const polysep_boundary_summary* boundary_summary(
    const polysep_boundary* handle
) noexcept nogil:
    return NULL if handle == NULL else &(<BoundaryModel*> handle).summary


cdef polysep_status evaluate_curve(
    const BoundaryModel* model, const polysep_matrix* X, bint with_y, double* out,
    const polysep_control* granted,
) noexcept nogil:
    if model == NULL:
        return POLYSEP_NULL_ARGUMENT
    cdef Control control = control_of(granted)
    cdef Matrix table
    return (
        check_columns(X, model.curve.columns + with_y, False, &table)
        or check_span(out, table.rows)
        or published(polynomial.evaluate(&model.curve, &table, out, &control))
    )


cdef polysep_status boundary_curve(
    const polysep_boundary* handle, const polysep_matrix* x, double* out,
    const polysep_control* granted,
) noexcept nogil:
    return evaluate_curve(<const BoundaryModel*> handle, x, False, out, granted)


cdef polysep_status boundary_predict(
    const polysep_boundary* handle, const polysep_matrix* X, double* labels, double* decisions,
    const polysep_control* granted,
) noexcept nogil:
    cdef const BoundaryModel* model = <const BoundaryModel*> handle
    cdef double* heights = labels if decisions == NULL else decisions
    cdef polysep_status status = evaluate_curve(model, X, True, heights, granted)
    cdef Py_ssize_t row
    for row in range(0 if status else X.rows):
        if not model.summary.above:  # a row on the curve is of the lower class
            heights[row] = DBL_MIN - heights[row]
        if labels != NULL:
            labels[row] = model.summary.classes[heights[row] > 0]
    return status


cdef void boundary_free(polysep_boundary* handle) noexcept nogil:
    if handle != NULL:
        close_arena(&(<BoundaryModel*> handle).arena)
        free(handle)
