cdef enum:
    MOST_CLASSES = 10000


cdef struct Machine:
    svm_types.SvmModel fitted  # its arena holds every array here but the predictor's
    predictor.Predictor predictor
    Kernel kernel
    int formulation
    Classes classes
    polysep_svm_summary summary


cdef polysep_svm_settings svm_defaults() noexcept nogil:
    return polysep_svm_settings(
        formulation=POLYSEP_C_SVC,
        solver=POLYSEP_ANY_SOLVER,
        kernel=polysep_kernel(kind=POLYSEP_RBF, degree=3, gamma=<int> POLYSEP_AUTO, coef0=0),
        C=1,
        nu=0.5,
        epsilon=0.1,
        tol=1e-3,
        cache_size=200,
        max_iter=-1,
        shrinking=True,
    )


cdef polysep_status check_svm(const polysep_svm_settings* settings, const Matrix* X) noexcept nogil:
    if settings.kernel.kind == POLYSEP_PRECOMPUTED and is_sparse(X):
        return POLYSEP_UNSUPPORTED
    if settings.kernel.kind == POLYSEP_PRECOMPUTED and X.rows != X.columns:
        return POLYSEP_BAD_SHAPE
    return POLYSEP_OK if (
        POLYSEP_C_SVC <= settings.formulation <= POLYSEP_ONE_CLASS
        and POLYSEP_ANY_SOLVER <= settings.solver <= POLYSEP_COORDINATE
        and settings.C > 0
        and not (isinf(settings.C) and settings.formulation == POLYSEP_NU_SVR)
        and 0 < settings.nu <= 1
        and isfinite(settings.epsilon)
        and settings.epsilon >= 0
        and is_positive(settings.tol)
        and is_positive(settings.cache_size)
        and settings.max_iter >= -1
    ) else POLYSEP_BAD_SETTING


cdef svm_types.SvmSettings settings_of(
    const polysep_svm_settings* settings, Kernel kernel
) noexcept nogil:
    """A setting that the formulation lacks gets the value that the estimators pass."""
    cdef int kind = settings.formulation
    return svm_types.SvmSettings(
        formulation=<svm_types.Formulation> kind,
        kernel=kernel,
        C=1 if kind in (POLYSEP_NU_SVC, POLYSEP_ONE_CLASS) else settings.C,
        nu=settings.nu,
        epsilon=settings.epsilon if kind == POLYSEP_SVR else 0,
        limits=Limits(
            tol=settings.tol, max_iter=settings.max_iter, memory=settings.cache_size * 2.0**20
        ),
        shrinking=settings.shrinking != 0,
        solver=<svm_types.SolverKind> settings.solver,
        external=NULL,
        external_context=NULL,
    )


cdef polysep_status pose(
    const double* y, Machine* model, svm_types.SvmData* data, Arena* scratch
) noexcept nogil:
    cdef Py_ssize_t rows = data.X.rows, row
    if model.formulation == POLYSEP_ONE_CLASS:
        return POLYSEP_OK
    if model.formulation in (POLYSEP_SVR, POLYSEP_NU_SVR):
        data.y = y
        return check_vector(y, rows)
    cdef double* codes = take_doubles(scratch, rows)
    cdef polysep_status status = find_classes(
        y, data.weight, rows, MOST_CLASSES, &model.classes, scratch
    )
    for row in range(0 if status else rows):
        codes[row] = code_of(&model.classes, y[row])
    data.y, data.groups = codes, model.classes.count
    return status


cdef const double* scaled_copy(
    const double* values, Py_ssize_t count, double factor, Arena* arena
) noexcept nogil:
    cdef double* out = NULL if values == NULL else take_doubles(arena, count)
    cdef Py_ssize_t i
    for i in range(0 if out == NULL else count):
        out[i] = factor * values[i]
    return out


cdef int64_t* widened(const Py_ssize_t* values, Py_ssize_t count, Arena* arena) noexcept nogil:
    cdef int64_t* out = <int64_t*> take(arena, count, sizeof(int64_t))
    cdef Py_ssize_t i
    for i in range(0 if out == NULL else count):
        out[i] = values[i]
    return out


