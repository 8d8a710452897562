"""The records that the steps of reading and of growth hand to one another."""

from typing import dataclass_transform

import attrs


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(attrs.field,))
def record[T](cls: type[T]) -> type[T]:
    """A class whose fields never change, which the type checker enforces.

    Each depth of a tree makes some twenty of these. Guarding them at run time as well, as a
    frozen class or a named tuple does, would take three times as long.
    """
    return attrs.define(cls, eq=False, weakref_slot=False)
