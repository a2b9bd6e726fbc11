"""Version 1 of the C API, as a consumer that was compiled against it sees it. Never edit these
layouts: they are what the tests hold every later table to. ctypes calls it without the GIL."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_void_p
from enum import IntEnum

import numpy as np

import polysep._capi

Status = IntEnum(
    "Status",
    "BAD_WEIGHTS BAD_LABELS NOT_FINITE BAD_SETTING BAD_SHAPE NULL_ARGUMENT NO_MEMORY CANCELLED "
    "UNSUPPORTED DEGENERATE OVERFLOWED DIVERGED INFEASIBLE NOT_SEPARABLE "
    "OK ITERATION_LIMIT STALLED",
    start=-14,
)
FLOAT64, FLOAT32, CSR = range(3)
KERNELS = ["linear", "poly", "rbf", "sigmoid", "precomputed"]
FORMULATIONS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
SOLVERS = ["auto", "smo", "interior", "coordinate"]


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (Structure,), {"_fields_": fields})


class Array(c_void_p):
    @classmethod
    def from_param(cls, array):
        return None if array is None else c_void_p(array.ctypes.data)


Cancel = CFUNCTYPE(c_int, c_void_p)
Doubles, Integers = POINTER(c_double), POINTER(c_int64)
Control = struct((c_int, "threads"), (Cancel, "cancel"), (c_void_p, "context"))
Matrix = struct(
    (c_int, "format"),
    (c_int64, "rows columns"),
    (c_void_p, "values"),
    (c_int64, "row_stride column_stride"),
    (c_void_p, "starts indices"),
)
Kernel = struct((c_int, "kind degree"), (c_double, "gamma coef0"))
BoundarySettings = struct(
    (c_int, "degree solver above"), (c_double, "margin learning_rate"), (c_int64, "max_iter")
)
BoundarySummary = struct(
    (c_int64, "columns terms"),
    (Doubles, "coef classes"),
    (c_int, "above"),
    (c_double, "margin loss"),
    (c_int64, "iterations"),
)
SvmSettings = struct(
    (c_int, "formulation solver"),
    (Kernel, "kernel"),
    (c_double, "C nu epsilon tol cache_size"),
    (c_int64, "max_iter"),
    (c_int, "shrinking"),
)
SvmSummary = struct(
    (c_int64, "columns class_count outputs support_count"),
    (Doubles, "classes"),
    (Integers, "support n_support"),
    (Doubles, "dual_coef intercept coef"),
    (c_double, "gamma dual_objective duality_gap kkt_violation"),
    (c_int64, "iterations"),
)


def call(*arguments):
    return CFUNCTYPE(c_int, *arguments, POINTER(Control))


Table, Handle = POINTER(Matrix), c_void_p
Api = struct(
    (c_int64, "version"),
    (CFUNCTYPE(c_char_p, c_int), "status_text"),
    (call(Array, c_int64, Array, c_int64, Array), "horner"),
    (call(Array, c_int64, Array, Array, Array, c_int64, c_double, Array, Array), "hinge"),
    (call(POINTER(Kernel), Table, Table, Array, c_int), "gram"),
    (CFUNCTYPE(BoundarySettings), "boundary_defaults"),
    (call(Table, Array, Array, POINTER(BoundarySettings), POINTER(Handle)), "boundary_fit"),
    (CFUNCTYPE(POINTER(BoundarySummary), Handle), "boundary_summary"),
    (call(Handle, Table, Array), "boundary_curve"),
    (call(Handle, Table, Array, Array), "boundary_predict"),
    (CFUNCTYPE(None, Handle), "boundary_free"),
    (CFUNCTYPE(SvmSettings), "svm_defaults"),
    (call(Table, Array, Array, POINTER(SvmSettings), POINTER(Handle)), "svm_fit"),
    (CFUNCTYPE(POINTER(SvmSummary), Handle), "svm_summary"),
    (call(Handle, Table, Array, Array), "svm_predict"),
    (CFUNCTYPE(None, Handle), "svm_free"),
)
_pointer_of = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
api = Api.from_address(_pointer_of(polysep._capi.table, b"polysep._capi.table"))


def matrix(X):
    if X is None or isinstance(X, Matrix):
        return X
    if isinstance(X, np.ndarray):
        strides = (stride // X.itemsize for stride in X.strides)
        result = Matrix(int(X.dtype == np.float32), *X.shape, X.ctypes.data, *strides)
        result.owners = X
        return result
    owners = X.data, X.indptr.astype(np.int64), X.indices.astype(np.int32)
    values, starts, indices = (part.ctypes.data for part in owners)
    result = Matrix(CSR, *X.shape, values, 0, 0, starts, indices)
    result.owners = owners
    return result


def changed(structure, **fields):
    for name, value in fields.items():
        target = structure if hasattr(structure, name) else structure.kernel
        assert hasattr(target, name)
        setattr(target, name, value)
    return structure


class Model:
    """A fit of the family "boundary" or "svm", and its status."""

    def __init__(self, family, X, y, weights=None, control=None, **settings):
        self.family, self.handle = family, Handle()
        settings = changed(self.function("defaults")(), **settings)
        self.status = Status(
            self.function("fit")(matrix(X), y, weights, settings, self.handle, control)
        )
        assert bool(self.handle) == (self.status >= 0)

    def __del__(self):
        self.function("free")(self.handle)

    def function(self, name):
        return getattr(api, f"{self.family}_{name}")

    @property
    def summary(self):
        return self.function("summary")(self.handle).contents

    def predict(self, X, control=None):
        predictions = np.empty(X.shape[0])
        decisions = np.empty((X.shape[0], getattr(self.summary, "outputs", 1)))
        status = self.function("predict")(self.handle, matrix(X), predictions, decisions, control)
        return Status(status), predictions, decisions
