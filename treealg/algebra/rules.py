"""Between a tree and its rules."""

from treealg.core.lowering import as_rule_set, checked
from treealg.core.outputs import prediction_of
from treealg.core.reports import Table
from treealg.core.rules import rule_test
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.render.text import confidence, support

_COLUMNS = ("rule", "conditions", "prediction", "value", "rows", "support", "confidence")


def rules(tree: Tree) -> Tree:
    """The tree as a flat rule set, one rule for each leaf. It predicts the same for every row.

    Takes linear time. `from_rules(rules(tree)) == tree`.

    >>> print(ta.rules(ta.id3(ta.datasets.play_tennis(), max_depth=1)))
    PlayTennis  [14 rows: 9 Yes, 5 No]
    IF Outlook = Sunny THEN No  [5 rows: 2 Yes, 3 No; support 35.7%, confidence 60.0%]
    IF Outlook = Overcast THEN Yes  [4 rows: 4 Yes; support 28.6%, confidence 100.0%]
    IF Outlook = Rain THEN Yes  [5 rows: 3 Yes, 2 No; support 35.7%, confidence 60.0%]
    """
    return as_rule_set(checked(tree))


def from_rules(tree: Tree) -> Tree:
    """A rule set or a rule list as an ordinary tree, which predicts the same for every row.

    A list can need exponentially many splits, and is refused beyond 50,000.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> ta.from_rules(ta.rules(tree)) == tree
    True
    """
    return checked(tree)


def rule_table(tree: Tree) -> Table:
    """One row for each rule, or for each leaf of an ordinary tree.

    Support is the rule's share of the data's weight, and confidence the share of its own weight
    that it labels rightly. Rules are numbered from 1, as `apply` numbers them.

    >>> ta.rule_table(ta.id3(ta.datasets.play_tennis()))["conditions"][:2]
    ('Outlook = Sunny AND Humidity = High', 'Outlook = Sunny AND Humidity = Normal')
    """
    schema, root = valid_tree(tree).schema, tree.root
    if not (test := rule_test(root)):
        return rule_table(rules(tree))
    rows = [
        (
            branch + 1,
            test.describe(branch, schema),
            prediction_of(schema, leaf.value),
            leaf.value,
            leaf.summary and leaf.summary.rows,
            support(root, leaf),
            confidence(schema, leaf),
        )
        for branch, leaf in enumerate(root.children)
    ]
    return Table(_COLUMNS, rows)
