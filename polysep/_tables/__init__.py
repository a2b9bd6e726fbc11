"""Reads tables as people save them.

`records` or `workbook` splits a file into rows of cells, `sheet` finds the header and the data
among them, `columns` picks the features and the label, and `convert` turns them into arrays.
"""

from polysep._tables.table import Table, read_table

__all__ = ["Table", "read_table"]
