# lanes.h for Cython, which takes `vec` for a number: `f = f * x + c` compiles to full-width FMAs.
# Make a vec from a scalar with splat(); a bare `v = 0` is not valid C.

cdef extern from "lanes.h" nogil:
    ctypedef double real
    ctypedef double vec
    enum:
        LANES
        REGISTERS
        REAL_BYTES

    vec load(const real* source)
    vec load_some(const real* source, Py_ssize_t count)  # zeros in the other lanes
    void store(real* target, vec v)
    void store_some(real* target, vec v, Py_ssize_t count)
    vec splat(real x)
    real lane(vec v, int index)
    void prefetch(const void* address)

    vec vmax(vec a, vec b)
    vec vmin(vec a, vec b)
    vec vabs(vec v)
    vec keep_greater(vec a, vec b, vec x)  # x where a > b, else 0
    vec pick_greater(vec a, vec b, vec x, vec y)  # x where a > b, else y
    unsigned bits_greater(vec a, vec b)  # bit i says whether a > b in lane i
    int lowest_bit(unsigned bits)
    vec power_of_two(vec biased)  # moves the lowest bits of the mantissa into the exponent

    real lane_sum(vec v)
    real lane_max(vec v)
    real lane_min(vec v)
