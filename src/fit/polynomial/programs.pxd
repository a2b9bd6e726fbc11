# Solves the problems of rows.pxd with the interior-point solver. The learned margin adds
# ½ 1e-6 v² + ½ 1e-9 ‖g‖² to its objective, leaving out g's constant term. The other two are linear
# programs, and get a ridge too slight to do more than choose a moderate curve among the optimal.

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
    Polynomial* polynomial  # its coefficients are spoilt by a solve
    Basis basis
    double* orthonormal
    Mapping u
    double spread  # the standard deviation of u: 1, unless y has wild values
    int likely_side
    double* curvature
    double* slope
    double* unknowns
    int64_t iterations
    Control* control


# In units of u.
cdef struct Curve:
    int side  # the caller's choice: +1 if class 1 is the upper one, and otherwise −1
    double* coef  # of the polynomial's terms
    double margin
    double loss  # Σ weight · h(margin + z (g − u))
    double objective
    double size  # ‖g‖²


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
cdef double gap_bound(const Curve* curve) noexcept nogil

# Sets the polynomial to the curve, in the units of y.
cdef void write_curve(const Programs* programs, const Curve* curve) noexcept nogil
