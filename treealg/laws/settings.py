"""The law that a setting either acts or is refused."""

import inspect
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

import treealg
from treealg import reference
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.laws.law import law
from treealg.strategies import datasets, schemas


def examples(tree: Tree, data: Dataset) -> dict[str, Any]:
    """A sound value for each argument that a function needs, or that may make another idle."""
    return {
        **dict.fromkeys(["tree", "a", "b"], tree),
        **dict.fromkeys(["data", "validation", "table"], data),
        **dict.fromkeys(["alpha", "cp", "confidence"], 0.1),
        **dict.fromkeys(["prune", "raising", "mdl"], False),
        **dict.fromkeys(["cost", "risk", "impurity"], lambda *_: 0.0),
        "max_depth": 0,
        "max_leaf_nodes": 1,
        "m": 0,
        "by": "majority",
        "learners": grow,
        "folds": [row % 2 for row in range(len(data))],
        "row": data.take([0]),
    }


def settings_of(function: Callable[..., Any]) -> list[str]:
    """The optional arguments that are not flags, for which any value is true or false."""
    parameters = inspect.signature(function).parameters.values()
    optional = [p for p in parameters if p.default is not p.empty]
    return [p.name for p in optional if p.annotation not in (bool, bool | None)]


FUNCTIONS = [
    function
    for module in (treealg, reference)
    for function in (getattr(module, name) for name in module.__all__)
    if inspect.isfunction(function)
    and next(iter(inspect.signature(function).parameters), None) in ("tree", "data", "a")
    and settings_of(function)
]


def _call(function: Callable[..., Any], **arguments: Any) -> Any:
    return function(**arguments)


@st.composite
def _cases(draw: st.DrawFn) -> tuple[Callable[..., Any], list[str], Dataset]:
    function = draw(st.sampled_from(FUNCTIONS))
    given = [name for name in inspect.signature(function).parameters if draw(st.booleans())]
    data = draw(datasets(schemas(task="classification"), max_rows=8))
    assume(grow(data).root.children)
    return function, given, data


@law(_call, _cases(), domain="every public function of a tree or of data", equality="an error")
def no_setting_is_ignored(
    call: Callable[..., Any], function: Callable[..., Any], given: Collection[str], data: Dataset
) -> None:
    """Whatever else is given, each setting is read: junk in its place is an error."""
    parameters = inspect.signature(function).parameters
    others = {
        name: value
        for name, value in examples(grow(data), data).items()
        if name in parameters and (name in given or parameters[name].default is Parameter.empty)
    }
    for setting in settings_of(function):
        try:
            call(function, **others | {setting: object()})
        except TypeError, ValueError:
            continue
        raise AssertionError(f"{function.__name__} ignores {setting}= beside {list(others)}")
