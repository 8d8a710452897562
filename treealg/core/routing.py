"""Where a split sends a row that its test cannot answer."""

from attrs import field, frozen

from treealg.core.plain import plain_tuple
from treealg.core.tests import Test


@frozen
class Surrogate:
    """A test that stands in for a split's own.

    Its branch i leads to the split's child `branches[i]`, or nowhere if that is None.

    >>> ta.Surrogate(ta.Threshold("height", 170), [1, 0]).branches
    (1, 0)
    """

    test: Test
    branches: tuple[int | None, ...] = field(converter=plain_tuple)


@frozen
class Routing:
    """The first surrogate that can place the row decides. Failing that, `shares` divide it.

    There is a share for each child, and they add up to 1. A single share of 1 moves the row
    whole, and no shares at all refuse it. A split may have one child more than its test has
    branches: only missing values reach that one.

    >>> ta.Routing([0.6, 0.4]).is_fractional, ta.Routing([0, 1]).whole_branch
    (True, 1)
    """

    shares: tuple[float, ...] = field(default=(), converter=plain_tuple)
    surrogates: tuple[Surrogate, ...] = field(default=(), converter=plain_tuple)

    @property
    def is_fractional(self) -> bool:
        """Whether the shares send a row down several branches."""
        return len(self.shares) - self.shares.count(0) > 1

    @property
    def whole_branch(self) -> int | None:
        """The one child to which the shares send a whole row, if they do."""
        if self.is_fractional or not self.shares:
            return None
        return self.shares.index(max(self.shares))


REFUSE = Routing()
