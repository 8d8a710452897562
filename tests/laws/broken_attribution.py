from attrs import evolve

import treealg as ta


def moving_gaps_whole(function):
    def broken(model, *given, **settings):
        whole = [ta.route_missing(tree, by="majority") for tree in model]
        return function(evolve(model, trees=whole), *given, **settings)

    return broken


def sharing_equally(model, table):
    """Adds up, and has the right base value."""
    found = ta.shap_values(model, table)
    return evolve(found, values=0 * found.values + found.values.mean(1, keepdims=True))


BROKEN = {
    "shap_with_a_background_is_shapleys_formula": moving_gaps_whole(ta.shap_values),
    "shap_without_a_background_is_shapleys_formula": sharing_equally,
    "partial_dependence_is_the_mean_over_the_background": lambda model, chosen, background: (
        ta.partial_dependence(model, chosen, background=background[:1])
    ),
    "partial_dependence_without_a_background_divides_by_covers": lambda model, chosen: (
        ta.partial_dependence(evolve(model, weights=None), chosen)
    ),
}
