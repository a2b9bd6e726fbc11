"""Fails unless a folder holds wheels, each under 3 MB."""

import sys
from pathlib import Path

sizes = {wheel.name: wheel.stat().st_size / 1e6 for wheel in Path(sys.argv[1]).glob("*.whl")}
for name, size in sizes.items():
    print(f"{size:.2f} MB  {name}")
if max(sizes.values()) >= 3:
    sys.exit("a wheel must be under 3 MB")
