"""``save`` and ``load``: an estimator as its name, its parameters and its fitted state.

Saved files outlive versions. Whoever renames or reshapes a fitted attribute must translate the old
form here; the files in tests/version_1 fail until then.
"""

import os
import re
from typing import Any

import polysep
from polysep._atomic import FilePath
from polysep._errors import warn
from polysep._formats.archive import Packer, UnstorableError, read_archive, write_archive
from polysep._formats.state import ESTIMATORS, SVMS, WRAPPERS, check_model, public_name
from polysep._parameters import check_choice

_FITTED_NAME = re.compile(r"[A-Za-z]\w*_")
_KERNEL_FIELDS = ("name", "degree", "gamma", "coef0")
_ONLY_FOR_FITTING = ("cv", "scoring", "random_state")


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator to a file, exactly and without pickle.

    An old file at ``path`` stays whole until the new one is complete.
    """
    check_model(model)
    write_archive(path, {"written_by": f"polysep {polysep.__version__}", **_describe(model)})


def load(path: FilePath) -> Any:
    """The estimator that ``save`` wrote. A damaged or inconsistent file is a ValueError."""
    try:
        model = _build(read_archive(path), ESTIMATORS)
        check_model(model)
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None
    return model


def _describe(model: Any, fitted: bool = True) -> dict[str, Any]:
    name = public_name(model)
    parameters = model.get_params(deep=False)
    if name == "Standardized":
        parameters["estimator"] = _describe(model.estimator, fitted=False)
    for key, value in list(parameters.items()):
        if isinstance(value, range) or hasattr(value, "to_numpy"):  # a grid of values
            value = parameters[key] = list(value)
        try:
            Packer().pack(value)
        except UnstorableError as error:
            if key not in _ONLY_FOR_FITTING:
                raise ValueError(f"cannot save the parameter {key}: {error}") from None
            warn(
                f"The saved {name} will have the default {key}, because {error}. "
                "Its predictions are not affected.",
                UserWarning,
            )
            del parameters[key]
    description = {"estimator": name, "parameters": parameters}
    return description | _describe_fit(model, name) if fitted else description


def _describe_fit(model: Any, name: str) -> dict[str, Any]:
    state = {key: value for key, value in vars(model).items() if _FITTED_NAME.fullmatch(key)}
    if name in WRAPPERS:
        attribute, _ = WRAPPERS[name]
        state[attribute] = _describe(state[attribute])
    if name not in SVMS:
        return {"state": state}
    return {
        "state": state,
        "kernel": dict(zip(_KERNEL_FIELDS, model._kernel, strict=True)),
        "linear_weights": model._coef,
        "from_libsvm": type(model).__name__ != name,
    }


def _members(description: Any, key: str) -> dict[str, Any]:
    members = description.get(key, {}) if isinstance(description, dict) else None
    if not isinstance(members, dict) or not all(type(name) is str for name in members):
        raise ValueError(f"its {key} must be a table of named values")
    return members


def _build(description: Any, allowed: tuple[str, ...]) -> Any:
    parameters, state = _members(description, "parameters"), _members(description, "state")
    name = check_choice("the estimator", description.get("estimator"), allowed)
    kind = getattr(polysep, name)
    if not all(map(_FITTED_NAME.fullmatch, state)):
        raise ValueError("its state holds a name that is not a fitted attribute's")
    if name == "Standardized":
        parameters["estimator"] = _build(parameters.get("estimator"), WRAPPERS[name][1])
    if name in WRAPPERS and state:
        attribute, inside = WRAPPERS[name]
        state[attribute] = _build(state.get(attribute), inside)
    if name in SVMS and state:
        state["_kernel"] = tuple(map(_members(description, "kernel").get, _KERNEL_FIELDS))
        state["_coef"] = description.get("linear_weights")
        if description.get("from_libsvm") is True:
            from polysep._formats.imported import IMPORTED

            kind = IMPORTED[kind._formulation]
    try:
        model = kind(**parameters)
    except TypeError as error:
        raise ValueError(f"{error}; a newer polysep may have written it") from None
    vars(model).update(state)
    return model
