"""The entry point of ``polysep`` and ``python -m polysep``."""

import gc
import os
import sys


def run() -> None:
    # In a short run, most of the collector's time goes on live modules: at import, and at exit.
    gc.set_threshold(200_000)
    # NumPy's BLAS has little to do here, but its idle threads would spin on the cores of a fit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from polysep._cli import main

    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
