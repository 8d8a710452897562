"""The laws that treealg obeys, each a named function that can be run on one's own code too."""

from treealg.runtime.extras import require_extra

require_extra("laws", "hypothesis")

from treealg.laws.checks import check_criterion, check_impurity, check_pruner, check_routing
from treealg.laws.law import Law, all_laws, law

__all__ = [
    "check_impurity",
    "check_criterion",
    "check_pruner",
    "check_routing",
    "Law",
    "all_laws",
    "law",
]
