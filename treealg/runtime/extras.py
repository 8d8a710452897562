"""Optional dependencies."""

from importlib.util import find_spec

from treealg.runtime.errors import TreeAlgError


class MissingExtraError(TreeAlgError, ImportError):
    """A module needs a package that is not installed.

    >>> issubclass(ta.MissingExtraError, ImportError)
    True
    """


def has_package(package: str) -> bool:
    """Whether a package can be imported."""
    return find_spec(package) is not None


def require_extra(extra: str, package: str) -> None:
    """Name the install command if a package that an extra provides is absent."""
    if not has_package(package):
        raise MissingExtraError(
            f"This part of treealg needs {package}. "
            f'In a clone of treealg, run pip install ".[{extra}]".',
            name=package,
        )
