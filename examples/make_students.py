"""Writes students.csv: invented midterm scores, attendance in percent, and pass (+1) or fail (-1).

The weaker the midterm, the more attendance it takes to pass, and luck blurs the line.
"""

from pathlib import Path

import numpy as np

STUDENTS = 104

rng = np.random.default_rng(7)
midterm = rng.integers(20, 101, STUDENTS)
attendance = rng.uniform(15, 100, STUDENTS).round(1)
needed = 32 + 62 * ((95 - midterm) / 75) ** 2
passed = np.where(attendance + rng.normal(0, 8, STUDENTS) > needed, 1, -1)
np.savetxt(
    Path(__file__).with_name("students.csv"),
    np.column_stack([midterm, attendance, passed]),
    fmt="%d,%.1f,%d",
)
