# polysep.h for Cython. The header says what each name means.

from libc.stdint cimport int32_t, int64_t


cdef extern from "polysep.h" nogil:
    enum:
        POLYSEP_API_VERSION

    ctypedef enum polysep_status:
        POLYSEP_OK
        POLYSEP_ITERATION_LIMIT
        POLYSEP_STALLED
        POLYSEP_NOT_SEPARABLE
        POLYSEP_INFEASIBLE
        POLYSEP_DIVERGED
        POLYSEP_OVERFLOWED
        POLYSEP_DEGENERATE
        POLYSEP_UNSUPPORTED
        POLYSEP_CANCELLED
        POLYSEP_NO_MEMORY
        POLYSEP_NULL_ARGUMENT
        POLYSEP_BAD_SHAPE
        POLYSEP_BAD_SETTING
        POLYSEP_NOT_FINITE
        POLYSEP_BAD_LABELS
        POLYSEP_BAD_WEIGHTS

    enum:
        POLYSEP_AUTO
        POLYSEP_FLOAT64, POLYSEP_FLOAT32, POLYSEP_CSR
        POLYSEP_LINEAR, POLYSEP_POLY, POLYSEP_RBF, POLYSEP_SIGMOID, POLYSEP_PRECOMPUTED
        POLYSEP_EXACT, POLYSEP_DESCENT
        POLYSEP_C_SVC, POLYSEP_NU_SVC, POLYSEP_SVR, POLYSEP_NU_SVR, POLYSEP_ONE_CLASS
        POLYSEP_ANY_SOLVER, POLYSEP_SMO, POLYSEP_INTERIOR, POLYSEP_COORDINATE

    ctypedef struct polysep_control:
        int threads
        int (*cancel)(void* context) noexcept nogil
        void* context

    ctypedef struct polysep_matrix:
        int format
        int64_t rows
        int64_t columns
        const void* values
        int64_t row_stride
        int64_t column_stride
        const int64_t* starts
        const int32_t* indices

    ctypedef struct polysep_kernel:
        int kind
        int degree
        double gamma
        double coef0

    ctypedef struct polysep_boundary_settings:
        int degree
        int solver
        int above
        double margin
        double learning_rate
        int64_t max_iter

    ctypedef struct polysep_boundary_summary:
        int64_t columns
        int64_t terms
        const double* coef
        const double* classes
        int above
        double margin
        double loss
        int64_t iterations

    ctypedef struct polysep_svm_settings:
        int formulation
        int solver
        polysep_kernel kernel
        double C
        double nu
        double epsilon
        double tol
        double cache_size
        int64_t max_iter
        int shrinking

    ctypedef struct polysep_svm_summary:
        int64_t columns
        int64_t class_count
        int64_t outputs
        int64_t support_count
        const double* classes
        const int64_t* support
        const int64_t* n_support
        const double* dual_coef
        const double* intercept
        const double* coef
        double gamma
        double dual_objective
        double duality_gap
        double kkt_violation
        int64_t iterations

    ctypedef struct polysep_boundary
    ctypedef struct polysep_svm

    ctypedef struct polysep_api:
        int64_t version
        const char* (*status_text)(polysep_status status) noexcept nogil
        polysep_status (*horner)(
            const double* coef, int64_t terms, const double* x, int64_t count, double* out,
            const polysep_control* control,
        ) noexcept nogil
        polysep_status (*hinge)(
            const double* coef, int64_t terms, const double* x, const double* y, const double* z,
            int64_t count, double margin, double* loss, double* gradient,
            const polysep_control* control,
        ) noexcept nogil
        polysep_status (*gram)(
            const polysep_kernel* kernel, const polysep_matrix* X, const polysep_matrix* Y,
            void* out, int format, const polysep_control* control,
        ) noexcept nogil

        polysep_boundary_settings (*boundary_defaults)() noexcept nogil
        polysep_status (*boundary_fit)(
            const polysep_matrix* X, const double* labels, const double* weights,
            const polysep_boundary_settings* settings, polysep_boundary** model,
            const polysep_control* control,
        ) noexcept nogil
        const polysep_boundary_summary* (*boundary_summary)(
            const polysep_boundary* model
        ) noexcept nogil
        polysep_status (*boundary_curve)(
            const polysep_boundary* model, const polysep_matrix* x, double* out,
            const polysep_control* control,
        ) noexcept nogil
        polysep_status (*boundary_predict)(
            const polysep_boundary* model, const polysep_matrix* X, double* labels,
            double* decisions, const polysep_control* control,
        ) noexcept nogil
        void (*boundary_free)(polysep_boundary* model) noexcept nogil

        polysep_svm_settings (*svm_defaults)() noexcept nogil
        polysep_status (*svm_fit)(
            const polysep_matrix* X, const double* y, const double* weights,
            const polysep_svm_settings* settings, polysep_svm** model,
            const polysep_control* control,
        ) noexcept nogil
        const polysep_svm_summary* (*svm_summary)(const polysep_svm* model) noexcept nogil
        polysep_status (*svm_predict)(
            const polysep_svm* model, const polysep_matrix* X, double* predictions,
            double* decisions, const polysep_control* control,
        ) noexcept nogil
        void (*svm_free)(polysep_svm* model) noexcept nogil

    polysep_matrix polysep_dense(const double* values, int64_t rows, int64_t columns)


cdef extern from "polysep.h":
    const polysep_api* polysep_import() except NULL
