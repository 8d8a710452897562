"""A new routing, checked by the laws: gaps go whole to the branch whose classes are most alike."""

import numpy as np

import treealg as ta
from treealg.laws import check_routing


def most_alike(junctions):
    known, weights = ta.proportions(junctions.sums), junctions.weights
    gaps = ta.proportions(junctions.missing + 1e-6 * junctions.sums.sum(1))
    distances = np.where(weights > 0, np.abs(known - gaps[:, None]).sum(-1), np.inf)
    return np.eye(weights.shape[1])[distances.round(9).argmin(-1)]


print(*check_routing(most_alike), sep="\n")

rng = np.random.default_rng(0)
debt = rng.uniform(size=1000)
repaid = np.where(debt < 0.8, "yes", "no")
debt[(debt > 0.8) & (rng.random(1000) < 0.5)] = np.nan  # Those who owe most often do not say.
data = ta.dataset({"debt": debt}, repaid)

fractional = ta.grow(data, max_depth=1)
rerouted = ta.route_missing(fractional, by=most_alike, data=data)
assert rerouted.root.routing == ta.grow(data, routing=most_alike).root.routing
print(f"accuracy: in shares {ta.score(fractional, data):.2f}, alike {ta.score(rerouted, data):.2f}")
