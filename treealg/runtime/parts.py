"""Configured parts that print as they were written, compare and pickle."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np
from attrs import asdict, frozen, has
from toolz import compose, curry
from toolz.functoolz import Compose


def name_of(value: object) -> str:
    """A part or a setting as someone would write it."""
    if isinstance(value, functools.partial | curry) and (value.args or value.keywords):
        return _call(value.func, value.args, value.keywords)
    if isinstance(value, Compose):
        return _call(compose, reversed([value.first, *value.funcs]), {})
    if inspect.isroutine(value) or isinstance(value, np.ufunc):
        return value.__name__
    return repr(value)


def _call(function: object, args: Iterable[object], kwargs: Mapping[str, object]) -> str:
    keywords = [f"{name}={name_of(value)}" for name, value in kwargs.items()]
    return f"{name_of(function)}({', '.join([*map(name_of, args), *keywords])})"


def _hashable(value: object) -> object:
    if isinstance(value, Mapping):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, set):
        return frozenset(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


class Part:
    """What a `part` factory `built`, which also remembers the call that built it."""

    __slots__ = ()
    factory: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    built: Any

    @property
    def settings(self) -> dict[str, Any]:
        """Every argument of the call by name, defaults included."""
        bound = self._bound()
        kinds = bound.signature.parameters
        named = {n: v for n, v in bound.arguments.items() if kinds[n].kind != kinds[n].VAR_KEYWORD}
        return named | bound.kwargs

    def replace(self, **settings: Any) -> Any:
        """The part that the same factory builds with some settings changed."""
        bound = self._bound()
        others = {name: value for name, value in settings.items() if name not in bound.arguments}
        bound.arguments.update(settings)
        return self.factory(*bound.args, **bound.kwargs | others)

    def _bound(self) -> inspect.BoundArguments:
        bound = inspect.signature(self.factory).bind(*self.args, **self.kwargs)
        bound.apply_defaults()
        return bound

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Part):
            return NotImplemented
        same_settings = _hashable(self.settings) == _hashable(other.settings)
        return self.factory is other.factory and same_settings

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.factory, _hashable(self.settings)))

    def __repr__(self) -> str:
        return _call(self.factory, self.args, self.kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(self.factory, *self.args, **self.kwargs), ()


@frozen(eq=False, slots=False)
class _Function:
    """A function as a value, since Python's own cannot be subclassed."""

    function: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.function, name)


@functools.cache
def _as_part(cls: type) -> type:
    """The subclass for configured instances. A changed copy of one is no longer what was called."""
    unconfigured = lambda _, *args, **kwargs: cls(*args, **kwargs)  # noqa: E731
    return type(cls.__name__, (Part, cls), {"__new__": unconfigured})


def part[**P, T](factory: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function that builds an impurity, a criterion or any other part.

    What it returns then works as before, and also prints, compares and pickles as the call. A
    Criterion, a Splitter or any other attrs value is still an instance of its class.

    >>> @ta.part
    ... def power(q):
    ...     return lambda p: 1 - (p**q).sum(-1)
    >>> ta.gain(power(3)), power(3) == power(q=3)
    (gain(power(3)), True)
    """

    @functools.wraps(factory)
    def configure(*args: P.args, **kwargs: P.kwargs) -> T:
        built = unwrapped(factory(*args, **kwargs))
        value: Any = built if has(type(built)) else _Function(built)
        configured: Any = object.__new__(_as_part(type(value)))  # type: ignore[arg-type]
        call = {"factory": configure, "args": args, "kwargs": kwargs, "built": built}
        for name, item in (asdict(value, recurse=False) | call).items():
            object.__setattr__(configured, name, item)
        return cast(T, configured)

    return configure


def unwrapped[T](value: T) -> T:
    """What a part stands for. Anything else stands for itself."""
    return cast(T, value.built) if isinstance(value, Part) else value
