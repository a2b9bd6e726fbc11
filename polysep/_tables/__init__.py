"""Reads tables as people save them.

`records` splits a file into rows of cells, `sheet` finds the header and the data among them,
`columns` picks the features and the label, and `table` turns their `cells` into arrays.
"""

from polysep._tables.table import Table, read_table

__all__ = ["Table", "read_table"]
