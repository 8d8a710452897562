from attrs import evolve

import treealg as ta


def with_all_levels_known(model, known):
    """Takes a level that one tree lacks for one of its own."""
    members = [ta.restrict(tree, _own(tree.schema, known)) for tree in model]
    return evolve(model, trees=members)


def _own(schema, known):
    levels = {name: getattr(schema[name], "levels", None) for name in known if name in schema.names}
    return {
        name: known[name] if own is None or known[name] in own else own[0]
        for name, own in levels.items()
    }


def moving_gaps_whole(model, table):
    return ta.margin(
        evolve(model, trees=[ta.route_missing(tree, by="majority") for tree in model]), table
    )


BROKEN = {
    "the_margin_is_the_weighted_sum": moving_gaps_whole,
    "a_tree_is_a_sum_of_one": lambda trees: ta.Ensemble(trees, weights=[0.5]),
    "a_sum_multiplies_out": lambda model: ta.as_tree(evolve(model, scale=1)),
    "a_restricted_sum_predicts_the_same": with_all_levels_known,
    "json_gives_back_the_same_sum": lambda model: ta.to_json(evolve(model, weights=None)),
    "sql_agrees_with_a_sum": lambda model, **how: ta.to_sql(model, **how).replace(" <= ", " < "),
}