cdef void summarise(Machine* model, Py_ssize_t columns) noexcept nogil:
    cdef svm_types.Expansion* expansion = &model.fitted.expansion
    cdef polysep_svm_summary* out = &model.summary
    cdef Arena* arena = &model.fitted.arena
    cdef Py_ssize_t k
    out.columns, out.outputs = columns, svm_types.pair_count(expansion.groups)
    out.class_count = model.classes.count
    out.classes = scaled_copy(model.classes.labels, out.class_count, 1, arena)
    out.support_count, out.gamma = expansion.size, model.kernel.gamma
    out.support = widened(expansion.support, expansion.size, arena)
    out.n_support = widened(expansion.group_sizes, expansion.groups, arena)
    out.dual_coef, out.coef = expansion.dual_coef, expansion.coef
    out.intercept = expansion.intercept
    if out.class_count == 2:  # the public sign is positive for the second class
        out.dual_coef = scaled_copy(out.dual_coef, expansion.size, -1, arena)
        out.intercept = scaled_copy(out.intercept, 1, -1, arena)
        out.coef = scaled_copy(out.coef, columns, -1, arena)
    for k in range(out.outputs):
        out.dual_objective += model.fitted.certificates[k].objective
        out.duality_gap += model.fitted.certificates[k].gap
        out.kkt_violation = max(out.kkt_violation, model.fitted.certificates[k].violation)
        out.iterations += model.fitted.certificates[k].iterations


cdef Matrix copy_dense_rows(
    const Matrix* X, const Py_ssize_t* rows, Py_ssize_t count, Arena* arena
) noexcept nogil:
    cdef double* values = take_doubles(arena, count * X.columns)
    cdef double* row
    cdef Py_ssize_t k
    for k in range(0 if arena.failed else count):
        row = values + k * X.columns
        memmove(row, read_row(X, rows[k], row), X.columns * sizeof(double))
    return dense_matrix(values, count, X.columns)


