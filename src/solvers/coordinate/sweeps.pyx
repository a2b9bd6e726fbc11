"""Nesterov's acceleration of randomised coordinate ascent, in the form of Fercoq and Richtárik.

Each multiplier is a lead, which takes ever longer steps, plus a lag, which decays for all of them
at once through one common factor. A step thus still touches a single row, and the number of
sweeps grows only with the square root of the conditioning.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from ...kernels.coordinate cimport Sweep, Variable, coordinate_kernels
from ...runtime.control cimport should_stop
from ..dual cimport Dual, group_of


cdef enum:
    STEPS_PER_POLL = 1024

# What a sweep adds to the pace. Theory asks for 0.5, and at 1 the steps can diverge.
cdef double PACE_PER_SWEEP = 0.75
# An easy problem is nearly solved by this many plain passes, which leave no lags to land.
cdef double PLAIN_PASSES = 3


cdef void shuffle(Ascent* ascent, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t* order = ascent.order
    cdef uint64_t random = ascent.random
    cdef Py_ssize_t k, other
    for k in range(1, count):
        random = random * 6364136223846793005ULL + 1442695040888963407ULL
        other = ((random >> 32) * <uint64_t> (k + 1)) >> 32
        order[k], order[other] = order[other], order[k]
    ascent.random = random


cdef bint sweep_once(Ascent* ascent, Sweep* state) noexcept nogil:
    cdef Py_ssize_t first = 0, end, count = state.kept
    shuffle(ascent, count)
    state.kept, state.steepest = 0, 0
    while first < count:
        end = min(count, first + <Py_ssize_t> STEPS_PER_POLL)
        coordinate_kernels().sweep(state, ascent.variables, ascent.order, first, end)
        first = end
        if should_stop(ascent.control):
            return False
    state.cost += 40  # the clock and the calls, which count when few variables are left
    return True


cdef Sweep begin(Ascent* ascent, double reach) noexcept nogil:
    cdef const Dual* dual = ascent.dual
    cdef Sweep state
    cdef Py_ssize_t i, k
    cdef int group
    for k in range(ascent.working.count):
        i = ascent.working.index[k]
        ascent.order[k] = k
        ascent.variables[k] = Variable(
            row=ascent.rows.row[i],
            residual=ascent.residual[i],
            bound=dual.bound[i],
            step=1 / (ascent.rows.norm_squared[i] + ascent.penalty),
            lead=dual.beta[i],
            lag=0,
        )
    memset(&state, 0, sizeof(Sweep))
    state.shift, state.split, state.penalty = ascent.shift, dual.split, ascent.penalty
    state.pace, state.kept, state.reach = 1, ascent.working.count, reach
    for group in range(2):
        state.lead_pull[group] = ascent.bias[group] + ascent.penalty * ascent.excess[group]
    return state


cdef bint land(Ascent* ascent, Sweep* state) noexcept nogil:
    """Lags hold multipliers just off their bounds: fold them in, and take one plain sweep."""
    cdef Variable* variable
    cdef Py_ssize_t k
    state.pace, state.growth, state.kept = 1, 0, 0
    for k in range(ascent.working.count):
        variable = ascent.variables + k
        variable.lead += state.mix * variable.lag
        ascent.order[state.kept] = k
        state.kept += variable.lag != 0
    return sweep_once(ascent, state)


cdef void commit(Ascent* ascent, const Sweep* state) noexcept nogil:
    cdef const Variable* variable
    cdef Py_ssize_t i, k
    cdef double change
    for k in range(ascent.working.count):
        i, variable = ascent.working.index[k], ascent.variables + k
        change = variable.lead - ascent.dual.beta[i]
        ascent.travel[k] = change * change / variable.step
        ascent.dual.beta[i] = variable.lead
        ascent.excess[group_of(ascent.dual, i)] += change
    coordinate_kernels().fold_shift(state, ascent.rows.centre != NULL, ascent.w, ascent.rows.width)


cdef bint run_round(Ascent* ascent, Round plan) noexcept nogil:
    cdef Sweep state = begin(ascent, plan.reach)
    cdef bint is_early
    while state.kept > 0 and (plan.sweeps > 0 or state.cost < plan.work):
        is_early = ascent.work + state.cost < PLAIN_PASSES * ascent.rows.cost
        state.growth = 0 if is_early else PACE_PER_SWEEP / state.kept
        if not sweep_once(ascent, &state):
            return False
        if state.steepest <= plan.goal or ascent.work + state.cost >= ascent.most_work:
            break
        plan.sweeps -= 1
        state.reach = min(plan.reach, state.steepest / 10)
    if not land(ascent, &state):
        return False
    commit(ascent, &state)
    ascent.work += state.cost + ascent.rows.width
    return True
