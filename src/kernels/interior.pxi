from polysep._core.kernels.algebra cimport Strip
from polysep._core.kernels.dispatch cimport INTERIOR, register_table
from polysep._core.kernels.interior cimport (
    EXCESS,
    EXCESS_STEP,
    GRAIN,
    REST,
    SHARE,
    SHARE_STEP,
    SLACK,
    SLACK_STEP,
    Interior,
    Reach,
    Standing,
    State,
)
from polysep._core.kernels.lanes cimport (
    LANES,
    keep_greater,
    lane,
    lane_max,
    lane_sum,
    load,
    pick_greater,
    splat,
    store,
    vabs,
    vec,
    vmax,
    vmin,
)


cdef struct Point:
    vec share
    vec rest
    vec slack
    vec excess


cdef inline vec get(State state, int column, Py_ssize_t at) noexcept nogil:
    return load(state.values + column * state.stride + at)


cdef inline void put(State state, int column, Py_ssize_t at, vec value) noexcept nogil:
    store(state.values + column * state.stride + at, value)


cdef inline Point point_at(State state, Py_ssize_t at) noexcept nogil:
    cdef Point point
    point.share, point.rest = get(state, SHARE, at), get(state, REST, at)
    point.slack, point.excess = get(state, SLACK, at), get(state, EXCESS, at)
    return point


cdef inline vec compliance(Point point) noexcept nogil:
    """Δshare per unit of shortfall, divided by share·rest."""
    return splat(1) / (point.slack * point.rest + point.excess * point.share)


cdef inline vec barrier(State state, Py_ssize_t at) noexcept nogil:
    """The row's multiple of μ."""
    return splat(state.cap) / vmax(load(state.cost + at), splat(state.cap))


cdef void start(State state, const double* shortfall, double padding) noexcept nogil:
    cdef vec slack, excess, inverse
    cdef Py_ssize_t at = 0
    while at < state.length:
        slack = vmax(-load(shortfall + at), splat(0)) + splat(padding) * barrier(state, at)
        excess = vmax(load(shortfall + at), splat(0)) + splat(padding) * barrier(state, at)
        inverse = splat(1) / (slack + excess)
        put(state, SHARE, at, excess * inverse)
        put(state, REST, at, slack * inverse)
        put(state, SLACK, at, slack)
        put(state, EXCESS, at, excess)
        at += LANES


cdef void advance(State state, double primal, double dual) noexcept nogil:
    cdef Point point
    cdef vec step
    cdef Py_ssize_t at = 0
    while at < state.length:
        point = point_at(state, at)
        step = splat(dual) * get(state, SHARE_STEP, at)
        put(state, SHARE, at, point.share + step)
        put(state, REST, at, point.rest - step)
        put(state, SLACK, at, point.slack + splat(primal) * get(state, SLACK_STEP, at))
        put(state, EXCESS, at, point.excess + splat(primal) * get(state, EXCESS_STEP, at))
        at += LANES


cdef void weigh(
    State state, Strip columns, const double* threshold, double* out, Standing* standing
) noexcept nogil:
    cdef double* pull = out + columns.count * columns.stride
    cdef vec gap = splat(0), loss = splat(0), shares = splat(0), thresholds = splat(0)
    cdef vec price, weight, multiplier
    cdef Point point
    cdef Py_ssize_t j, at = 0
    while at < state.length:
        point = point_at(state, at)
        price = load(state.cost + at)
        multiplier = price * point.share
        weight = multiplier * point.rest * compliance(point)
        for j in range(columns.count):
            store(
                out + j * columns.stride + at,
                weight * load(columns.values + j * columns.stride + at),
            )
        store(pull + at, weight * (point.excess - point.slack))
        store(pull + columns.stride + at, multiplier)
        gap += multiplier * point.slack + price * point.rest * point.excess
        loss += price * vmax(point.excess - point.slack, splat(0))
        shares += multiplier
        thresholds += multiplier * vabs(load(threshold + at))
        at += LANES
    standing.gap += lane_sum(gap)
    standing.loss += lane_sum(loss)
    standing.share += lane_sum(shares)
    standing.threshold += lane_sum(thresholds)