cdef Matrix copy_sparse_rows(
    const Matrix* X, const Py_ssize_t* rows, Py_ssize_t count, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t stored = 0, k, at
    for k in range(count):
        stored += X.starts[rows[k] + 1] - X.starts[rows[k]]
    cdef int64_t* starts = <int64_t*> take(arena, count + 1, sizeof(int64_t))
    cdef int32_t* indices = <int32_t*> take(arena, stored, sizeof(int32_t))
    cdef double* values = take_doubles(arena, stored)
    if not arena.failed:
        starts[0] = stored = 0
        for k in range(count):
            for at in range(X.starts[rows[k]], X.starts[rows[k] + 1]):
                indices[stored], values[stored] = X.indices[at], (<const double*> X.values)[at]
                stored += 1
            starts[k + 1] = stored
    cdef Matrix copy = dense_matrix(values, count, X.columns)
    copy.starts, copy.indices = starts, indices
    return copy


cdef Status prepare(Machine* model, const Matrix* X) noexcept nogil:
    """Copies what prediction needs from X, which stays the caller's."""
    cdef const svm_types.Expansion* expansion = &model.fitted.expansion
    cdef Matrix vectors = dense_matrix(NULL, expansion.size, X.columns)
    summarise(model, X.columns)
    if expansion.coef == NULL and is_sparse(X):
        vectors = copy_sparse_rows(X, expansion.support, expansion.size, &model.fitted.arena)
    elif expansion.coef == NULL and <int> model.kernel.kind != POLYSEP_PRECOMPUTED:
        vectors = copy_dense_rows(X, expansion.support, expansion.size, &model.fitted.arena)
    if model.fitted.arena.failed:
        return NO_MEMORY
    return predictor.open_predictor(&model.kernel, &vectors, expansion, &model.predictor)


cdef polysep_status train_svm(
    const Matrix* X, const double* y, const double* weights, const polysep_svm_settings* settings,
    Machine* model, Control* control,
) noexcept nogil:
    cdef Arena scratch = new_arena()
    cdef svm_types.SvmData data = svm_types.SvmData(
        X=X, y=NULL, weight=weights, groups=1, start=NULL
    )
    cdef svm_types.SvmSettings plan = settings_of(settings, model.kernel)
    cdef Status solved
    model.formulation = settings.formulation
    cdef polysep_status status = pose(y, model, &data, &scratch)
    if not status:
        solved = svm.fit_svm(&data, &plan, &model.fitted, control)
        status = published(prepare(model, X) or solved if has_result(solved) else solved)
    close_arena(&scratch)
    return status


cdef polysep_status svm_fit(
    const polysep_matrix* X, const double* y, const double* weights,
    const polysep_svm_settings* settings, polysep_svm** out, const polysep_control* granted,
) noexcept nogil:
    if out != NULL:
        out[0] = NULL
    if out == NULL or settings == NULL:
        return POLYSEP_NULL_ARGUMENT
    cdef Control control = control_of(granted)
    cdef Matrix table
    cdef Machine* model = <Machine*> calloc(1, sizeof(Machine))
    cdef polysep_status status = POLYSEP_NO_MEMORY if model == NULL else (
        check_training(X, weights, &table)
        or check_svm(settings, &table)
        or check_kernel(&settings.kernel, &table, weights, &model.kernel, &control)
        or train_svm(&table, y, weights, settings, model, &control)
    )
    if status < 0:
        svm_free(<polysep_svm*> model)
    else:
        out[0] = <polysep_svm*> model
    return status


cdef const polysep_svm_summary* svm_summary(const polysep_svm* handle) noexcept nogil:
    return NULL if handle == NULL else &(<Machine*> handle).summary


cdef Status predict_values(
    const Machine* model, const Matrix* X, double* predictions, double* decisions, Control* control
) noexcept nogil:
    cdef double* values = predictions if decisions == NULL else decisions
    cdef Status status = predict.predict_svm(&model.predictor, X, values, NULL, control)
    cdef Py_ssize_t row
    for row in range(X.rows if status == OK and predictions != NULL else 0):
        if model.formulation == POLYSEP_ONE_CLASS:
            predictions[row] = 1 if values[row] >= 0 else -1
        else:
            predictions[row] = values[row]
    return status


cdef Status predict_classes(
    const Machine* model, const Matrix* X, double* predictions, double* decisions, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t* winners = NULL if predictions == NULL else take_indices(&arena, X.rows)
    if arena.failed:
        return NO_MEMORY
    cdef Status status = predict.predict_svm(&model.predictor, X, decisions, winners, control)
    cdef Py_ssize_t row
    for row in range(X.rows if status == OK and predictions != NULL else 0):
        predictions[row] = model.summary.classes[winners[row]]
    if status == OK and decisions != NULL and model.summary.class_count == 2:
        for row in range(X.rows):
            decisions[row] = -decisions[row]
    close_arena(&arena)
    return status


cdef polysep_status svm_predict(
    const polysep_svm* handle, const polysep_matrix* X, double* predictions, double* decisions,
    const polysep_control* granted,
) noexcept nogil:
    cdef const Machine* model = <const Machine*> handle
    if model == NULL:
        return POLYSEP_NULL_ARGUMENT
    cdef Control control = control_of(granted)
    cdef Matrix table
    cdef bint sparse = <int> model.kernel.kind != POLYSEP_PRECOMPUTED
    cdef polysep_status status = (
        check_columns(X, model.summary.columns, sparse, &table)
        or check_span(predictions if decisions == NULL else decisions, table.rows)
    )
    if status:
        return status
    if model.summary.class_count == 0:
        return published(predict_values(model, &table, predictions, decisions, &control))
    return published(predict_classes(model, &table, predictions, decisions, &control))


cdef void svm_free(polysep_svm* handle) noexcept nogil:
    if handle != NULL:
        close_arena(&(<Machine*> handle).predictor.arena)
        close_arena(&(<Machine*> handle).fitted.arena)
        free(handle)
