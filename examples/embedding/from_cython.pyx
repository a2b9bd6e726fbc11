cimport polysep as ps

import numpy as np

cdef const ps.polysep_api* api = ps.polysep_import()


def classify(const double[:, ::1] X, const double[::1] y, const double[:, ::1] new, double C):
    """Fit an SVC on two threads, and label the new rows."""
    if y.shape[0] != X.shape[0]:
        raise ValueError("y must have a label for each row")
    cdef ps.polysep_matrix train = ps.polysep_dense(&X[0, 0], X.shape[0], X.shape[1])
    cdef ps.polysep_matrix test = ps.polysep_dense(&new[0, 0], new.shape[0], new.shape[1])
    cdef ps.polysep_control control = ps.polysep_control(2, NULL, NULL)
    cdef ps.polysep_svm_settings settings = api.svm_defaults()
    cdef ps.polysep_svm* model
    cdef ps.polysep_status status
    cdef double[::1] labels = np.empty(new.shape[0])
    settings.C = C
    with nogil:
        status = api.svm_fit(&train, &y[0], NULL, &settings, &model, &control)
        if status == ps.POLYSEP_OK:
            status = api.svm_predict(model, &test, &labels[0], NULL, &control)
        api.svm_free(model)
    if status != ps.POLYSEP_OK:
        raise ValueError(api.status_text(status).decode())
    return np.asarray(labels)
