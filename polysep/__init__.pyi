# What __init__.py loads lazily, spelled out for type checkers and editors.

from polysep._capi import get_include as get_include
from polysep._errors import ConvergenceWarning as ConvergenceWarning
from polysep._errors import NotFittedError as NotFittedError
from polysep._errors import NotSeparableError as NotSeparableError
from polysep._export.c_source import to_c as to_c
from polysep._export.onnx_model import to_onnx as to_onnx
from polysep._formats.libsvm_data import read_libsvm as read_libsvm
from polysep._formats.libsvm_model import read_libsvm_model as read_libsvm_model
from polysep._formats.libsvm_writer import write_libsvm_model as write_libsvm_model
from polysep._formats.saved import load as load
from polysep._formats.saved import save as save
from polysep._gram import gram as gram
from polysep._plots import plot as plot
from polysep._polynomial.boundary import PolynomialBoundary as PolynomialBoundary
from polysep._polynomial.formulas import hinge_gradient as hinge_gradient
from polysep._polynomial.formulas import hinge_loss as hinge_loss
from polysep._polynomial.formulas import horner as horner
from polysep._polynomial.regression import PolynomialRegression as PolynomialRegression
from polysep._standardized import Standardized as Standardized
from polysep._svm.classifiers import SVC as SVC
from polysep._svm.classifiers import NuSVC as NuSVC
from polysep._svm.one_class import OneClassSVM as OneClassSVM
from polysep._svm.regressors import SVR as SVR
from polysep._svm.regressors import NuSVR as NuSVR
from polysep._svm.search import SVCCV as SVCCV
from polysep._tables import read_table as read_table
from polysep._threads import cpu_info as cpu_info

__version__: str
