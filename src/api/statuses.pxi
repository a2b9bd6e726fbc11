cdef inline polysep_status published(Status status) noexcept nogil:
    """The failures keep their order, and count down from −1."""
    return <polysep_status> (<int> status if has_result(status) else <int> STALLED - <int> status)


cdef const char* status_text(polysep_status status) noexcept nogil:
    if status == POLYSEP_OK:
        return "success"
    if status == POLYSEP_ITERATION_LIMIT:
        return "the solver reached max_iter before its tolerance"
    if status == POLYSEP_STALLED:
        return "the solver stopped short of the optimum; scale the columns, or lower C or the rate"
    if status == POLYSEP_NOT_SEPARABLE:
        return "the data allow no hard margin; use a finite C"
    if status == POLYSEP_INFEASIBLE:
        return "nu is too large for the sizes of these classes"
    if status == POLYSEP_DIVERGED:
        return "the descent diverged; lower learning_rate"
    if status == POLYSEP_OVERFLOWED:
        return "a value is out of float64's range; rescale the data"
    if status == POLYSEP_DEGENERATE:
        return "the data do not determine a model; if there is a nu, raise it"
    if status == POLYSEP_UNSUPPORTED:
        return "the chosen solver, kernel or model does not take this problem or matrix format"
    if status == POLYSEP_CANCELLED:
        return "the callback cancelled the call"
    if status == POLYSEP_NO_MEMORY:
        return "working memory could not be allocated"
    if status == POLYSEP_NULL_ARGUMENT:
        return "a pointer that is needed is NULL"
    if status == POLYSEP_BAD_SHAPE:
        return "a count, a shape or a sparse index is out of range or does not fit the others"
    if status == POLYSEP_BAD_SETTING:
        return "a setting is unknown or out of its range"
    if status == POLYSEP_NOT_FINITE:
        return "the data hold a NaN or an infinity"
    if status == POLYSEP_BAD_LABELS:
        return "the labels make too few or too many classes, or are not the values expected"
    if status == POLYSEP_BAD_WEIGHTS:
        return "the weights must be finite, none negative, and not all zero"
    return "unknown status"
