# Where cells and lines end in delimited text. A delimiter of " " stands for spaces and tabs.

cdef inline bint ends_line(char character) noexcept nogil:
    return character == c"\n" or character == c"\r" or character == 0


cdef inline bint ends_cell(char character, char delimiter) noexcept nogil:
    return character == delimiter or ends_line(character) or (
        character == c"\t" and delimiter == c" "
    )


cdef inline const char* skip_padding(const char* at, char delimiter) noexcept nogil:
    while at[0] == c" " or (at[0] == c"\t" and delimiter == c" "):
        at += 1
    return at
