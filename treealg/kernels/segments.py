"""Steps that kernels share. A segment is one column at one node."""

from treealg.kernels.compiling import U, pasted, step
from treealg.kernels.layouts import COLUMN, GAP, LEADS, NEXT, OPERATION, START, WIDTH
from treealg.runtime.arrays import Array

STEEPEST = 1e250
"""The slope of sums with no extent, such as a gradient whose Hessian is 0."""


@pasted
def segment_of(order: Array, starts: Array, node: int, column: int) -> Array:
    """A segment's items in an order."""
    items: Array = order[U(column)][U(starts[U(node)]) : U(starts[U(node + 1)])]
    return items


@step
def count_entries(starts: Array, nodes: Array) -> tuple[int, int]:
    """The entries of some segments, which bound their cuts and levels: in all, and at most."""
    count = largest = 0
    for node in nodes:
        size = starts[U(node + 1)] - starts[U(node)]
        count, largest = count + size, max(largest, size)
    return count, largest


@step
def count_known(items: Array) -> int:
    """How many of a segment's items come before its gaps."""
    known = len(items)
    while known and items[U(known - 1)] & GAP:
        known -= 1
    return known


@step
def slope(sums: Array, are_classes: bool) -> float:
    """The mean response of two sums: the second class's share, or the second over the first."""
    extent = sums[0] + sums[1] if are_classes else sums[0]
    return float(sums[1] / max(extent, abs(sums[1]) / STEEPEST + 1e-300))


@step
def owner_of(offsets: Array, candidate: int) -> int:
    """The segment whose offsets enclose a candidate."""
    low, high = 0, len(offsets) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if offsets[middle] <= candidate else (low, middle)
    return low


@step
def note_test(records: Array, test: int, operation: int, column: int, start: int) -> None:
    """Fill in the record of a test with two branches and no surrogates."""
    records[test, OPERATION], records[test, COLUMN], records[test, START] = operation, column, start
    records[test, LEADS], records[test, NEXT], records[test, WIDTH] = -1, -1, 2


@step
def sort_by(values: Array, items: Array, mask: int) -> None:
    """Shell's sort of items by `values[item & mask]`, and then by the items themselves."""
    stride = 1
    while stride < len(items) // 9:
        stride = 3 * stride + 1
    while stride:
        for end in range(stride, len(items)):
            item, at, x = items[U(end)], end, values[U(items[U(end)] & mask)]
            while at >= stride:
                before = items[U(at - stride)]
                if values[U(before & mask)] < x or (
                    values[U(before & mask)] == x and before < item
                ):
                    break
                items[U(at)], at = before, at - stride
            items[U(at)] = item
        stride //= 3
