"""Fast, certified margin classifiers: polynomial boundaries and support vector machines."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

try:
    import_module("polysep._core.runtime.pool")
except ModuleNotFoundError as error:
    raise ImportError(
        f"polysep was imported from {__path__[0]}, where it is not compiled. If this is a source "
        "checkout, it hides the installed package: start Python in another folder, or compile it "
        "in place with `pip install -e .`"
    ) from error

# Each name's module loads on first use, which keeps the import light.
_MODULES = {
    "ConvergenceWarning": "_errors",
    "NotFittedError": "_errors",
    "NotSeparableError": "_errors",
    "cpu_info": "_threads",
    "get_include": "_capi",
    # Kernels
    "hinge_gradient": "_polynomial.formulas",
    "hinge_loss": "_polynomial.formulas",
    "horner": "_polynomial.formulas",
    "gram": "_gram",
    # Polynomials
    "PolynomialBoundary": "_polynomial.boundary",
    "PolynomialRegression": "_polynomial.regression",
    # Support vector machines
    "NuSVC": "_svm.classifiers",
    "NuSVR": "_svm.regressors",
    "OneClassSVM": "_svm.one_class",
    "SVC": "_svm.classifiers",
    "SVCCV": "_svm.search",
    "SVR": "_svm.regressors",
    # Tables and pictures
    "plot": "_plots",
    "read_table": "_tables",
    # Model files and export
    "load": "_formats.saved",
    "read_libsvm_model": "_formats.libsvm_model",
    "save": "_formats.saved",
    "to_c": "_export.c_source",
    "to_onnx": "_export.onnx_model",
    "write_libsvm_model": "_formats.libsvm_writer",
    "Standardized": "_standardized",
    "read_libsvm": "_formats.libsvm_data",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'polysep' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"polysep.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
