import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.sparse import csr_matrix

import polysep


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def data(rng):
    X = rng.normal([50, 0, 0], [10, 1, 1], (120, 3))
    return X, np.where(X[:, 1] + rng.normal(0, 0.4, 120) > (X[:, 0] - 50) / 10, "up", "down")


def drawn(ax, label):
    """The points of the line or the marks with this legend entry."""
    artist = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))[label]
    return np.asarray(
        artist.get_xydata() if hasattr(artist, "get_xydata") else artist.get_offsets()
    )


def test_boundary(ax, data):
    X, y = data[0][:, :2], data[1]
    frame = pd.DataFrame(X, columns=["age", "dose"])
    model = polysep.PolynomialBoundary().fit(frame, y)
    assert polysep.plot(model, frame, y, ax, band=0.9) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "dose")
    x, curve = drawn(ax, "boundary").T
    np.testing.assert_allclose(curve, np.polyval(model.coef_[::-1], x), atol=1e-9)
    np.testing.assert_allclose(drawn(ax, "margin")[:, 1], curve + model.margin_)
    np.testing.assert_array_equal(drawn(ax, "up"), X[y == "up"])
    np.testing.assert_array_equal(drawn(ax, "mistake"), X[model.predict(frame) != y])
    assert "90% band" in ax.get_legend_handles_labels()[1]


def test_a_boundary_in_more_columns_keeps_each_point_on_its_side(ax, data):
    X, y = data[0][:, [0, 2, 1]], data[1]
    model = polysep.PolynomialBoundary(1).fit(X, y)
    across, up = drawn(polysep.plot(model, X, y, ax), "up").T
    np.testing.assert_array_equal(up > across, model.predict(X[y == "up"]) == model.above_)


def test_svm_lines_lie_at_the_margins_in_the_users_units(ax, data):
    X, y = data[0][:, :2], data[1]
    model = polysep.Standardized(polysep.SVC()).fit(X, y)
    polysep.plot(model, X, y, ax)
    np.testing.assert_allclose(drawn(ax, "support vector"), X[model.support_])
    contours = [each for each in ax.collections if not getattr(each, "filled", True)]
    assert sorted(level for each in contours for level in each.levels) == [-1, 0, 1]
    for each in contours:
        for level, path in zip(each.levels, each.get_paths(), strict=True):
            np.testing.assert_allclose(model.decision_function(path.vertices), level, atol=0.01)


@pytest.mark.parametrize("form", [np.array, csr_matrix, lambda X: csr_matrix(np.tile(X, 40))])
def test_an_svm_in_more_columns_shows_its_scores(ax, data, form):
    X, y = form(data[0]), data[1]
    model = polysep.SVC().fit(X, y)
    scores = drawn(polysep.plot(model, X, y, ax), "down")[:, 1]
    np.testing.assert_allclose(scores, model.decision_function(X)[y == "down"])


def test_many_classes(data):
    X, y = data[0], np.digitize(data[0][:, 1], [-0.5, 0.5])
    plane = polysep.plot(polysep.SVC().fit(X[:, 1:], y), X[:, 1:], y, Figure().subplots())
    np.testing.assert_array_equal(drawn(plane, "2"), X[y == 2, 1:])
    model = polysep.SVC().fit(X, y)
    counts = polysep.plot(model, X, y, Figure().subplots()).images[0].get_array()
    assert counts[0, 1] == np.sum((y == 0) & (model.predict(X) == 1))


def test_one_class(ax, data):
    X = data[0][:, 1:]
    model = polysep.OneClassSVM(nu=0.2).fit(X)
    np.testing.assert_array_equal(
        drawn(polysep.plot(model, X, ax=ax), "outlier"), X[model.predict(X) < 0]
    )


@pytest.mark.parametrize("kind", ["PolynomialRegression", "SVR"])
def test_regression(ax, data, kind):
    X, y = data[0][:, :1], data[0][:, 1]
    model = getattr(polysep, kind)().fit(X, y)
    x, curve = drawn(polysep.plot(model, X, y, ax), "fit").T
    np.testing.assert_allclose(curve, model.predict(x[:, None]))


def test_loss_history_on_new_axes(data):
    matplotlib.use("agg")
    from matplotlib import pyplot

    model = polysep.PolynomialBoundary(solver="gd", max_iter=50, keep_history=True)
    ax = polysep.plot(model.fit(data[0][:, :2], data[1]))
    pyplot.close(ax.figure)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), model.loss_history_)


@pytest.mark.filterwarnings("ignore:The best point")
def test_heat_map_frames_the_best_cell(ax, data):
    search = polysep.SVCCV([10, 0.001, 1], [0.01, 100]).fit(*data)
    scores = polysep.plot(search, ax=ax).images[0].get_array()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.001", "1", "10"]
    column, row = np.add(ax.patches[0].get_xy(), 0.5).astype(int)
    assert scores[row, column] == search.best_score_ == scores.max()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_users_words_stay_text(ax, data, classes):
    words = np.array([r"$\bad{$", "_hidden", "a $ b $ <c>\x1b"])
    X, y = data[0][:, :classes], words[np.arange(120) % classes]
    polysep.plot(polysep.SVC().fit(X, y), X, y, ax, names=words[:classes])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.StringIO(), format="svg")
    assert picture.getvalue().count(r"$\bad{$</text>") == 2
    assert picture.getvalue().count("_hidden</text>") == 2
    assert "\x1b" not in picture.getvalue()


def test_a_crowd_is_sampled_and_the_title_says_so(ax, rng):
    X = rng.normal(size=(30_000, 2))
    y = X[:, 1] > 0
    polysep.plot(polysep.PolynomialBoundary(1).fit(X, y), X, y, ax)
    assert len(drawn(ax, "True")) + len(drawn(ax, "False")) == 10_000
    assert "10,000 drawn" in ax.get_title()


def test_bad_input(ax, data):
    X, y = data
    model = polysep.SVC().fit(X, y)
    for arguments, options, message in [
        ((polysep.SVC(), X, y), {}, "not fitted"),
        ((model, X), {}, "needs the labels"),
        ((model, X, y[1:]), {}, "119"),
        ((model, X, y == "up"), {}, "the classes are"),
        ((model, X, y), {"band": 0.9}, "band"),
        ((model,), {}, "no search"),
        ((model,), {"kind": "loss"}, "no loss history"),
    ]:
        with pytest.raises(ValueError, match=message):
            polysep.plot(*arguments, ax=ax, **options)
