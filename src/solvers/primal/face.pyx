from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from ...runtime.arena cimport take, take_doubles
from ..hinge_sum cimport PANEL
from ..interior.sweep cimport MAXIMA
from ..linalg cimport add_scaled, cholesky, dot, solve_cholesky, solve_lower, solve_upper
from .basis cimport add_expansion, add_projection, new_basis, offer_row, remove_row

cdef double ROUNDING = 1e-11  # an item of a direction this far below its largest is zero


cdef struct Block:
    Py_ssize_t place  # of the member that first reaches a bound, or -1
    double length


cdef Face new_face(const Sweeper* sweeper, int groups, Optimum* point, Arena* arena) noexcept nogil:
    cdef const HingeSum* problem = sweeper.problem
    cdef Py_ssize_t i, columns = problem.columns, capacity = min(columns, problem.rows)
    cdef double* values = take_doubles(arena, (capacity + 1) * columns)
    cdef Face face
    face.problem, face.control, face.groups = problem, sweeper.control, groups
    face.w, face.multipliers = point.w, point.multipliers
    face.balance = take_doubles(arena, MAXIMA + columns)
    face.basis = new_basis(capacity, columns, arena)
    face.members = <Member*> take(arena, capacity + 1, sizeof(Member))
    face.group_size[0] = face.group_size[1] = 0
    face.panel = take_doubles(arena, (columns + 2) * PANEL)
    face.step = take_doubles(arena, columns)
    face.change = take_doubles(arena, capacity + 1)
    for i in range(0 if arena.failed else capacity + 1):
        face.members[i].values = values + i * columns
    return face


cdef void fetch_offer(Face* face, Py_ssize_t row) noexcept nogil:
    cdef Member* offer = face.members + face.basis.count
    cdef Py_ssize_t j, columns = face.problem.columns
    face.problem.fill(face.problem.context, &row, 1, face.panel)
    for j in range(columns):
        offer.values[j] = face.panel[j * PANEL]
    offer.row, offer.group = row, offer.values[columns - face.groups] == 0
    offer.threshold, offer.cost = face.panel[columns * PANEL], face.panel[(columns + 1) * PANEL]


cdef void dismiss(Face* face, Py_ssize_t place) noexcept nogil:
    """The row on offer moves up with the later members."""
    cdef Member leaving = face.members[place]
    cdef Py_ssize_t i
    for i in range(place, face.basis.count):
        face.members[i] = face.members[i + 1]
    face.members[face.basis.count] = leaving
    face.group_size[leaving.group] -= 1
    remove_row(&face.basis, place)


cdef inline double shortfall_of(const Face* face, const Member* member) noexcept nogil:
    return member.threshold - dot(member.values, face.w, face.problem.columns)


cdef inline double room(const Face* face, const Member* member, double change) noexcept nogil:
    cdef double multiplier = face.multipliers[member.row]
    return member.cost - multiplier if change > 0 else multiplier


cdef Block find_block(
    const Face* face, Py_ssize_t count, double longest, Py_ssize_t smallest_group
) noexcept nogil:
    cdef Block block = Block(-1, longest)
    cdef const Member* member
    cdef double space
    cdef Py_ssize_t i
    for i in range(count):
        member = face.members + i
        space = room(face, member, face.change[i])
        if space < block.length * fabs(face.change[i]):
            if face.group_size[member.group] >= smallest_group:
                block = Block(i, space / fabs(face.change[i]))
    return block


cdef void move_multipliers(Face* face, Py_ssize_t count, Block block) noexcept nogil:
    """Leaves in face.change what each one really moved."""
    cdef const Member* member
    cdef double old, new
    cdef Py_ssize_t i
    for i in range(count):
        member = face.members + i
        old = face.multipliers[member.row]
        new = min(max(old + block.length * face.change[i], 0.0), member.cost)
        if i == block.place:
            new = member.cost if face.change[i] > 0 else 0
        face.multipliers[member.row], face.change[i] = new, new - old


cdef void aim_shift(Face* face, double negligible) noexcept nogil:
    """The direction that trades the offer against the members, the way that gains."""
    cdef Py_ssize_t i, count = face.basis.count
    cdef const Member* offer = face.members + count
    cdef double gain = offer.threshold, largest = 1, sign
    memcpy(face.change, face.basis.coordinates, count * sizeof(double))
    solve_upper(face.basis.L, count, face.basis.capacity, face.change)
    for i in range(count):
        gain -= face.change[i] * face.members[i].threshold
        largest = max(largest, fabs(face.change[i]))
    if fabs(gain) <= negligible:
        # Small multipliers cancel less, and a near bound spares the members an exchange.
        gain = room(face, offer, -1) - 9 * room(face, offer, 1)
    sign = 1 if gain > 0 else -1
    for i in range(count):
        face.change[i] *= -sign * (fabs(face.change[i]) > ROUNDING * largest)
    face.change[count] = sign


