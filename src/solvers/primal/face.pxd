# The steps of an active-set method on a hinge sum whose last one or two columns are biases: they
# have no curvature, and each row has ±1 in one of them. Every other column has curvature 1.
#
# The members of a face are independent rows that are held on their hinge, with free multipliers.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ..hinge_sum cimport HingeSum, Optimum
from ..interior.sweep cimport Sweeper
from .basis cimport Basis


cdef struct Member:
    Py_ssize_t row
    int group  # which bias it has
    double threshold
    double cost
    double* values


cdef struct Face:
    const HingeSum* problem
    Control* control
    int groups
    double* w
    double* multipliers
    double* balance  # Σ multiplier·a − q; the steps keep it, once the caller has set it
    Basis basis
    Member* members  # and after them, the row on offer
    Py_ssize_t group_size[2]
    double* panel
    double* step  # Δw
    double* change  # of the members' multipliers


cdef Face new_face(const Sweeper* sweeper, int groups, Optimum* point, Arena* arena) noexcept nogil

# Makes a row a member. While it depends on the members, multipliers first shift among them, at no
# change in w, until one reaches a bound; that may be its own, and then it stays out. Gains below
# `negligible` do not steer the shift. Returns false if nothing ever stops it: then the problem is
# infeasible, and the multipliers are set to the ray that proves so.
cdef bint admit(Face* face, Py_ssize_t row, double negligible) noexcept nogil

# Moves toward the face's optimum. Returns true on arrival, or false after a member that reached
# a bound has left.
cdef bint step_to_optimum(Face* face) noexcept nogil

# Puts on its bound each member that only rounding keeps off it.
cdef void snap_members(Face* face, double total, double negligible) noexcept nogil
