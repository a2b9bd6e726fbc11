"""Decimal text to the nearest float64, and back.

A number is digits × 10^exponent. Where both factors are exact in float64, one operation rounds
correctly. Otherwise a 64-bit product decides the rounding, unless it falls too near a halfway
point; that case and the other rare ones go to Python's own conversion.
"""

from libc.math cimport NAN, fabs, floor, frexp, isfinite, ldexp, signbit
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    MAX_DIGITS = 19  # as many as 64 bits hold
    MAX_EXACT_POWER = 22
    MAX_POWER = 280  # keeps the product clear of overflow and of subnormal numbers


cdef struct Power:  # lies in [bits, bits + 1) × 2^shift, with the top one of the 64 bits set
    uint64_t bits
    int shift


cdef double exact_powers[MAX_EXACT_POWER + 1]
cdef uint64_t powers_of_five[MAX_EXACT_POWER + 1]
cdef Power powers[2 * MAX_POWER + 1]


cdef tabulate_powers():
    cdef object power = 1
    cdef int exponent
    for exponent in range(MAX_POWER + 1):
        length = power.bit_length()
        if exponent <= MAX_EXACT_POWER:
            exact_powers[exponent], powers_of_five[exponent] = power, power >> exponent
        if exponent > 0:
            powers[MAX_POWER - exponent] = Power((1 << (length + 63)) // power, -length - 63)
        powers[MAX_POWER + exponent] = Power((power << 64) >> length, length - 64)
        power *= 10


tabulate_powers()


cdef inline uint64_t high_product(uint64_t a, uint64_t b) noexcept nogil:
    cdef uint64_t low = 0xFFFFFFFFU
    cdef uint64_t first = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32)
    cdef uint64_t second = (a & low) * (b >> 32) + (first & low)
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)


cdef double wide_product(uint64_t digits, Power power) noexcept nogil:
    """digits × power, or NaN if 64 bits cannot tell which way to round."""
    cdef int length
    frexp(<double> digits, &length)
    if length > 64 or digits >> (length - 1) == 0:  # the conversion rounded up to a power of two
        length -= 1
    # The true product lies in [high, high + 2).
    cdef uint64_t high = high_product(digits << (64 - length), power.bits)
    cdef int spare = 10 + <int> (high >> 63)
    cdef uint64_t half = (<uint64_t> 1) << (spare - 1)
    cdef uint64_t rest = high & (2 * half - 1)
    if rest == half or rest == half - 1:
        return NAN
    return ldexp(<double> ((high >> spare) + (rest > half)), spare + length + power.shift)


cdef inline const char* read_digits(const char* at, uint64_t* digits) noexcept nogil:
    while is_digit(at[0]):
        digits[0] = digits[0] * 10 + <uint64_t> (at[0] - c"0")
        at += 1
    return at


cdef inline const char* add_exponent(const char* at, int64_t* exponent) noexcept nogil:
    cdef int64_t size = 0
    cdef bint negative = at[0] == c"-"
    at += negative or at[0] == c"+"
    if not is_digit(at[0]):
        return NULL
    while is_digit(at[0]):
        size = min(size * 10 + (at[0] - c"0"), 1000000000000000LL)
        at += 1
    exponent[0] += -size if negative else size
    return at


cdef Py_ssize_t leading_zeros(const char* at, char mark) noexcept nogil:
    cdef Py_ssize_t count = 0
    while at[0] == c"0" or at[0] == mark:
        count += at[0] == c"0"
        at += 1
    return count


cdef double ask_python(const char* start, Py_ssize_t length, char mark) noexcept with gil:
    try:
        return float(start[:length].replace(bytes([mark]), b"."))
    except (ValueError, MemoryError):  # a billion digits
        return NAN


cdef const char* read_decimal(const char* text, char mark, double* value) noexcept nogil:
    cdef bint negative = text[0] == c"-"
    cdef const char* start = text + (negative | (text[0] == c"+"))
    cdef uint64_t digits = 0
    cdef int64_t exponent = 0
    cdef const char* at = read_digits(start, &digits)
    cdef const char* fraction = at + 1
    cdef Py_ssize_t count = at - start
    cdef double size = NAN
    if at[0] == mark:
        at = read_digits(fraction, &digits)
        exponent = fraction - at
        count -= exponent
    if count and (at[0] == c"e" or at[0] == c"E"):
        at = add_exponent(at + 1, &exponent)
    if count == 0 or at == NULL:
        return NULL

    if count <= MAX_DIGITS or count - leading_zeros(start, mark) <= MAX_DIGITS:
        if digits >> 53 == 0 and -MAX_EXACT_POWER <= exponent <= 0:
            size = <double> <int64_t> digits / exact_powers[-exponent]
        elif digits >> 53 == 0 and 0 < exponent <= MAX_EXACT_POWER:
            size = <double> <int64_t> digits * exact_powers[exponent]
        elif digits and -MAX_POWER <= exponent <= MAX_POWER:
            size = wide_product(digits, powers[MAX_POWER + exponent])
    if size != size:
        size = ask_python(start, at - start, mark)
    value[0] = size * (1 - 2 * <int> negative)
    return at if isfinite(size) else NULL


cdef uint64_t shortest_digits(double size, int* places) noexcept nogil:
    """The fewest digits, from 14 or 15 up, for which digits / 10^places reads back as `size`.

    From 1e-4 to 1e13, size × 10^places is exactly a 128-bit integer over 2^shift.
    """
    cdef int exponent, shift
    cdef uint64_t mantissa = <uint64_t> <int64_t> (frexp(size, &exponent) * 2.0**53)
    cdef uint64_t five, low, digits, rest, unit
    places[0] = 14 - <int> floor(exponent * 0.30103)
    while True:
        five, shift = powers_of_five[places[0]], 53 - exponent - places[0]
        low, unit = mantissa * five, (<uint64_t> 1) << shift
        digits = high_product(mantissa, five) << (64 - shift) | low >> shift
        rest = low & (unit - 1)
        if 2 * min(rest, unit - rest) < five:  # within half a unit of the mantissa
            return digits + (2 * rest + (digits & 1) > unit)
        places[0] += 1


cdef char* write_fixed(uint64_t digits, int places, char mark, char* out) noexcept nogil:
    cdef char[LONGEST_DECIMAL] text
    cdef int first = LONGEST_DECIMAL, step = 8
    while step:  # drop the zeros at the end
        if places > step and digits % (powers_of_five[step] << step) == 0:
            digits, places = digits // (powers_of_five[step] << step), places - step
        step //= 2
    while digits or places >= 0:
        if places == 0:
            first -= 1
            text[first] = mark
        first -= 1
        text[first], digits, places = c"0" + digits % 10, digits // 10, places - 1
    memcpy(out, text + first, LONGEST_DECIMAL - first)
    return out + LONGEST_DECIMAL - first


cdef char* write_decimal(double value, char mark, char* out) except NULL:
    cdef int places = 1
    cdef bytes text
    if value != 0 and not 1e-4 <= fabs(value) < 1e13:
        text = repr(value).replace(".", chr(mark)).encode()
        memcpy(out, <const char*> text, len(text))
        return out + len(text)
    cdef uint64_t digits = shortest_digits(fabs(value), &places) if value != 0 else 0
    out[0] = c"-"
    return write_fixed(digits, places, mark, out + (signbit(value) != 0))
