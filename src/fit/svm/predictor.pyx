from libc.float cimport FLT_EPSILON
from libc.math cimport fabs
from libc.string cimport memset

from ...kernels.function cimport PRECOMPUTED, RBF
from ...kernels.tiles cimport MIX, STORE, SUM, new_sink, round_up, set_item, tile_kernels
from ...runtime.arena cimport take_indices, take_zeroed
from ...runtime.matrix cimport dense_matrix, item_bytes
from ...runtime.status cimport NO_MEMORY, OK
from ...solvers.gram cimport pack_subset
from ...solvers.points cimport Subset, new_points, rounding_of_value
from .compress cimport compressed
from .svm_types cimport coef_rows, pair_count, pair_number
from .terms cimport list_pair_terms


cdef enum:
    MANY_CLASSES = 10
    MANY_PAIRS = 6
    FULL_CLASS = 24  # support vectors; with fewer, float32's longer strips are mostly padding


cdef inline Py_ssize_t segment_count(const Expansion* expansion) noexcept nogil:
    return expansion.groups if expansion.groups > 2 else 1


cdef inline Py_ssize_t segment_size(const Expansion* expansion, Py_ssize_t segment) noexcept nogil:
    return expansion.group_sizes[segment] if expansion.groups > 2 else expansion.size


cdef Sink lay_out(const Expansion* expansion, bint single, Arena* arena) noexcept nogil:
    """Each class starts on a new strip, so that a strip's weights all go to one class's pairs."""
    cdef Py_ssize_t segments = segment_count(expansion), lanes = 0, segment
    cdef Py_ssize_t* ends = take_indices(arena, segments)
    for segment in range(0 if arena.failed else segments):
        lanes += round_up(segment_size(expansion, segment), tile_kernels(single).strip)
        ends[segment] = lanes
    cdef Sink sink = new_sink(MIX if segments > 1 else SUM, NULL, 1, lanes)
    sink.outputs = round_up(segments - 1, tile_kernels(single).lanes) if segments > 1 else 1
    sink.segment_ends, sink.stride = ends, segments * sink.outputs
    return sink


cdef bint pack_vectors(const Expansion* expansion, Predictor* model, Packed* out) noexcept nogil:
    cdef Arena* arena = &model.arena
    out.sink = lay_out(expansion, out.single, arena)
    cdef Py_ssize_t lanes = out.sink.stop_lane, vector = 0, lane = 0, segment, stop, line
    cdef Py_ssize_t width = min(out.sink.outputs, tile_kernels(out.single).lanes)
    cdef void* weights = take_zeroed(arena, lanes * out.sink.outputs, item_bytes(out.single))
    cdef Py_ssize_t* index = take_indices(arena, lanes)
    if arena.failed:
        return False
    for segment in range(segment_count(expansion)):
        stop = vector + segment_size(expansion, segment)
        while lane < out.sink.segment_ends[segment]:
            index[lane] = min(vector, stop - 1)
            if model.points.kernel.kind == PRECOMPUTED:
                index[lane] = expansion.support[index[lane]]
                model.columns = max(model.columns, index[lane] + 1)
            for line in range(coef_rows(model.groups) if vector < stop else 0):
                set_item(
                    weights,
                    (line // width * lanes + lane) * width + line % width,
                    expansion.dual_coef[line * expansion.size + vector],
                    out.single,
                )
            lane, vector = lane + 1, min(vector + 1, stop)
    out.sink.weights = weights
    if model.groups >= MANY_CLASSES:
        out.terms = list_pair_terms(expansion, out.sink.segment_ends, arena)
    return pack_subset(Subset(&model.points, index, lanes), out.single, &out.panels, arena, NULL)


cdef bint bound_rounding(const Expansion* expansion, Predictor* model) noexcept nogil:
    """Sets `doubt`, unless it is so wide that too many rows would be done twice."""
    cdef Py_ssize_t groups = model.groups, pairs = pair_count(groups), vector = 0
    cdef Py_ssize_t own, k, line, other, first_lane = 0
    cdef const float* norms = <const float*> model.quick.panels.norms
    cdef double* doubt = <double*> take_zeroed(&model.arena, pairs, sizeof(double))
    cdef double each, widest = 0
    if model.arena.failed:
        return False
    for own in range(segment_count(expansion)):
        for k in range(segment_size(expansion, own)):
            each = rounding_of_value(&model.points, vector, norms[first_lane + k], True)
            if groups > 2:  # MIX adds up in float32: along a tile, and then tile by tile
                each += FLT_EPSILON * (130 + segment_size(expansion, own) / 32.0)
            for line in range(groups - 1):
                other = line + (line >= own)
                doubt[pair_number(min(own, other), max(own, other), groups)] += 1e-30 + each * fabs(
                    expansion.dual_coef[line * expansion.size + vector]
                )
            vector += 1
        first_lane = model.quick.sink.segment_ends[own]
    for k in range(pairs):
        widest = max(widest, doubt[k]) if doubt[k] == doubt[k] else 1
    model.doubt = doubt if widest < 0.9 else NULL
    return True


cdef bint pack_quick(const Expansion* expansion, Predictor* model) noexcept nogil:
    cdef const Kernel* kernel = &model.points.kernel
    if kernel.kind != RBF or model.groups == 1 or not 1e-20 < kernel.gamma < 1e20:
        return True
    if model.groups > 2 and expansion.size < FULL_CLASS * model.groups:
        return True
    model.quick.single = True
    return pack_vectors(expansion, model, &model.quick) and bound_rounding(expansion, model)


cdef bint pack_coef(const Kernel* kernel, Predictor* model) noexcept nogil:
    """The decision values are the linear kernel's, between the rows and each pair's w."""
    cdef Py_ssize_t pairs = pair_count(model.groups)
    model.vectors, model.coef = dense_matrix(model.coef, pairs, model.columns), NULL
    model.points = new_points(kernel, &model.vectors, &model.arena)
    model.points.stay_sparse = True  # so that sparse rows are read as they are
    model.exact.sink = new_sink(STORE, NULL, pairs, pairs)
    cdef Subset every = Subset(&model.points, NULL, pairs)
    return pack_subset(every, False, &model.exact.panels, &model.arena, NULL)


cdef Status open_predictor(
    const Kernel* kernel, const Matrix* vectors, const Expansion* expansion, Predictor* out
) noexcept nogil:
    memset(out, 0, sizeof(Predictor))
    out.groups, out.intercept, out.coef = expansion.groups, expansion.intercept, expansion.coef
    if kernel.kind != PRECOMPUTED:
        out.columns = vectors.columns
    if out.coef != NULL:
        return OK if pair_count(out.groups) < MANY_PAIRS or pack_coef(kernel, out) else NO_MEMORY
    if kernel.kind != PRECOMPUTED:
        out.vectors = compressed(vectors, &out.arena)
    out.points = new_points(kernel, &out.vectors, &out.arena)
    if pack_vectors(expansion, out, &out.exact) and pack_quick(expansion, out):
        return OK
    return NO_MEMORY
