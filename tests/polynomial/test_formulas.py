import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval, polyvander
from numpy.testing import assert_allclose, assert_array_equal

from polysep import hinge_gradient, hinge_loss, horner

pytestmark = pytest.mark.kernels

# Every tail after no, one and two rounds of the widest unrolled loop.
LENGTHS = range(1, 140)
DEGREES = [0, 1, 2, 3, 4, 5, 8, 35]


def points(rng, count):
    return rng.uniform(-1, 1, count), rng.normal(size=count), rng.choice([-1.0, 1.0], count)


def assert_hinge_is_naive(coef, x, y, z, margin):
    violation = margin + z * (polyval(x, coef) - y)
    gradient = (z * (violation > 0)) @ polyvander(x, len(coef) - 1) / len(x)
    assert_allclose(hinge_loss(coef, x, y, z, margin), violation.clip(0).mean(), atol=1e-13)
    assert_allclose(hinge_gradient(coef, x, y, z, margin), gradient, atol=1e-13)


@pytest.mark.parametrize("degree", DEGREES)
def test_horner_at_every_tail_length_writes_only_its_output(rng, degree):
    coef = rng.normal(size=degree + 1)
    for count in LENGTHS:
        x, room = rng.uniform(-1, 1, count), np.full(count + 17, 7.0)
        horner(coef, x, out=room[1 : count + 1])
        assert_allclose(room, np.r_[7, polyval(x, coef), [7] * 16], atol=1e-13)


@pytest.mark.parametrize("degree", DEGREES)
def test_hinge_at_every_tail_length(rng, degree):
    coef = rng.normal(size=degree + 1)
    for count in LENGTHS[:40]:
        assert_hinge_is_naive(coef, *points(rng, count), margin=0.3 * (count % 3))


def test_the_thread_count_changes_no_bit(rng, monkeypatch):
    coef, (x, y, z) = rng.normal(size=4), points(rng, 200_003)
    assert_hinge_is_naive(coef, x, y, z, 0.1)
    values, gradient = horner(coef, x), hinge_gradient(coef, x, y, z)
    assert_allclose(values, polyval(x, coef), atol=1e-13)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert_array_equal(horner(coef, x), values)
    assert_array_equal(hinge_gradient(coef, x, y, z), gradient)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        lambda a: np.repeat(a, 3)[::3],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.frombuffer(b"." + a.tobytes(), offset=1),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(np.float32),
        read_only,
        list,
    ],
)
def test_any_form_of_array_gives_the_same_bits(rng, form):
    plain = [a.astype(np.float32).astype(float) for a in (rng.normal(size=4), *points(rng, 37))]
    formed = [form(array) for array in plain]
    assert_array_equal(horner(*formed[:2]), horner(*plain[:2]))
    assert hinge_loss(*formed) == hinge_loss(*plain)
    assert_array_equal(hinge_gradient(*formed), hinge_gradient(*plain))


def test_empty_arrays():
    assert horner([1, 2], []).shape == (0,)
    assert hinge_loss([1, 2], [], [], [], margin=1) == 0
    assert_array_equal(hinge_gradient([1, 2], [], [], []), [0, 0])


def test_horner_keeps_the_shape_and_the_nans():
    assert horner([1, 2, 3], 2) == 17
    assert np.isscalar(horner([1, 2, 3], 2))
    assert_array_equal(horner([1, 2], np.array([[0, 1], [np.nan, 3]]).T), [[1, np.nan], [3, 7]])


@pytest.mark.parametrize("target", [slice(0, 100), slice(3, 103), slice(0, 200, 2)])
def test_out_may_overlap_the_input(rng, target):
    room = rng.normal(size=200)
    x, out, expected = room[:100], room[target], polyval(room[:100], room[:4])
    assert horner(room[:4], x, out=out) is out
    assert_allclose(out, expected, atol=1e-13)


def test_out_may_be_x():
    x = np.arange(70.0)
    horner([1, 0, 1], x, out=x)
    assert_array_equal(x, 1 + np.arange(70) ** 2)


def test_a_point_on_the_curve_adds_nothing_to_the_gradient():
    assert_array_equal(hinge_gradient([1, 1], [1, 2], [2, 3], [1, -1]), [0, 0])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["x", "y", "z"])
def test_hinge_finds_a_value_that_is_not_finite_at_any_place(rng, name, bad):
    for at in range(19):
        arrays = dict(zip("xyz", points(rng, 19), strict=True))
        arrays[name][at] = bad
        with pytest.raises(ValueError, match=f"{name} contains (NaN|infinity) at index {at}"):
            hinge_gradient([1, 2], **arrays)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: horner([], [1]), "coef is empty"),
        (lambda: horner([[1]], [1]), "coef must be one-dimensional"),
        (lambda: horner([np.nan], [1]), "coef contains NaN"),
        (lambda: horner([1], [1j]), "Complex"),
        (lambda: horner([1], [1], out=np.zeros(2)), "x's shape"),
        (lambda: horner([1], [1], out=np.zeros(1, "f")), "float64"),
        (lambda: horner([1], [1], out=read_only(np.zeros(1))), "read-only"),
        (lambda: hinge_loss([1], [1, 2], [1], [1]), "same length"),
        (lambda: hinge_loss([1], [1, 2], [1, 2], [1, 0]), "got 0 at index 1"),
        (lambda: hinge_loss([1], [1], [1], [1], margin=np.nan), "margin"),
        (lambda: hinge_loss([0, 0, 1], [1e200], [1], [1]), "overflows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