cdef bint admit(Face* face, Py_ssize_t row, double negligible) noexcept nogil:
    cdef Py_ssize_t i, count = face.basis.count
    cdef Block block
    fetch_offer(face, row)
    while not offer_row(&face.basis, face.members[count].values):
        aim_shift(face, negligible)
        block = find_block(face, count + 1, INFINITY, 0)
        if block.place < 0:
            memset(face.multipliers, 0, face.problem.rows * sizeof(double))
            for i in range(count + 1):
                face.multipliers[face.members[i].row] = face.change[i]
            return False
        move_multipliers(face, count + 1, block)
        if block.place == count:
            return True
        dismiss(face, block.place)
        count -= 1
    face.group_size[face.members[count].group] += 1
    return True


cdef void solve_biases(Face* face, double* u) noexcept nogil:
    """Adds the biases' steps to face.step, chosen so that each group's sum is right."""
    cdef Py_ssize_t i, g, columns = face.problem.columns, first = columns - face.groups
    cdef const double* Q = face.basis.Q + first
    cdef double system[2][2]
    cdef double bias[2]
    memset(system, 0, sizeof(system))
    for g in range(face.groups):
        bias[g] = face.step[first + g]
        for i in range(face.basis.count):
            bias[g] += Q[i * columns + g] * u[i]
            system[g][0] += Q[i * columns + g] * Q[i * columns]
            system[g][1] += Q[i * columns + g] * Q[i * columns + face.groups - 1]
    cholesky(&system[0][0], face.groups, 2, 0, face.control)
    solve_cholesky(&system[0][0], face.groups, 2, bias)
    for g in range(face.groups):
        face.step[first + g] += bias[g]
        for i in range(face.basis.count):
            u[i] -= Q[i * columns + g] * bias[g]


cdef void aim_at_optimum(Face* face) noexcept nogil:
    """Solves D Δw − AᵀΔα = balance − Dw and A Δw = r − Aw, through u = LᵀΔα."""
    cdef Basis* basis = &face.basis
    cdef Py_ssize_t i, columns = face.problem.columns
    cdef double* u = face.change
    memcpy(face.step, face.balance, columns * sizeof(double))
    add_scaled(face.step, -1, face.w, columns - face.groups)
    for i in range(basis.count):
        u[i] = shortfall_of(face, face.members + i)
    solve_lower(basis.L, basis.count, basis.capacity, u)
    add_projection(basis, u, -1, face.step)
    solve_biases(face, u)
    add_expansion(basis, face.step, 1, u)
    solve_upper(basis.L, basis.count, basis.capacity, u)


cdef bint step_to_optimum(Face* face) noexcept nogil:
    cdef Py_ssize_t i, count = face.basis.count, columns = face.problem.columns
    aim_at_optimum(face)
    # The sum pins a group's only member, so whatever moves it is rounding.
    cdef Block block = find_block(face, count, 1, 2)
    move_multipliers(face, count, block)
    add_scaled(face.w, block.length, face.step, columns)
    for i in range(count):
        add_scaled(face.balance, face.change[i], face.members[i].values, columns)
    if block.place >= 0:
        dismiss(face, block.place)
    return block.place < 0


cdef void snap_members(Face* face, double total, double negligible) noexcept nogil:
    cdef Py_ssize_t i, columns = face.problem.columns
    cdef const Member* member
    cdef double bound, distance, effect, scale
    cdef bint harmless
    for i in range(face.basis.count):
        member = face.members + i
        bound = member.cost if room(face, member, 1) < room(face, member, -1) else 0
        distance = bound - face.multipliers[member.row]
        effect = fabs(distance) * dot(member.values, member.values, columns)
        # Where every multiplier tends to zero, their total is no guide to rounding.
        scale = max(total, member.cost) if effect <= 1e-6 * negligible else total
        harmless = effect <= negligible or face.group_size[member.group] == 1
        if harmless and fabs(distance) <= 64 * DBL_EPSILON * scale:
            face.multipliers[member.row] = bound
            add_scaled(face.balance, distance, member.values, columns)
