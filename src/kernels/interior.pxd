# The row-by-row arithmetic of the interior-point method. Lengths are multiples of GRAIN.
#
# A row has a multiplier, kept as its `share` of the row's cost and the `rest` of it, and two
# slacks: `excess` − `slack` is its shortfall r − aᵀw. On the central path, share·slack and
# rest·excess are both μ, times cap / cost for a row that costs more than `cap`.

from .algebra cimport Strip
from .dispatch cimport INTERIOR, table_of


cdef enum:
    GRAIN = 16  # the most lanes that a vector has


# The columns of a state, `stride` items apart. After predict(), the last two hold their step times
# the share's step, which is what the corrector needs.
cdef enum:
    SHARE
    REST
    SLACK
    EXCESS
    SHARE_STEP
    SLACK_STEP
    EXCESS_STEP
    STATE_COLUMNS


cdef struct State:
    double* values
    Py_ssize_t stride
    Py_ssize_t length
    const double* cost
    double cap


# Sums over rows, each weighted by its cost.
cdef struct Standing:
    double gap
    double loss
    double share
    double threshold  # of share·|r|


# How far a direction can go: the inverses of the longest steps, and what it does to the gap.
cdef struct Reach:
    double primal
    double dual
    double linear  # Σ cost · Δshare · (slack − excess)
    double quadratic  # Σ cost · Δshare · (Δslack − Δexcess)
    double undecided  # rows whose share heads for neither 0 nor 1


cdef struct Interior:
    void (*start)(State state, const double* shortfall, double padding) noexcept nogil
    void (*advance)(State state, double primal, double dual) noexcept nogil

    # Writes each column times the row's weight in the normal equations, and then two more: the
    # rows' weights in the predictor's right-hand side, and their multipliers.
    void (*weigh)(
        State state, Strip columns, const double* threshold, double* out, Standing* standing
    ) noexcept nogil

    # `change` is aᵀΔw. Writes two columns of weights for the corrector's right-hand side: those of
    # the new μ, and of the second-order term.
    void (*predict)(State state, const double* change, double* out, Reach* reach) noexcept nogil

    # Sets only the reach's primal and dual.
    void (*correct)(
        State state, const double* change, double mu, double bend, Reach* reach
    ) noexcept nogil

    # shortfall·|shortfall| / Σ_j metric_j a_j², the signed square of the distance to the hinge.
    # Also writes `charged`, the cost of each row with a shortfall, and returns its sum.
    double (*survey)(
        Strip columns,
        const double* metric,
        const double* shortfall,
        const double* cost,
        float* distances,
        double* charged,
        Py_ssize_t length,
    ) noexcept nogil


cdef inline const Interior* interior() noexcept nogil:
    return <const Interior*> table_of(INTERIOR)
