"""Checks a whole fitted model before it is saved or exported, and after it is loaded."""

from typing import Any

import numpy as np

import polysep
from polysep._checks import is_sparse
from polysep._parameters import check_choice, check_integer, check_number

POLYNOMIALS = ("PolynomialBoundary", "PolynomialRegression")
SVMS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
# Each wrapper, the attribute that holds its fitted model, and what that may be.
WRAPPERS = {
    "SVCCV": ("best_estimator_", ("SVC",)),
    "Standardized": ("estimator_", (*SVMS, "SVCCV")),
}
ESTIMATORS = (*POLYNOMIALS, *SVMS, *WRAPPERS)


def public_name(model: Any) -> str:
    """The model's class, as a name in ``polysep``."""
    kind = type(model)
    name = kind.__name__.removeprefix("Imported")
    if name not in ESTIMATORS or not kind.__module__.startswith("polysep."):
        raise TypeError(f"expected one of polysep's estimators, got a {kind.__name__}")
    return name


def is_polynomial(model: Any) -> bool:
    return public_name(model) in POLYNOMIALS


def check_model(model: Any) -> None:
    """Raise ValueError unless the model is fitted and its attributes agree with one another."""
    name = public_name(model)
    model._check_fitted()
    try:
        if name in WRAPPERS:
            attribute, allowed = WRAPPERS[name]
            check_choice(attribute, public_name(vars(model)[attribute]), allowed)
            check_model(vars(model)[attribute])
        elif name in SVMS:
            _check_svm(model.__getstate__(), isinstance(model, (polysep.SVC, polysep.NuSVC)))
        _check_names(model)
        if name != "SVCCV":
            model._check_state()
    except KeyError as error:
        raise ValueError(f"the {name} has no {error}") from None
    except (AttributeError, IndexError, OverflowError, TypeError) as error:
        raise ValueError(f"an attribute of the {name} is missing or malformed: {error}") from None


def _check_names(model: Any) -> None:
    columns = check_integer("n_features_in_", model.n_features_in_, 1, 2**31 - 1)
    if hasattr(model, "feature_names_in_") and not (
        np.shape(model.feature_names_in_) == (columns,)
        and all(isinstance(name, str) for name in model.feature_names_in_)
    ):
        raise ValueError(f"feature_names_in_ must hold {columns} names")
    if hasattr(model, "classes_"):
        classes = np.asarray(model.classes_)
        if classes.ndim != 1 or len(set(classes.tolist())) != len(classes):
            raise ValueError("classes_ must be one row of distinct labels")


def _check_svm(state: dict[str, Any], classifies: bool) -> None:
    """What the SVM's own check takes on trust, because only ``fit`` sets it."""
    if state.get("_callable"):
        raise ValueError(
            "a model with a callable kernel cannot be saved or exported, because a file holds no "
            "code; fit it with kernel='precomputed' instead"
        )
    name, degree, gamma, coef0 = state["_kernel"]
    check_choice("the fitted kernel", name, ("linear", "poly", "rbf", "sigmoid", "precomputed"))
    check_integer("the fitted degree", degree, 0, 2**31 - 1)
    check_number("the fitted gamma", gamma, 0, ends="[)")
    check_number("the fitted coef0", coef0)
    groups, pairs, columns = (
        len(state["n_support_"]),
        len(state["intercept_"]),
        state["n_features_in_"],
    )
    if groups < 1 or classifies != (groups > 1) or classifies != ("classes_" in state):
        raise ValueError("n_support_ must have one entry for each class, or one if there are none")
    dual_coef, coef = state["dual_coef_"], state["_coef"]
    if is_sparse(dual_coef) and not (
        dual_coef.shape[0] <= pairs and dual_coef.shape[1] == len(state["support_"])
    ):
        raise ValueError("dual_coef_ must have one column for each support vector")
    if name == "precomputed" and state["shape_fit_"][0] != columns:
        raise ValueError("a precomputed kernel must have one column for each training row")
    if coef is not None and not (
        name == "linear"
        and (coef.dtype, coef.shape) == (np.float64, (pairs, columns))
        and np.isfinite(coef).all()
    ):
        raise ValueError("the linear weights must be finite, with a row for each pair of classes")
