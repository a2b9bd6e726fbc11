# Reads the decimal number that starts at `text`, correctly rounded, whatever the locale. Returns
# the first character after it, or NULL if no finite number is there. The text must end in a NUL.
cdef const char* read_decimal(const char* text, double* value) noexcept


cdef inline bint is_digit(char character) noexcept nogil:
    return <unsigned char> (character - c"0") < 10
