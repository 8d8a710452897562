import treealg as ta


def without_the_last_region(a, b):
    return list(ta.disagreement(a, b))[:-1]


BROKEN = {"oblique_trees_disagree_where_exact_arithmetic_says": without_the_last_region}
