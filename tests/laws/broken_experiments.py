import treealg as ta


def fresh_folds_for_each_learner(data, learners, seed, **settings):
    tables = [
        ta.cross_validate(data, {name: learner}, seed=seed + number, **settings)
        for number, (name, learner) in enumerate(learners.items())
    ]
    return ta.Table(tables[0].columns, [row for table in tables for row in table.rows])


def the_first_tree_for_all(learner, data, samples):
    return [learner(data.take(samples[0]))] * len(samples)


BROKEN = {
    "learners_get_the_same_folds": fresh_folds_for_each_learner,
    "trees_grown_together_equal_trees_grown_apart": the_first_tree_for_all,
}
