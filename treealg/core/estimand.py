"""The record of what a tree's values estimate."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

from attrs import evolve, field, frozen
from attrs.converters import optional

from treealg.core.plain import plain, plain_tuple
from treealg.runtime.errors import BadValueError, require_number, unknown

Kind = Literal["mean", "median", "quantile", "rate", "own"]


@frozen
class Estimand:
    """What a tree's values estimate, and so which loss judges them. It is `schema.estimand`.

    The `kind` is the target's "mean" (for classes their shares, under any `priors`), its "median",
    its `q`-"quantile", its Poisson "rate", or something of the user's "own". Values are `derived`
    if they are a function of those estimates. That is an `own_value` if it was the `value` of the
    user's statistics, which a tree cannot keep. They are `constrained` if `monotonic=` or a
    `State` had the last word on them.

    >>> data = ta.dataset({"x": [0, 1], "y": [1.5, 4.0]}, target="y")
    >>> ta.grow(data, criterion=ta.quantile_loss(0.9)).schema.estimand
    Estimand(kind='quantile', q=0.9, priors=None, derived=False, own_value=False,
             constrained=False)
    """

    kind: Kind = "mean"
    q: float | None = field(default=None, converter=plain)
    priors: tuple[float, ...] | None = field(default=None, converter=optional(plain_tuple))
    derived: bool = field(default=False, converter=bool)
    own_value: bool = field(default=False, converter=bool)
    constrained: bool = field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise unknown("kind of estimand", self.kind, get_args(Kind))
        if self.kind == "quantile":
            require_number("q", self.q, 1e-6, 1 - 1e-6)
        elif self.q is not None:
            raise BadValueError(f'`q` is for the kind "quantile", not {self.kind!r}. Drop it.')


def common_estimand(estimands: Iterable[Estimand]) -> Estimand:
    """What values estimate that come from several trees.

    A rate is a mean, so the two mix. A quantile mixed with anything else has no built-in loss.
    """
    everyone = list(estimands)
    marks: dict[str, Any] = {
        mark: any(getattr(each, mark) for each in everyone)
        for mark in ("derived", "own_value", "constrained")
    }
    if len({(each.kind, each.q, each.priors) for each in everyone}) == 1:
        return evolve(everyone[0], **marks)
    are_means = all(each.kind in ("mean", "rate") for each in everyone)
    return evolve(Estimand("mean" if are_means else "own", **marks), derived=True)
