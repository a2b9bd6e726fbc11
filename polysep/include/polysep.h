/* polysep for other extension modules: kernels, boundaries and support vector machines.
 *
 * Call polysep_import() once with the GIL held. Nothing is linked, and no function in the table that
 * it returns needs the GIL, prints, or keeps a pointer to an argument. Any number of threads may call
 * them at once, and may share a model until one frees it.
 *
 * A later version only adds functions at the end of the table, and values at the end of an enum. No
 * other struct ever changes, so a compiled consumer keeps working.
 */
#ifndef POLYSEP_H
#define POLYSEP_H

#include <Python.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define POLYSEP_API_VERSION 1

/* Zero is success. A positive status leaves a model that is short of its tolerance. A negative one
 * leaves no model, and output arrays that hold nothing of use. */
typedef enum polysep_status {
    POLYSEP_OK = 0,
    POLYSEP_ITERATION_LIMIT = 1,
    POLYSEP_STALLED = 2,
    POLYSEP_NOT_SEPARABLE = -1,
    POLYSEP_INFEASIBLE = -2,
    POLYSEP_DIVERGED = -3,
    POLYSEP_OVERFLOWED = -4,
    POLYSEP_DEGENERATE = -5,
    POLYSEP_UNSUPPORTED = -6,
    POLYSEP_CANCELLED = -7,
    POLYSEP_NO_MEMORY = -8,
    POLYSEP_NULL_ARGUMENT = -9,
    POLYSEP_BAD_SHAPE = -10,
    POLYSEP_BAD_SETTING = -11,
    POLYSEP_NOT_FINITE = -12,
    POLYSEP_BAD_LABELS = -13,
    POLYSEP_BAD_WEIGHTS = -14
} polysep_status;

/* NULL in place of a control means the calling thread alone, and no cancelling. */
typedef struct polysep_control {
    int threads; /* the most to use; the count never changes a result */
    /* May be NULL. A long call runs it on the calling thread about every 40 ms, and ends in
     * POLYSEP_CANCELLED once it returns anything but 0. */
    int (*cancel)(void *context);
    void *context;
} polysep_control;

enum { POLYSEP_FLOAT64, POLYSEP_FLOAT32, POLYSEP_CSR };

typedef struct polysep_matrix {
    int format;
    int64_t rows, columns;
    const void *values;                /* double for POLYSEP_CSR */
    int64_t row_stride, column_stride; /* dense only; in items, not bytes */
    const int64_t *starts;             /* CSR only: rows + 1 offsets, from 0 */
    const int32_t *indices;            /* CSR only: strictly increasing in each row */
} polysep_matrix;

enum { POLYSEP_LINEAR, POLYSEP_POLY, POLYSEP_RBF, POLYSEP_SIGMOID, POLYSEP_PRECOMPUTED };

/* Leaves gamma, a margin or the upper class to the data. */
enum { POLYSEP_AUTO = -1 };

typedef struct polysep_kernel {
    int kind;
    int degree;
    double gamma; /* POLYSEP_AUTO is the estimators' "scale": 1 / (columns * variance of X) */
    double coef0;
} polysep_kernel;

enum { POLYSEP_EXACT, POLYSEP_DESCENT };

typedef struct polysep_boundary_settings {
    int degree;
    int solver;
    int above;     /* the upper class: 0 for the smaller label, 1 for the larger, or POLYSEP_AUTO */
    double margin; /* in the units of y, or POLYSEP_AUTO */
    double learning_rate;
    int64_t max_iter;
} polysep_boundary_settings;

/* The arrays in a summary belong to its model. */
typedef struct polysep_boundary_summary {
    int64_t columns; /* of X: those of x, and then y */
    int64_t terms;
    const double *coef;    /* in the data's units, lowest power first */
    const double *classes; /* the two labels, sorted */
    int above;             /* an index into classes */
    double margin;
    double loss;
    int64_t iterations;
} polysep_boundary_summary;

enum { POLYSEP_C_SVC, POLYSEP_NU_SVC, POLYSEP_SVR, POLYSEP_NU_SVR, POLYSEP_ONE_CLASS };
enum { POLYSEP_ANY_SOLVER, POLYSEP_SMO, POLYSEP_INTERIOR, POLYSEP_COORDINATE };

typedef struct polysep_svm_settings {
    int formulation;
    int solver;
    polysep_kernel kernel;
    double C; /* INFINITY is the hard margin */
    double nu;
    double epsilon;
    double tol;
    double cache_size; /* in megabytes */
    int64_t max_iter;  /* -1 for no limit */
    int shrinking;
} polysep_svm_settings;

