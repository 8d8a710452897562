"""A preset is growth under some settings, and then a pipeline of steps from tree to tree."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from toolz import pipe

from treealg.core.tree import Tree
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset
from treealg.growth.grow import Settings, grow


class Plan(NamedTuple):
    """What to grow a tree from, under which settings, and the steps to take with it then."""

    data: Dataset
    settings: Settings
    steps: Sequence[Callable[[Tree], Tree]] = ()


def preset[**P](plan: Callable[P, Plan]) -> Callable[P, Tree]:
    """The learner that carries out a plan. Knowing the plan lets folds be grown together."""

    @functools.wraps(plan)
    def learner(*args: P.args, **kwargs: P.kwargs) -> Tree:
        data, settings, steps = plan(*args, **kwargs)
        tree: Tree = pipe(data, functools.partial(grow, **settings), *steps)
        return tree

    PLANS[learner] = plan
    vars(learner)["__signature__"] = inspect.signature(plan).replace(return_annotation=Tree)
    return learner


PLANS: dict[object, Callable[..., Plan]] = {grow: lambda data, **given: Plan(data, over({}, given))}
"""The function that gives each preset's plan."""


def over(preset: Settings, settings: Mapping[str, Any]) -> Settings:
    """A learner's settings with the caller's on top, where None leaves the learner's own."""
    given = {name: v for name, v in settings.items() if v is not None or name not in preset}
    return {**preset, **given}  # type: ignore[typeddict-item]


def under_costs(data: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """The data under the settings' priors and loss, which pruning follows too, and the rest."""
    rest = settings.copy()
    return with_costs(data, priors=rest.pop("priors", None), loss=rest.pop("loss", None)), rest