cdef void predict(State state, const double* change, double* out, Reach* reach) noexcept nogil:
    cdef vec linear = splat(0), quadratic = splat(0), undecided = splat(0)
    cdef vec primal = splat(0), dual = splat(0)
    cdef vec half = splat(0.5), one = splat(1)
    cdef vec price, give, pull, step, growth, decay, slack_term, excess_term
    cdef Point point
    cdef Py_ssize_t at = 0
    while at < state.length:
        point = point_at(state, at)
        price = load(state.cost + at)
        give = compliance(point)
        pull = give * (point.excess - point.slack - load(change + at))
        growth, decay = pull * point.rest, pull * point.share  # Δshare over share, and over rest
        step = growth * point.share
        slack_term = -step * point.slack * (splat(1) + growth)
        excess_term = -step * point.excess * (splat(1) - decay)
        put(state, SHARE_STEP, at, step)
        put(state, SLACK_STEP, at, slack_term)
        put(state, EXCESS_STEP, at, excess_term)
        store(out + at, vmin(price, splat(state.cap)) * give * (point.rest - point.share))
        store(
            out + state.stride + at,
            -price * give * (slack_term * point.rest + excess_term * point.share),
        )
        primal = vmax(primal, vmax(growth, -decay))
        dual = vmax(dual, vmax(-growth, decay))
        linear += price * step * (point.slack - point.excess)
        quadratic += price * (slack_term - excess_term)
        undecided += keep_greater(price, splat(0), keep_greater(half, vmax(-growth, decay), one))
        at += LANES
    reach.primal = max(reach.primal, 1 + lane_max(primal))
    reach.dual = max(reach.dual, lane_max(dual))
    reach.linear += lane_sum(linear)
    reach.quadratic += lane_sum(quadratic)
    reach.undecided += lane_sum(undecided)


cdef void correct(
    State state, const double* change, double mu, double bend, Reach* reach
) noexcept nogil:
    cdef vec primal = splat(0), dual = splat(0)
    cdef vec aim, inverse, low, high, step, growth, decay, slack_step, excess_step
    cdef Point point
    cdef Py_ssize_t at = 0
    while at < state.length:
        point = point_at(state, at)
        inverse = splat(1) / (point.share * point.rest)
        aim = splat(mu) * barrier(state, at)
        # The slacks at which each product would meet its aim.
        low = (aim - splat(bend) * get(state, SLACK_STEP, at)) * point.rest * inverse
        high = (aim + splat(bend) * get(state, EXCESS_STEP, at)) * point.share * inverse
        step = compliance(point) * (point.excess - point.slack - load(change + at) + (low - high))
        growth, decay = step * point.rest, step * point.share
        slack_step = low - point.slack * (splat(1) + growth)
        excess_step = high - point.excess * (splat(1) - decay)
        put(state, SHARE_STEP, at, growth * point.share)
        put(state, SLACK_STEP, at, slack_step)
        put(state, EXCESS_STEP, at, excess_step)
        primal = vmax(primal, -vmin(slack_step / point.slack, excess_step / point.excess))
        dual = vmax(dual, vmax(-growth, decay))
        at += LANES
    reach.primal = max(reach.primal, lane_max(primal))
    reach.dual = max(reach.dual, lane_max(dual))


cdef inline void find_norms(
    Strip columns, const double* metric, double* out, Py_ssize_t length
) noexcept nogil:
    cdef vec norms[GRAIN]
    cdef vec item
    cdef Py_ssize_t j, k, at = 0
    while at < length:
        for k in range(GRAIN // LANES):
            norms[k] = splat(1e-300)
        for j in range(columns.count):
            for k in range(GRAIN // LANES):
                item = load(columns.values + j * columns.stride + at + k * LANES)
                norms[k] += splat(metric[j]) * item * item
        for k in range(GRAIN // LANES):
            store(out + at + k * LANES, norms[k])
        at += GRAIN


cdef double survey(
    Strip columns,
    const double* metric,
    const double* shortfall,
    const double* cost,
    float* distances,
    double* charged,
    Py_ssize_t length,
) noexcept nogil:
    cdef vec item, distance, price, total = splat(0)
    cdef Py_ssize_t j, at = 0
    find_norms(columns, metric, charged, length)
    while at < length:
        item, price = load(shortfall + at), load(cost + at)
        # Kept well inside float32's range. A row without cost is as far away as can be.
        distance = vmin(item * item / load(charged + at), splat(1e30)) + splat(1e-30)
        distance = pick_greater(price, splat(0), distance, splat(1e30))
        distance = pick_greater(item, splat(0), distance, -distance)
        for j in range(LANES):
            distances[at + j] = <float> lane(distance, j)
        price = keep_greater(item, splat(0), price)
        store(charged + at, price)
        total += price
        at += LANES
    return lane_sum(total)


cdef Interior table = Interior(start, advance, weigh, predict, correct, survey)
register_table(INTERIOR, &table)
