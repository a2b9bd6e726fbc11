"""polysep leaves the state of its process alone, and lives within its memory."""

import os
import platform
import sys

import pytest

with_glibc = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or "POLYSEP_SANITIZE" in os.environ,
    reason="it measures or limits glibc's own allocator",
)


@pytest.mark.skipif(sys.platform == "win32", reason="it asks the C library by POSIX's names")
def test_signals_locale_environment_and_rounding_are_left_alone(fresh):
    printed = fresh("""
        import ctypes, locale, os, signal, subprocess, warnings
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, scipy.sparse, scipy.special  # which add their own warning filters

        def native_handler(number):
            action = (ctypes.c_void_p * 64)()
            ctypes.CDLL(None).sigaction(number, None, action)
            return action[0]

        def state():
            return {
                "handlers": [native_handler(number) for number in range(1, 32)],
                "mask": signal.pthread_sigmask(signal.SIG_BLOCK, []),
                "locale": locale.setlocale(locale.LC_ALL),
                "environment": subprocess.check_output("env"),
                "subnormals": np.float64(5e-324) * 2 > 0,
                "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()),
                "warnings": list(warnings.filters),
                "folder": os.getcwd(),
            }

        signal.signal(signal.SIGINT, lambda *_: print("mine"))
        X = np.random.default_rng(0).normal(size=(150, 3))
        before = state()
        import polysep
        models = [polysep.SVC(solver="osqp") for _ in range(8)]
        models += [polysep.SVC(probability=True), polysep.PolynomialBoundary()]
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda model: model.fit(X, X[:, 0] * X[:, 1] > 0), models))
        print([name for name, value in state().items() if value != before[name]])
        signal.raise_signal(signal.SIGINT)
    """)
    assert printed.split() == ["[]", "mine"]


@with_glibc
def test_memory_is_flat_over_ten_thousand_fits(fresh):
    growth = fresh("""
        import contextlib, ctypes, gc, sys
        import numpy as np, polysep as P

        class Usage(ctypes.Structure):
            _fields_ = [("items", ctypes.c_int * 10)]

        mallinfo = ctypes.CDLL(None).mallinfo
        mallinfo.restype = Usage
        X = np.random.default_rng(0).normal(size=(30, 2))
        y = np.arange(30) % 2

        def usage_after(rounds):
            for _ in range(rounds):
                for model in (
                    P.SVC(), P.SVC(kernel="linear", solver="interior"), P.NuSVR(), P.OneClassSVM(),
                    P.SVC(kernel="linear", solver="coordinate"), P.PolynomialRegression(),
                    P.PolynomialBoundary(),
                    P.PolynomialBoundary(solver="gd", max_iter=9, learning_rate=0.01),
                ):
                    model.fit(X, y).predict(X)
                P.SVC().fit(X, np.arange(30) % 3).predict(X)
                with contextlib.suppress(P.NotSeparableError):
                    P.SVC(C=np.inf, kernel="linear").fit(X, y)
            gc.collect()
            mapped, _, _, in_heap = mallinfo().items[4:8]
            return np.array([mapped + in_heap, sys.getallocatedblocks()])

        start = usage_after(100)
        print(*usage_after(1000) - start)
    """)
    allocated, objects = map(int, growth.split())
    assert allocated < 30_000  # one smallest block from each round would be 32,000
    assert objects < 900


@with_glibc
def test_a_failed_allocation_is_a_memory_error(fresh):
    """Each job runs under ever looser limits, so that one allocation after another fails."""
    report = fresh(
        """
        import resource
        import numpy as np, polysep as P
        from scipy import sparse

        rng = np.random.default_rng(0)
        X = rng.normal(size=(40_000, 4))
        y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=len(X)) > 1
        wide = sparse.random(6000, 2000, 0.004, "csr", random_state=rng)
        jobs = [
            (P.SVC(n_jobs=1), X[:2500], y[:2500]),
            (P.SVC(n_jobs=1), X[:1500], np.arange(1500) % 4),
            (P.SVR(n_jobs=1), X[:1500], X[:1500, 0]),
            (P.SVC(kernel="linear", n_jobs=1), X, y),
            (P.SVC(kernel="poly", n_jobs=1), X[:4000], y[:4000]),
            (P.SVC(kernel="linear", n_jobs=1), wide, y[:6000]),
            (P.PolynomialBoundary(3, n_jobs=1), X[:, :2], y),
            (P.PolynomialRegression(5), X[:, :1], X[:, 1]),
        ]
        original = resource.getrlimit(resource.RLIMIT_AS)
        for model, rows, targets in jobs:
            expected = model.fit(rows, targets).predict(rows)
            failures, room, got = 0, 0, None
            while got is None:
                with open("/proc/self/statm") as sizes:
                    used = int(sizes.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + room, original[1]))
                try:
                    got = model.fit(rows, targets).predict(rows)
                except MemoryError:
                    failures += 1
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, original)
                room += 8192 + room // 10
            print(failures > 0 and np.allclose(got, expected, atol=0.01))
        """,
        MALLOC_MMAP_THRESHOLD_="4096",
        MALLOC_TOP_PAD_="0",
        OMP_NUM_THREADS="1",
    )
    assert report.split() == ["True"] * 8


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on untouched pages being free")
def test_offsets_are_64_bit(fresh):
    printed = fresh("""
        import mmap
        import numpy as np, polysep as P
        no_reserve = 0x4000
        space = mmap.mmap(-1, 40 << 30, mmap.MAP_PRIVATE | no_reserve)
        far = np.frombuffer(space).reshape(40, -1)[:, :2]  # its last rows lie past item 2**32
        far[:] = near = np.random.default_rng(0).normal(size=(40, 2))
        y = near.sum(axis=1) > 0
        for model in P.SVC(), P.SVC(kernel="linear", solver="interior"), P.PolynomialBoundary():
            values = [model.fit(X, y).decision_function(X) for X in (near, far)]
            print(np.allclose(*values))
        print(np.allclose(P.gram(far), P.gram(near)))
    """)
    assert printed.split() == ["True"] * 4
