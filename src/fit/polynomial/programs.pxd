# Solves the problems of rows.pxd with the interior-point solver. The learned margin adds
# ½ 1e-6 v² + ½ 1e-9 ‖g‖² to its objective, leaving out g's constant term. The other two are linear
# programs, and get a ridge too slight to do more than choose a moderate curve among the optimal.

from libc.stdint cimport int64_t

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .model cimport Basis, Polynomial
from .nodes cimport Mapping
from .rows cimport Form
from .sample cimport Sample


cdef struct Programs:
    const Sample* sample
    Polynomial* polynomial  # holds the basis's nodes, and coefficients of zero
    Basis basis
    double* orthonormal
    Mapping u
    int likely_side
    double* curvature
    double* slope
    double* unknowns
    int64_t iterations
    Control* control


cdef struct Curve:
    int side  # +1 if class 1 is the upper one, and otherwise −1; only learn_margin changes it
    Polynomial polynomial  # in the units of y; the rest is in those of u
    double margin  # from GAP, one that the curve is sure to have: not positive if classes overlap
    double loss  # Σ weight · h(margin + z (g − u))
    double objective  # without the ridge
    double ridge
    double size  # the curve's standard deviation over the rows


# Also chooses the polynomial's nodes, by spread_nodes with that emphasis.
cdef Status set_up_programs(
    const Sample* sample, const double* emphasis, Polynomial* polynomial, Programs* programs,
    Arena* arena, Control* control,
) noexcept nogil

cdef Curve new_curve(const Programs* programs, Arena* arena) noexcept nogil

# The margin is infinite, and the curve meaningless, if y is of no use.
cdef Status learn_margin(Programs* programs, Curve* curve) noexcept nogil

# The learned problem, with its margin held at this one.
cdef Status hold_margin(Programs* programs, double margin, Curve* curve) noexcept nogil

# After either, a bound on the gap that a curve of about this size can have.
cdef double gap_bound(const Curve* curve) noexcept nogil

# FIXED at this margin, or GAP with this as the widest.
cdef Status solve_linear(Programs* programs, Form form, double margin, Curve* curve) noexcept nogil
