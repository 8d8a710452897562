"""Exactly how many steps the search takes on four small random sums of each kind.

A looser bound, a worse order or a region that is settled too narrowly changes no answer, and shows
only here. A count that falls is an improvement, if the laws still hold: write down the new one.
"""

from contextlib import suppress

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import SKY, cut, sky, split

NAMES = ["x", "y", "z"]
NUMBER = ta.Schema([*map(ta.Continuous, NAMES), SKY])
TWO, THREE = (evolve(NUMBER, classes=list(names)) for names in ("ab", "abc"))
WARY = evolve(THREE, loss=[[0, 1, 1], [1, 0, 1], [3, 2, 0]])
ROW = {"x": 1, "y": 6, "z": 3, "sky": "sun"}
DATA = {"x": [0, 8], "y": [0, 16], "z": [0, 4], "sky": ["sun"] * 2}


def drawn(seed, n_trees=6, depth=3, schema=NUMBER, width=(), linear=0.0, refusing=0.0, **settings):
    """A sum whose values are multiples of 1/64, so that no count depends on rounding."""
    random = np.random.default_rng(seed)

    def node(depth):
        if not depth:
            shares = random.multinomial(64, random.dirichlet(np.ones(width or 2))) / 64
            return tuple(shares.tolist()) if width else float(shares[0])
        children, at = (node(depth - 1), node(depth - 1)), random.integers(8) + 0.5
        shares = [] if random.random() < refusing else random.permutation([1, 0]).tolist()
        if random.random() < linear:
            terms = {"x": 1, "y": random.choice([-2, -0.5, 1]).item()}
            return split(ta.Linear(terms, at + random.random() / 4), *children, shares=shares)
        if random.random() < 0.15:
            return sky([["sun", "rain"], "cloud"], *children, shares=shares)
        return cut(at, *children, on=NAMES[random.integers(3)], shares=shares)

    return ta.Ensemble([ta.Tree(schema, node(depth)) for _ in range(n_trees)], **settings)


def shares(seed, schema=THREE, **settings):
    return drawn(seed, schema=schema, width=len(schema.classes), **settings)


def logistic(seed):
    return drawn(seed, schema=TWO, link="logistic", offset=-3)


def slanted(seed):
    return drawn(seed, n_trees=3, depth=2, linear=0.5)


def oblique(seed):
    return drawn(seed, n_trees=4, depth=2, linear=0.4)


def rising(seed, **settings):
    """A sum that seldom falls with x, though its first trees often do."""
    model = drawn(seed, n_trees=3, **settings)
    stairs = [ta.Tree(NUMBER, cut(at + 0.5, 0.0, 1.0, shares=[1, 0])) for at in range(8)]
    return ta.Ensemble([*model, *stairs])


def heavier(model, by=1.125):
    return model, evolve(model, weights=[by, *model.weights[1:]])


def sharper(model):
    return model, evolve(model, scale=2)


def linked(model):
    return model, evolve(model, link="softplus")


def shifted(model):
    return model, evolve(model, offset=model.offset + 0.25, weights=[0.5, *model.weights[1:]])


def reshaped(model):
    return model, evolve(model, trees=[ta.simplify(tree) for tree in model[::-1]])


def asking(question, models, *given, **settings):
    """A question about the model, or the two models, of a seed."""

    def ask(seed, **budget):
        found = models(seed)
        arguments = found if isinstance(found, tuple) else [found]
        return question(*arguments, *given, **settings, **budget)

    return ask


def nearest(model, predicts, norm="l1"):
    return asking(ta.counterfactual, model, ROW, predicts=predicts, data=DATA, norm=norm)


