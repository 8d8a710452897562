"""The selector of a conditional inference tree (Hothorn, Hornik and Zeileis, 2006)."""

import numpy as np

from treealg.growth.contest import Contest, Selector
from treealg.growth.independence import limit_and_guarded
from treealg.runtime.arrays import Ints, first_best, lowest_tie
from treealg.runtime.errors import BadValueError, require_number
from treealg.runtime.parts import part


@part
def permutation_test(
    alpha: float = 0.05, *, tries: int | None = None, asymptotic: bool = False
) -> Selector:
    """Of the features that `log_p_values` finds significant at `alpha`, the most significant.

    With m features tested at a node, p counts as 1 - (1 - p)^m. Those that pass are ranked by the
    χ² limit, and with `asymptotic` the limit also decides which pass, as in partykit. How many
    candidates a feature has plays no part, but one that has none gives way to the next. With
    `tries`, the node stays a leaf once so many have had none.

    >>> data = ta.datasets.watermelon("3.0")
    >>> ta.grow(data, selector=ta.permutation_test(0.3)).root.test.feature
    'texture'
    >>> ta.grow(data, selector=ta.permutation_test(0.01)).n_leaves
    1
    """
    require_number("alpha", alpha, 0, 1)
    if tries is not None:
        require_number("tries", tries, 1, whole=True)

    @np.errstate(divide="ignore")
    def select(contest: Contest) -> Ints:
        if not contest.features:
            return np.full(len(contest.scores), -1)
        if contest.scores.shape[1] > len(contest.features):
            raise BadValueError(
                "permutation_test chooses among single features, so it would never take what "
                "oblique() or propose(adds=True) adds. Drop that splitter, or change the selector."
            )
        log_p, guarded = limit_and_guarded(contest.sample)
        n_tested = np.maximum(np.count_nonzero(~np.isnan(log_p), -1, keepdims=True), 1)
        level = -np.expm1(np.log1p(-alpha) / n_tested)
        is_significant = (log_p if asymptotic else guarded) <= np.log(level)
        has_split = contest.scores > -np.inf
        usable = np.where(is_significant & has_split, -log_p, 0)
        best = usable.max(-1)
        passed_over = np.count_nonzero(~has_split & (lowest_tie(-log_p) > best[:, None]), -1)
        return np.where((best > 0) & (passed_over < (tries or np.inf)), first_best(usable), -1)

    return select
