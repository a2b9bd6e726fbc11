"""scikit-learn's estimator conventions. It is imported only by the hooks that it calls itself."""

import functools
import sys
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from polysep._checks import (
    check_column,
    check_table,
    check_targets,
    check_weights,
    column_names,
    is_dask,
)
from polysep._errors import NotFittedError, compatible, warn

UNCHANGED = "$UNCHANGED$"  # the value of sklearn.utils.metadata_routing.UNCHANGED


@functools.cache
def _defaults(constructor: Callable[..., None]) -> dict[str, Any]:
    import inspect

    _, *parameters = inspect.signature(constructor).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return dict(sorted((p.name, p.default) for p in named))


def available_if(test: Callable[[Any], bool], reason: str) -> Callable[[Any], Any]:
    """Hide a method from ``hasattr`` unless ``test(estimator)`` holds."""

    class Conditional:
        def __init__(self, method: Any) -> None:
            self.method = method

        def __get__(self, model: Any, owner: type | None = None) -> Any:
            if model is not None and not test(model):
                raise AttributeError(f"{self.method.__name__} is not available: {reason}")
            return self.method.__get__(model, owner)

    return Conditional


def lazy_for_dask(method: Callable[[Any, Any], np.ndarray]) -> Callable[[Any, Any], Any]:
    """Make a prediction method return a lazy Dask array for a Dask collection."""

    @functools.wraps(method)
    def predict(self: Any, X: Any) -> Any:
        if type(X) is np.ndarray or not is_dask(X):
            return method(self, X)
        from polysep._dask.predictions import predict_lazily

        return predict_lazily(self, method.__name__, X)

    return predict


class Estimator:
    """A subclass's ``__init__`` stores its arguments untouched, and ``fit`` checks them.

    ``fit`` starts with ``check_table`` and, once it has succeeded, calls ``_record_columns``.
    Every prediction starts with ``_check_input``.
    """

    _estimator_type: str | None = None
    _accepts_sparse = False
    n_features_in_: int
    feature_names_in_: np.ndarray

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's ``locals()``."""
        del arguments["self"]
        self.__dict__.update(arguments)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments and, if ``deep``, theirs as ``name__argument``."""
        params = {name: getattr(self, name) for name in _defaults(type(self).__init__)}
        for name, value in list(params.items()) if deep else ():
            if hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments. They take effect at the next ``fit``."""
        valid = _defaults(type(self).__init__)
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in valid:
                raise ValueError(
                    f"Invalid parameter {name!r} for estimator {self!r}. "
                    f"Valid parameters are: {list(valid)}."
                )
            if inner:
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def __repr__(self) -> str:
        shown = (
            (name, repr(getattr(self, name)), d)
            for name, d in _defaults(type(self).__init__).items()
        )
        changed = (f"{name}={text}" for name, text, default in shown if text != repr(default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def _record_columns(self, X: Any, columns: int) -> None:
        """Mark the estimator as fitted. ``X`` is the table as the user gave it."""
        names = None if type(X) is np.ndarray else column_names(X)
        if names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = columns

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            message = f"This {type(self).__name__} instance is not fitted yet: call fit first"
            raise compatible(NotFittedError, message)

    def _check_input(self, X: Any) -> Any:
        """``check_table`` for a table that must have the columns seen in ``fit``."""
        self._check_fitted()
        if type(X) is not np.ndarray or "feature_names_in_" in self.__dict__:
            self._check_names(column_names(X))
        table = check_table(X, sparse=self._accepts_sparse, n_jobs=self.__dict__.get("n_jobs", 1))
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _check_names(self, names: list[str] | None) -> None:
        fitted = list(self.feature_names_in_) if "feature_names_in_" in self.__dict__ else None
        if names == fitted:
            return
        if names is not None and fitted is not None:
            raise ValueError(_name_mismatch(fitted, names))
        has, how = ("has", "without") if names else ("does not have valid", "with")
        warn(
            f"X {has} feature names, but {type(self).__name__} was fitted {how} feature names",
            UserWarning,
        )

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        kind = self._estimator_type
        return Tags(
            estimator_type=kind,
            target_tags=TargetTags(required=kind in ("classifier", "regressor")),
            classifier_tags=ClassifierTags() if kind == "classifier" else None,
            regressor_tags=RegressorTags() if kind == "regressor" else None,
            input_tags=InputTags(sparse=self._accepts_sparse),
        )

    def get_metadata_routing(self) -> Any:
        """Which metadata scikit-learn's meta-estimators should pass to ``fit`` and ``score``."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in self.__dict__:
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score"):
            if hasattr(self, method):
                getattr(request, method).add_request(param="sample_weight", alias=None)
        return request

    def _set_request(self, method: str, **aliases: bool | str | None) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled: "
                "call sklearn.set_config(enable_metadata_routing=True)"
            )
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if alias != UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request  # the name that sklearn.base.clone copies
        return self

    def set_fit_request(self, *, sample_weight: bool | str | None = UNCHANGED) -> Self:
        """Ask meta-estimators to pass weights to ``fit``, under this name or another."""
        return self._set_request("fit", sample_weight=sample_weight)

    def _repr_html_(self) -> str | None:
        """scikit-learn's diagram where it is in use; otherwise a notebook shows the ``repr``."""
        sklearn = sys.modules.get("sklearn")
        if sklearn is None or sklearn.get_config()["display"] != "diagram":
            return None
        from sklearn.utils import estimator_html_repr

        return estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": html} if html else {})


def clone[Model: Estimator](model: Model) -> Model:
    """An unfitted estimator with the same parameters."""
    return type(model)(**model.get_params(deep=False))


def _name_mismatch(fitted: list[str], given: list[str]) -> str:
    lines = ["The feature names should match those that were passed during fit."]
    for title, names in (
        ("Feature names unseen at fit time:", sorted({*given} - {*fitted})),
        ("Feature names seen at fit time, yet now missing:", sorted({*fitted} - {*given})),
    ):
        if names:
            lines += [title, *(f"- {name}" for name in names[:5]), *["- ..."] * (len(names) > 5)]
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
    return "\n".join(lines) + "\n"


class _Scored(Estimator):
    def predict(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def set_score_request(self, *, sample_weight: bool | str | None = UNCHANGED) -> Self:
        """Ask meta-estimators to pass weights to ``score``, under this name or another."""
        return self._set_request("score", sample_weight=sample_weight)


class Classifier(_Scored):
    _estimator_type = "classifier"
    classes_: np.ndarray

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of rows that are predicted right."""
        if is_dask(X):
            from polysep._dask.predictions import accuracy

            return accuracy(self, X, y, sample_weight)
        predicted = self.predict(X)
        truth = check_column(y, len(predicted))
        if isinstance(truth[0], str) != isinstance(predicted[0], str):
            raise ValueError(f"y holds {truth[0]!r}, but the classes are {self.classes_.tolist()}")
        weight = check_weights(sample_weight, len(predicted))
        return float(np.average(predicted == truth, weights=weight))


class Regressor(_Scored):
    _estimator_type = "regressor"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: the weighted share of the targets' variance that the model explains."""
        if is_dask(X):
            from polysep._dask.predictions import explained_share

            return explained_share(self, X, y, sample_weight)
        predicted = self.predict(X)
        truth = check_targets(y, len(predicted))
        weight = check_weights(sample_weight, len(predicted))
        error = np.average((truth - predicted) ** 2, weights=weight)
        spread = np.average((truth - np.average(truth, weights=weight)) ** 2, weights=weight)
        return float(1 - error / spread) if spread else float(not error)
