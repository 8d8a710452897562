"""Laws of impurities. A case is a few class distributions, as counts."""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.criteria.impurities import Impurity, entropy, is_concave
from treealg.criteria.statistics import proportions
from treealg.laws.law import Cases, Law, law
from treealg.runtime.arrays import TIE, Floats

type Counts = Sequence[Sequence[int]]

USUAL_CLASSES = (2, 3, 4)


def count_tables(classes: Sequence[int] = USUAL_CLASSES) -> Cases:
    """Cases of two to four distributions, which reach the corners and the edges."""

    def tables(size: int) -> st.SearchStrategy[Counts]:
        counts = st.lists(st.sampled_from([0, 1, 2, 3, 5, 20, 1000]), min_size=size, max_size=size)
        return st.lists(counts.map(lambda c: c if any(c) else [1, *c[1:]]), min_size=2, max_size=4)

    return st.tuples(st.one_of([tables(size) for size in classes]))


def _law(
    equality: str, domain: str = "every impurity", **more: Any
) -> Callable[[Callable[..., None]], Law]:
    return law(entropy, count_tables(), domain=domain, equality=equality, **more)


def _shares(counts: Counts) -> Floats:
    return proportions(np.array(counts, float))


def _values(impurity: Impurity, p: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(impurity(p.copy()), float)


def _call(impurity: Impurity, p: Floats) -> str:
    """A call with its result, as text."""
    return f"f({p.round(4).tolist()}) = {_values(impurity, p).round(9).tolist()}"


def _at_most(low: Any, high: Any) -> bool:
    return bool(np.all(low <= high + TIE * np.maximum(np.abs(high), 1)))


def _close(a: Any, b: Any) -> bool:
    return _at_most(a, b) and _at_most(b, a)


@_law("exact")
def impurity_leaves_its_input_unchanged(impurity: Impurity, counts: Counts) -> None:
    """An impurity does not write to the proportions that it is given."""
    p = _shares(counts)
    with np.errstate(all="ignore"):
        impurity(p)
    assert (p == _shares(counts)).all(), (
        f"It changed {_shares(counts).tolist()} to {p.tolist()}. Avoid `p *= ...` and `p[...] = `."
    )


@_law("exact")
def impurity_reduces_the_last_axis(impurity: Impurity, counts: Counts) -> None:
    """Proportions of shape `(..., classes)` give values of shape `(...)`."""
    p = _shares(counts)
    for batch in (p, p[None], p[:, None], p[0]):
        shape = _values(impurity, batch).shape
        assert shape == batch.shape[:-1], (
            f"Shape {batch.shape} gave {shape}, not {batch.shape[:-1]}. "
            "Reduce with .sum(-1), and index with p[..., 0]."
        )


@_law("exact")
def impurity_is_finite(impurity: Impurity, counts: Counts) -> None:
    """Every distribution has a finite impurity, even one with a proportion of 0."""
    for p in _shares(counts):
        assert np.isfinite(_values(impurity, p)), (
            f"{_call(impurity, p)}. The usual causes are 0 * log(0) and 0 / 0."
        )


@_law("1e-9")
def impurity_ignores_the_batch(impurity: Impurity, counts: Counts) -> None:
    """A distribution's impurity is the same alone as among others."""
    p = _shares(counts)
    for batch in (p, np.array([p, p[::-1]])):
        alone = [_values(impurity, one) for one in batch.reshape(-1, p.shape[-1])]
        assert _close(_values(impurity, batch).ravel(), np.array(alone)), (
            f"{_call(impurity, batch)}, but one by one they give {np.round(alone, 9).tolist()}. "
            "Look for a sum, mean or max without axis=-1."
        )


@_law("1e-9")
def impurity_is_least_when_pure(impurity: Impurity, counts: Counts) -> None:
    """No distribution is purer than the purest single class, and the even one is less pure."""
    p = _shares(counts)
    pure, even = np.eye(p.shape[1]), np.full(p.shape[1], 1 / p.shape[1])
    least = _values(impurity, pure).min()
    assert _values(impurity, even) > least + 1e-12 * abs(least), (
        f"{_call(impurity, even)}, which is not above {_call(impurity, pure)}. "
        "Is the sign reversed?"
    )
    for one in p:
        assert _at_most(least, _values(impurity, one)), (
            f"{_call(impurity, one)}, which is below {_call(impurity, pure)}."
        )


@_law("1e-9", "impurities that treat all classes alike")
def impurity_ignores_class_order(impurity: Impurity, counts: Counts) -> None:
    """Reordering the classes changes no impurity, and the even distribution has the most."""
    for p in _shares(counts):
        value, even = _values(impurity, p), np.full(len(p), 1 / len(p))
        # A swap and a rotation generate every order.
        for other in (np.r_[p[1::-1], p[2:]], np.roll(p, 1)):
            assert _close(value, _values(impurity, other)), (
                f"{_call(impurity, p)}, but {_call(impurity, other)}. "
                "If it is meant for two classes only, pass classes=2."
            )
        assert _at_most(value, _values(impurity, even)), (
            f"{_call(impurity, p)}, which is above {_call(impurity, even)}."
        )


@_law("1e-9", "impurities declared `concave`", applies=is_concave)
def declared_concavity_holds(impurity: Impurity, counts: Counts) -> None:
    """A mixture of two distributions is at least as impure as the same mixture of their values."""
    for a, b in permutations(_shares(counts), 2):
        for share in (0.5, 0.1):
            mixed = share * a + (1 - share) * b
            chord = share * _values(impurity, a) + (1 - share) * _values(impurity, b)
            assert _at_most(chord, _values(impurity, mixed)), (
                f"{_call(impurity, a)} and {_call(impurity, b)}, but between them "
                f"{_call(impurity, mixed)}, below {chord:.9g}. Remove `concave`."
            )


IMPURITY_LAWS = (
    impurity_leaves_its_input_unchanged,
    impurity_reduces_the_last_axis,
    impurity_is_finite,
    impurity_ignores_the_batch,
    impurity_is_least_when_pure,
    impurity_ignores_class_order,
    declared_concavity_holds,
)