/* The shapes and signs are those of the estimators' attributes. Arrays are in row order. */
typedef struct polysep_svm_summary {
    int64_t columns;
    int64_t class_count; /* 0 unless it is a classifier */
    int64_t outputs;     /* decision values in a row: one for each pair of classes, or else 1 */
    int64_t support_count;
    const double *classes;    /* sorted */
    const int64_t *support;   /* the training rows that are support vectors, grouped by class */
    const int64_t *n_support; /* of each class */
    const double *dual_coef;  /* max(class_count - 1, 1) by support_count */
    const double *intercept;  /* outputs */
    const double *coef;       /* outputs by columns; NULL unless the kernel is linear and it is small */
    double gamma;
    double dual_objective, duality_gap; /* summed over the pairs of classes */
    double kkt_violation;               /* the greatest */
    int64_t iterations;
} polysep_svm_summary;

typedef struct polysep_boundary polysep_boundary;
typedef struct polysep_svm polysep_svm;

/* Weights may be NULL. So may either output of a function that has two. No output may overlap an
 * input, except that horner's may be x. */
typedef struct polysep_api {
    int64_t version;
    const char *(*status_text)(polysep_status status);

    /* out[i] = coef[0] + coef[1] x[i] + ... A NaN in x gives a NaN in its place. */
    polysep_status (*horner)(const double *coef, int64_t terms, const double *x, int64_t count,
                             double *out, const polysep_control *control);

    /* The mean of max(0, margin + z (f(x) - y)), where z is +1 or -1, and its gradient in coef. */
    polysep_status (*hinge)(const double *coef, int64_t terms, const double *x, const double *y,
                            const double *z, int64_t count, double margin, double *loss,
                            double *gradient, const polysep_control *control);

    /* K(x, y) for the rows of X and of Y, or of X twice if Y is NULL. `out` is in row order, and
     * holds POLYSEP_FLOAT64 or POLYSEP_FLOAT32 as `format` says. */
    polysep_status (*gram)(const polysep_kernel *kernel, const polysep_matrix *X,
                           const polysep_matrix *Y, void *out, int format,
                           const polysep_control *control);

    /* A curve y = f(x) between two classes. X is dense, and its last column is y. */
    polysep_boundary_settings (*boundary_defaults)(void);
    polysep_status (*boundary_fit)(const polysep_matrix *X, const double *labels,
                                   const double *weights, const polysep_boundary_settings *settings,
                                   polysep_boundary **model, const polysep_control *control);
    const polysep_boundary_summary *(*boundary_summary)(const polysep_boundary *model);
    /* f at each row of x, which has one column less than X. */
    polysep_status (*boundary_curve)(const polysep_boundary *model, const polysep_matrix *x,
                                     double *out, const polysep_control *control);
    /* A decision value is the vertical distance from the curve, positive for classes[1]. */
    polysep_status (*boundary_predict)(const polysep_boundary *model, const polysep_matrix *X,
                                       double *labels, double *decisions,
                                       const polysep_control *control);
    void (*boundary_free)(polysep_boundary *model);

    /* y holds labels or targets, and is ignored by POLYSEP_ONE_CLASS. */
    polysep_svm_settings (*svm_defaults)(void);
    polysep_status (*svm_fit)(const polysep_matrix *X, const double *y, const double *weights,
                              const polysep_svm_settings *settings, polysep_svm **model,
                              const polysep_control *control);
    const polysep_svm_summary *(*svm_summary)(const polysep_svm *model);
    /* A prediction is a label, a fitted value, or +1 inside and -1 outside the one class.
     * `decisions` is X's rows by the summary's outputs. */
    polysep_status (*svm_predict)(const polysep_svm *model, const polysep_matrix *X,
                                  double *predictions, double *decisions,
                                  const polysep_control *control);
    void (*svm_free)(polysep_svm *model);
} polysep_api;

/* Contiguous doubles in row order. */
static inline polysep_matrix polysep_dense(const double *values, int64_t rows, int64_t columns) {
    polysep_matrix matrix = {POLYSEP_FLOAT64, rows, columns, values, columns, 1, NULL, NULL};
    return matrix;
}

/* The table, which lasts as long as the process; or NULL, with a Python exception set. */
static inline const polysep_api *polysep_import(void) {
    const polysep_api *api;
    PyObject *module = PyImport_ImportModule("polysep._capi");
    if (module == NULL) return NULL;
    Py_DECREF(module);
    api = (const polysep_api *)PyCapsule_Import("polysep._capi.table", 0);
    if (api != NULL && api->version < POLYSEP_API_VERSION) {
        PyErr_Format(PyExc_ImportError,
                     "this module needs version %d of polysep's C API, but version %d is installed; "
                     "upgrade polysep",
                     POLYSEP_API_VERSION, (int)api->version);
        return NULL;
    }
    return api;
}

#ifdef __cplusplus
}
#endif
#endif
