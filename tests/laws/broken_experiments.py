import treealg as ta


def fresh_folds_for_each_learner(data, learners, seed, **settings):
    tables = [
        ta.cross_validate(data, {name: learner}, seed=seed + number, **settings)
        for number, (name, learner) in enumerate(learners.items())
    ]
    return ta.Table(tables[0].columns, [row for table in tables for row in table.rows])


BROKEN = {"learners_get_the_same_folds": fresh_folds_for_each_learner}
