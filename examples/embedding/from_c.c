#include <polysep.h>

static const polysep_api *api;

/* The line between two classes of points, as (intercept, slope). */
static PyObject *line(PyObject *self, PyObject *unused) {
    const double points[] = {0, 0, 1, 1, 2, 2, 0, 2, 1, 3, 2, 4};
    const double labels[] = {-1, -1, -1, 1, 1, 1};
    polysep_matrix X = polysep_dense(points, 6, 2);
    polysep_boundary_settings settings = api->boundary_defaults();
    polysep_boundary *model;
    polysep_status status;
    PyObject *result = NULL;

    settings.degree = 1;
    Py_BEGIN_ALLOW_THREADS
    status = api->boundary_fit(&X, labels, NULL, &settings, &model, NULL);
    Py_END_ALLOW_THREADS
    if (status == POLYSEP_OK) {
        const double *coef = api->boundary_summary(model)->coef;
        result = Py_BuildValue("dd", coef[0], coef[1]);
    } else {
        PyErr_SetString(PyExc_ValueError, api->status_text(status));
    }
    api->boundary_free(model);
    return result;
}

static PyMethodDef methods[] = {{"line", line, METH_NOARGS, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "from_c", NULL, -1, methods};

PyMODINIT_FUNC PyInit_from_c(void) {
    api = polysep_import();
    return api == NULL ? NULL : PyModule_Create(&module);
}
