# The boundary's three problems, each a hinge sum for the interior-point solver. Here u is the
# standardised y, g is the curve in an orthonormal basis, z is +1 for the upper class and −1 for the
# lower, and h(t) = max(0, t). The ridges leave out g's constant term.
#
#     fixed margin m    Σ weight · h(m + z (g − u))
#     learned margin    Σ weight · h(1 + z (g − v u)) + ½ 1e-6 v² + ½ 1e-9 ‖g‖²,  v ≥ 1 / WIDEST
#     widest gap γ      Σ h(γ + z (g − u)) − γ,  γ ≤ WIDEST
#
# The learned curve is g / v, with margin 1 / v. In the last problem the hinges are an exact
# penalty, because each class's multipliers add up to ½.

from libc.stdint cimport int64_t

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .model cimport Basis, Polynomial
from .nodes cimport Mapping
from .sample cimport Sample


cdef enum:
    WIDEST = 4  # without a limit, the margin is infinite wherever x alone decides


cdef struct Programs:
    const Sample* sample
    Basis basis
    double* orthonormal  # row j holds the j-th orthonormal function's coefficients
    Mapping u
    int likely_side  # +1 if class 1 seems to be the upper one, and otherwise −1
    double* curvature
    double* slope
    double* trial
    int64_t iterations
    Control* control


# In units of u.
cdef struct Curve:
    int side  # the caller's choice
    double* g  # from new_curve()
    double margin
    double loss  # Σ weight · h(margin + z (g − u))
    double objective


# Also chooses the polynomial's nodes.
cdef Status set_up_programs(
    const Sample* sample, Polynomial* polynomial, Programs* programs, Arena* arena, Control* control
) noexcept nogil

cdef Curve new_curve(const Programs* programs, Arena* arena) noexcept nogil

cdef Status fix_margin(Programs* programs, double margin, Curve* curve) noexcept nogil
cdef Status learn_margin(Programs* programs, Curve* curve) noexcept nogil

# The curve's margin becomes a gap that it is sure to have: not positive if the classes overlap.
cdef Status widen_gap(Programs* programs, double widest, Curve* curve) noexcept nogil

# A bound on the gap that a curve of about this size can have, given that this one was learned.
cdef double gap_bound(const Programs* programs, const Curve* curve) noexcept nogil

cdef void write_curve(
    const Programs* programs, const Curve* curve, Polynomial* polynomial
) noexcept nogil
