# Solves one of the two linear programs, however wild its optimal curve.
#
# On a skewed x, that curve may pass the outlying rows at a vast distance. The ridge then holds it
# back, and its terms cancel at the rows that it runs through. So the program is solved again, with
# nodes and a basis that suit the rows near the last curve, until two answers agree.

from ...runtime.status cimport Status
from .programs cimport Curve, Programs
from .rows cimport Form


cdef Status solve_and_refine(
    Programs* programs, Form form, double margin, Curve* curve
) noexcept nogil
