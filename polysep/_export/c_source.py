"""``to_c``: the file's frame, its labels, and the polynomial models.

The templates write $p for the prefix of every name, and $P for it in capitals.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

import polysep
from polysep._export.c_svm import svm_parts
from polysep._export.c_text import c_array, c_constants, c_string, c_table
from polysep._export.portable import Curve, portable, portable_labels
from polysep._formats.state import public_name

_HEAD = """\
/* A fitted {estimator}, written by polysep {version}. C99; link with -lm.
 *
 * Each function takes x, one row of $P_FEATURES numbers in the units of the training data,
 * allocates nothing and may be called from many threads. Do not compile with -ffast-math.
 */
#include <math.h>"""

_CURVE = """\
/* The polynomial is a sum of products of Newton factors, which stays accurate far from zero. */
static double $p_curve(const double *x)
{
    double factors[$P_VARIABLES][$P_DEGREE + 1], sum = 0;
    for (long c = 0; c < $P_VARIABLES; c++) {
        factors[c][0] = 1;
        for (long j = 0, at = c * $P_DEGREE; j < $P_DEGREE; j++, at++)
            factors[c][j + 1] = factors[c][j] * ((x[c] - $p_nodes[at]) * $p_scales[at]);
    }
    for (long t = $P_TERMS - 1; t >= 0; t--) {
        double term = $p_coef[t];
        for (long c = 0; c < $P_VARIABLES; c++)
            term *= factors[c][$p_powers[t * $P_VARIABLES + c]];
        sum += term;
    }
    return sum;
}"""

_REGRESSION = """\
double $p_predict(const double *x)
{
    return $p_curve(x);
}"""

_BOUNDARY = """\
/* Writes the vertical distance from the curve, which is positive for class 1. */
void $p_decision(const double *x, double *scores)
{
    scores[0] = ($P_UPPER ? 1 : -1) * (x[$P_FEATURES - 1] - $p_curve(x));
}

/* The place of the row's label in $p_labels, or -1 if the row holds NaN. */
int $p_class(const double *x)
{
    double height = x[$P_FEATURES - 1] - $p_curve(x);
    return isnan(height) ? -1 : height > 0 ? $P_UPPER : !$P_UPPER;
}"""

_LABEL = """\
/* The row's label, or {missing} if the row holds NaN. */
{kind}$p_predict(const double *x)
{{
    int place = $p_class(x);
    return place < 0 ? {missing} : $p_labels[place];
}}"""


def to_c(model: Any, name: str = "model") -> str:
    """A fitted estimator as one C99 source file that needs only ``math.h``.

    It defines ``NAME_predict`` and, where the model has them, ``NAME_class``, ``NAME_decision``
    and ``NAME_probabilities``.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError(f"name must be a C identifier that starts with a letter; got {name!r}")
    fitted = portable(model)
    parts = [
        _HEAD.format(estimator=public_name(model), version=polysep.__version__),
        c_constants(FEATURES=fitted.columns),
    ]
    if hasattr(model, "feature_names_in_"):
        names = list(map(c_string, model.feature_names_in_))
        parts.append(c_array("const char *const $p_feature_names", names, 1))
    parts += _curve_parts(fitted) if isinstance(fitted, Curve) else svm_parts(fitted)
    if fitted.classes is not None:
        parts += _label_parts(portable_labels(fitted.classes))
    return "\n\n".join(parts).replace("$p", name).replace("$P", name.upper()) + "\n"


def _curve_parts(curve: Curve) -> Iterator[str]:
    variables, degree = curve.nodes.shape
    yield c_constants(VARIABLES=variables, DEGREE=degree, TERMS=len(curve.coef))
    for table in ("nodes", "scales", "powers", "coef"):
        yield c_table(table, getattr(curve, table))
    yield _CURVE
    if curve.classes is None:
        yield _REGRESSION
    else:
        yield c_constants(CLASSES=2, SCORES=1, UPPER=curve.upper)
        yield _BOUNDARY


def _label_parts(labels: np.ndarray) -> Iterator[str]:
    values = labels.tolist()
    if labels.dtype != object and all(float(value) == value for value in values):
        yield c_array("const double $p_labels", [repr(float(value)) for value in values], 8)
        yield _LABEL.format(kind="double ", missing="NAN")
    else:
        yield c_array("const char *const $p_labels", [c_string(str(v)) for v in values], 1)
        yield _LABEL.format(kind="const char *", missing="0")
