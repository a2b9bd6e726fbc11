# Reads the decimal number that starts at `text`, correctly rounded, whatever the locale. Returns
# the first character after it, or NULL if no finite number is there. `mark` is the decimal point,
# and the text must go on to a character that no number holds. Rare numbers take the GIL briefly.
cdef const char* read_decimal(const char* text, char mark, double* value) noexcept nogil

cdef enum:
    LONGEST_DECIMAL = 24

# Writes what Python's repr gives, with that decimal mark, and returns the place after it.
cdef char* write_decimal(double value, char mark, char* out) except NULL


cdef inline bint is_digit(char character) noexcept nogil:
    return <unsigned char> (character - c"0") < 10
