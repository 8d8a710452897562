"""Every other public operation, on a table of one size and of ten times that size."""

import pickle

import treealg as ta
from tests.benchmarks.tables import synthetic
from tests.benchmarks.timing import duration, heading, row, timed
from treealg.core.validity import known_valid


def calls(rows):
    """Each operation as a call. Those that memoise get a new Tree each time."""
    frame, y = synthetic(rows)
    data = ta.dataset(frame, y)
    grown = ta.grow(data)
    text, twin = ta.to_json(grown), pickle.loads(pickle.dumps(grown))
    whole, stump = ta.route_missing(grown, by="majority"), ta.truncate(grown, max_depth=2)
    return grown, {
        "grow": lambda: ta.grow(ta.dataset(frame, y)),
        "dataset": lambda: ta.dataset(frame, y),
        "equal_frequency": lambda: ta.equal_frequency(data, n_bins=10),
        "split_table": lambda: ta.split_table(data.take(slice(rows // 100))),
        "first predict": lambda: ta.predict(known_valid(ta.Tree(grown.schema, grown.root)), data),
        "score": lambda: ta.score(grown, data),
        "apply": lambda: ta.apply(grown, data),
        "flow": lambda: ta.flow(grown, data),
        "node_table": lambda: ta.node_table(grown),
        "validate": lambda: ta.validate(ta.Tree(grown.schema, grown.root)),
        "==": lambda: grown == twin,
        "pickle": lambda: pickle.loads(pickle.dumps(grown)),
        "to_text": lambda: ta.to_text(grown),
        "prune": lambda: ta.prune(grown, cost=lambda node, path, rows: min(node.summary.sums) + 1),
        "truncate": lambda: ta.truncate(grown, max_leaf_nodes=grown.n_leaves // 2),
        "pre_prune": lambda: ta.pre_prune(grown, validation=data),
        "prune_reduced_error": lambda: ta.prune_reduced_error(grown, validation=data),
        "prune_pessimistic": lambda: ta.prune_pessimistic(grown),
        "prune_pessimistic, raising": lambda: ta.prune_pessimistic(grown, data=data),
        "prune_cost_complexity": lambda: ta.prune_cost_complexity(grown, alpha=1 / rows),
        "pruning_path": lambda: ta.pruning_path(grown),
        "pruning_table": lambda: ta.pruning_table(grown),
        "smooth": lambda: ta.smooth(grown),
        "route_missing, majority": lambda: ta.route_missing(grown, by="majority"),
        "route_missing, surrogate": lambda: ta.route_missing(grown, by="surrogate", data=data),
        "map_leaves": lambda: ta.map_leaves(grown, max),
        "refit": lambda: ta.refit(grown, data=data),
        "restrict": lambda: ta.restrict(grown, {"x0": 0.0}),
        "simplify": lambda: ta.simplify(grown),
        "combine with 4 leaves": lambda: ta.combine(max, grown, stump),
        "equivalent": lambda: ta.equivalent(grown, twin),
        "disagreement with 4 leaves": lambda: ta.disagreement(grown, stump),
        "rules": lambda: ta.rules(known_valid(ta.Tree(grown.schema, grown.root))),
        "explain": lambda: ta.explain(grown, frame[:1]),
        "importance": lambda: ta.importance(grown),
        "to_json": lambda: ta.to_json(grown),
        "from_json": lambda: ta.from_json(text),
        "to_sql": lambda: ta.to_sql(whole),
        "to_dot": lambda: ta.to_dot(grown),
        "to_svg": lambda: ta.to_svg(grown),
    }


def operations():
    (small, few), (large, many) = calls(10_000), calls(100_000)
    sizes = [
        f"{rows} rows, {t.n_leaves:,} leaves" for rows, t in (("10,000", small), ("100,000", large))
    ]
    heading("Operations", "Operation", *sizes, "Growth in time", "Share of the fit")
    fit = timed(many["grow"])[0]
    for name in few:
        short, long = (timed(each[name], 0.3)[0] for each in (few, many))
        row(name, duration(short), duration(long), f"{long / short:.1f}", f"{long / fit:.2f}")
