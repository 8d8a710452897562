import treealg as ta


def always_to_means(tree, data):
    return ta.refit(ta.Tree(data.schema, tree.root), data=data)


def idle_unless_pruning(function, **arguments):
    if arguments.get("prune") is False:
        return function(arguments["data"], prune=False)
    return function(**arguments)


BROKEN = {
    "refitting_to_the_training_data_changes_nothing": always_to_means,
    "no_setting_is_ignored": idle_unless_pruning,
}