GAPS, VALUES = {"include_missing": True}, {"by": "value"}
QUESTIONS = {
    "range": (asking(ta.output_range, lambda s: drawn(s, 12)), 244),
    "range with refusals": (asking(ta.output_range, lambda s: drawn(s, refusing=0.3), **GAPS), 132),
    "range of a share": (
        asking(ta.output_range, lambda s: shares(s, offset=(1, 0, 2)), of="b"),
        82,
    ),
    "range of a softmax": (
        asking(ta.output_range, lambda s: shares(s, link="softmax"), of="a"),
        431,
    ),
    "range under planes": (asking(ta.output_range, lambda s: drawn(s, 4, 2, linear=0.6)), 35),
    "a row": (asking(ta.find_row, lambda s: drawn(s, 12), predicts=(7, 7.25)), 87),
    "an exact number": (asking(ta.find_row, lambda s: drawn(s, 4), predicts=2 + 1 / 128), 103),
    "the first of two classes": (nearest(logistic, "a"), 30),
    "the second of two classes": (nearest(logistic, "b"), 21),
    "a costly class": (asking(ta.find_row, lambda s: shares(s, WARY), predicts="a"), 21),
    "l0": (nearest(lambda s: drawn(s, 12), (7.5, None), "l0"), 132),
    "l1": (nearest(lambda s: drawn(s, 12), (7.5, None)), 114),
    "l2": (nearest(lambda s: drawn(s, 12), (None, 4.5), "l2"), 108),
    "linf": (nearest(lambda s: drawn(s, 12), (7.5, None), "linf"), 89),
    "l1 in a narrow range": (nearest(lambda s: drawn(s, 8), (5, 5.125)), 64),
    "l1 under planes": (nearest(oblique, (2.25, None)), 18),
    "linf under planes": (nearest(oblique, (None, 1.5), "linf"), 109),
    "l1 to a costly softmax": (nearest(lambda s: shares(s, WARY, link="softmax"), "b"), 144),
    "dependence": (asking(ta.dependence, lambda s: drawn(s, 12), "x"), 15),
    "dependence with refusals": (
        asking(ta.dependence, lambda s: drawn(s, refusing=0.3), "y", **GAPS),
        28,
    ),
    "dependence of a softmax": (
        asking(ta.dependence, lambda s: shares(s, link="softmax"), "z", of="c"),
        9,
    ),
    "dependence under planes": (asking(ta.dependence, slanted, "y"), 326),
    "seldom a fall": (asking(ta.dependence, rising, "x"), 18),
    "seldom a fall, and refusals": (
        asking(ta.dependence, lambda s: rising(s, refusing=0.3), "x", **GAPS),
        98,
    ),
    "planes and refusals": (
        asking(ta.dependence, lambda s: drawn(s, 2, 2, linear=0.6, refusing=0.5), "x", **GAPS),
        153,
    ),
    "a sharper softmax": (
        asking(ta.equivalent, lambda s: sharper(shares(s, n_trees=3, link="softmax"))),
        438,
    ),
    "another link": (asking(ta.equivalent, lambda s: linked(drawn(s, 3)), tolerance=0.2), 379),
    "another offset": (
        asking(ta.equivalent, lambda s: shifted(drawn(s, offset=2)), tolerance=0.3),
        8,
    ),
    "other losses": (asking(ta.equivalent, lambda s: (shares(s), shares(s, WARY))), 50),
    "fewer trees": (asking(ta.equivalent, lambda s: (drawn(s, 3), drawn(s, 5)), tolerance=1.9), 8),
    "shares of another total": (
        asking(
            ta.equivalent,
            lambda s: (shares(s, n_trees=2), shares(s, n_trees=2, weights=[2, 2])),
            **VALUES,
        ),
        1596,
    ),
    "reshaped numbers": (asking(ta.equivalent, lambda s: reshaped(drawn(s))), 72),
    "reshaped labels": (asking(ta.equivalent, lambda s: reshaped(shares(s))), 24),
    "reshaped refusals": (
        asking(ta.equivalent, lambda s: reshaped(drawn(s, 3, refusing=0.3)), **GAPS),
        61,
    ),
    "nearly one label": (asking(ta.equivalent, lambda s: heavier(shares(s), 1 + 2**-10)), 220),
    "another label": (asking(ta.counterexample, lambda s: heavier(logistic(s), 1.5)), 54),
    "close shares": (
        asking(ta.equivalent, lambda s: heavier(shares(s, n_trees=3)), **VALUES, tolerance=0.03),
        3274,
    ),
    "close logistics": (
        asking(ta.equivalent, lambda s: heavier(logistic(s)), **VALUES, tolerance=0.025),
        27,
    ),
}


@pytest.mark.parametrize(("ask", "steps"), QUESTIONS.values(), ids=QUESTIONS)
def test_a_question_takes_so_many_steps(ask, steps, surveys):
    for seed in range(4):
        ask(seed, budget=2 * steps)
    assert len(surveys) == steps


@pytest.mark.parametrize("name", ["l1", "seldom a fall", "reshaped labels", "nearly one label"])
def test_the_parts_of_a_question_share_one_budget(name, surveys):
    ask, _ = QUESTIONS[name]
    ask(0)
    steps = len(surveys)
    for budget in 1, 2, 3, steps // 2, steps - 1:
        surveys.clear()
        with suppress(ta.BudgetError):
            ask(0, budget=budget)
        assert len(surveys) == budget


def test_an_unproved_range_is_on_the_scale_of_the_link():
    model = drawn(0, n_trees=12)
    plain, linked = (ta.output_range(own, budget=15) for own in (model, evolve(model, link="exp")))
    assert not linked.proved
    assert [linked.low, linked.high] == pytest.approx(np.exp([plain.low, plain.high]))


def progress(ask, seed, budget):
    """What a budget buys: nothing, a row that is not proved nearest, or the whole answer."""
    try:
        return "!" if getattr(ask(seed, budget=budget), "proved", True) else "?"
    except ta.BudgetError:
        return "."


@pytest.mark.parametrize(
    ("name", "seed", "bought"),
    [
        ("l1", 0, "....................!!"),
        ("l2", 1, ".............?!??????!!"),
        ("linf", 2, "......................?????????????????????????????????!!"),
        ("reshaped labels", 0, ".........!!"),
        ("another label", 0, "..............!!"),
    ],
)
def test_what_each_budget_from_one_up_buys(name, seed, bought):
    ask, _ = QUESTIONS[name]
    assert "".join(progress(ask, seed, 1 + more) for more in range(len(bought))) == bought
