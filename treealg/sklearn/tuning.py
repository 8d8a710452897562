"""The settings inside a configured part, under scikit-learn's `outer__inner` names."""

import inspect
from functools import partial
from typing import Any

from toolz import curry

from treealg.growth.grow import Settings
from treealg.runtime.errors import unknown
from treealg.runtime.parts import Part, name_of


def inner_settings(value: Any) -> dict[str, Any]:
    """The settings of a part, partial or curry, and theirs: `impurity__q` in `gain(tsallis(2))`."""
    own = value.settings if isinstance(value, Part) else {}
    own = value.keywords if isinstance(value, partial | curry) else own
    below = {f"{n}__{k}": v for n, item in own.items() for k, v in inner_settings(item).items()}
    return own | below


def short_names(value: Any) -> dict[str, str]:
    """The full name of each setting, by that name and, if only one ends so, by its last word."""
    names = list(inner_settings(value))
    ends = [name.rpartition("__")[2] for name in names]
    return {e: n for e, n in zip(ends, names) if ends.count(e) == 1} | dict(zip(names, names))


def with_settings(value: Any, changes: dict[str, Any]) -> Any:
    """The part with settings changed, outer ones first. The part itself stays as it is."""
    keywords = {name: name for name in _keywords(value)}
    outermost = {*inner_settings(value), *keywords}
    for name in sorted(changes, key=lambda name: (name not in outermost, name.count("__"))):
        names = keywords | short_names(value)
        if name not in names:
            raise unknown(f"{name_of(value)} setting", name, names)
        outer, _, inner = names[name].partition("__")
        new = changes[name]
        if inner:
            new = with_settings(inner_settings(value)[outer], {inner: new})
        value = _replaced(value, **{outer: new})
    return value


def _keywords(value: Any) -> list[str]:
    """The settings that a function takes after its subject. `**settings` are those of `grow`."""
    if not inspect.isfunction(value) and not isinstance(value, partial | curry):
        return []
    names: list[str] = []
    for parameter in list(inspect.signature(value).parameters.values())[1:]:
        is_rest = parameter.kind is parameter.VAR_KEYWORD
        names += Settings.__annotations__ if is_rest else [parameter.name]
    return names


def _replaced(value: Any, /, **settings: Any) -> Any:
    if isinstance(value, Part):
        return value.replace(**settings)
    return value.bind(**settings) if isinstance(value, curry) else partial(value, **settings)
