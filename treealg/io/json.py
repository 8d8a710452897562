"""Saving a tree or an ensemble as JSON, and loading it."""

import json
import reprlib
from typing import Any

from treealg.core.ensemble import Model
from treealg.core.tree import memoised
from treealg.core.validity import first_fault, validate
from treealg.runtime.errors import BadTypeError, BadValueError, BudgetError, require_number
lazy from treealg.io.records import CONVERTER, described, document_of, model_of

FORMAT, VERSION = "treealg", 2


def _refuse(value: object) -> None:
    raise BadValueError(f"JSON cannot hold {value!r}. Give names and na_values as text or numbers.")


_encode = json.JSONEncoder(check_circular=False, separators=(",", ":"), default=_refuse).encode


def to_plain(tree: Model) -> dict[str, Any]:
    """What `to_json` writes and a pickle holds, as dicts and lists. It names no class."""
    content = CONVERTER.unstructure(document_of(validate(tree)))
    return {"format": FORMAT, "version": VERSION, **content}


def from_plain(document: Any) -> Model:
    """The tree of a plain form in any version, which is used up. It is not yet validated."""
    content = _content(document)
    try:
        return model_of(content)
    except Exception as error:
        raise _damaged(described(error)) from None


def to_json(tree: Model) -> str:
    """A tree or an ensemble as standard JSON in ASCII, with a line for each node.

    `from_json(to_json(tree)) == tree`, to the last bit of every number. Takes linear time.

    >>> print(ta.to_json(ta.Tree(ta.Schema([]), ta.Leaf(0.5))))
    {"format":"treealg","version":2,
    "schema":{"features":[],"target":"y","classes":null,"loss":null,"estimand":{"kind":"mean"}},
    "nodes":[
    {"value":0.5}
    ]}
    """
    return _laid_out(to_plain(tree)) + "\n"


def _laid_out(record: dict[str, Any]) -> str:
    """An object with a line for each schema and node in it."""
    writers: dict[str, Any] = {"nodes": _encode, "schemas": _encode, "trees": _laid_out}
    fields = []
    for name, value in record.items():
        if name in writers:
            items = ",\n".join(map(writers[name], value))
            fields.append(f'\n"{name}":[\n{items}\n]')
        else:
            starts_line = name == "link" or isinstance(value, dict)
            fields.append("\n" * starts_line + f'"{name}":{_encode(value)}')
    return f"{{{','.join(fields)}}}"


def from_json(text: str | bytes, *, max_size: int | None = None) -> Model:
    """The valid model that `to_json` wrote. Loading runs no code, and takes linear time.

    Given `max_size`, a text of more characters than that is refused unread.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> ta.from_json(ta.to_json(tree)) == tree
    True
    """
    tree = from_plain(_parsed(text, max_size))
    if fault := memoised(tree, first_fault):
        raise _damaged(fault.rstrip("."))
    return tree


def _damaged(fault: str) -> BadValueError:
    return BadValueError(f"This saved tree is damaged: {fault}. Save it again with to_json.")


def _parsed(text: str | bytes, max_size: int | None) -> Any:
    if not isinstance(text, str | bytes):
        raise BadTypeError(
            f"from_json takes JSON text, not {type(text).__name__}. For a file, write "
            "from_json(Path(name).read_text())."
        )
    if max_size is not None:
        require_number("max_size", max_size, whole=True)
    if max_size is not None and len(text) > max_size:
        raise BudgetError(
            f"The JSON has {len(text):,} characters, and the limit is max_size={max_size:,}. "
            "Raise it if you trust the file."
        )
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadValueError(
            f"The text {reprlib.repr(text)} is not JSON that can be read: {error}. Pass the whole "
            "of what to_json wrote, not the name of its file."
        ) from None


def _content(found: Any) -> dict[str, Any]:
    """The rest of a file, as the present version has it."""
    if not isinstance(found, dict) or found.pop("format", None) != FORMAT:
        raise BadValueError(
            f'This is not a saved tree: it lacks "format": "{FORMAT}". Save one with to_json.'
        )
    version = found.pop("version", None)
    if type(version) is not int or version < 1:
        raise _damaged(f"its version is {reprlib.repr(version)}")
    if version > VERSION:
        raise BadValueError(
            f"This tree was saved in version {version} of the format, which is newer than this "
            f"treealg's version {VERSION}. Upgrade treealg to load it."
        )
    if version == 1 and isinstance(found.get("schema"), dict):
        # Version 1 had no estimand, and took every value for a mean or for class shares.
        found["schema"]["estimand"] = {"kind": "mean"}
    return found
