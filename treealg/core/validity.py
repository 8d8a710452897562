"""What makes a tree well formed."""

import math
import reprlib
import sys
from collections.abc import Iterator
from itertools import chain

from treealg.core.conditions import Condition, Interval, Levels
from treealg.core.ensemble import Ensemble, Model
from treealg.core.nodes import Leaf, Node, Split, Summary, walk
from treealg.core.paths import with_paths
from treealg.core.plain import Value, is_number, plain
from treealg.core.routing import REFUSE, Routing, Surrogate
from treealg.core.rules import RuleList, RuleSet, rule_test
from treealg.core.schema import Continuous, Discrete, Schema
from treealg.core.terms import sum_faults
from treealg.core.tests import Linear, Partition, Test, Threshold
from treealg.core.tree import Tree, memoised, remembering, require_tree
from treealg.runtime.errors import BadValueError, listed

_LARGEST = sys.float_info.max

_DEEPEST_VALUE = 32
"""Python compares, hashes and prints nested tuples by recursion."""

_LARGEST_COUNT = 2**53
"""Arrays hold a larger integer inexactly, or not as a number at all."""


def validate[M: Model](tree: M) -> M:
    """The tree or ensemble itself if it is well formed, or else an error that names the fault.

    >>> schema = ta.Schema([ta.Nominal("sky", ["sun", "cloud", "rain"])])
    >>> split = ta.Split(ta.Partition("sky", ["sun", "rain"]), [ta.Leaf(1), ta.Leaf(0)])
    >>> ta.validate(ta.Tree(schema, split))
    Traceback (most recent call last):
    treealg.runtime.errors.BadValueError: The node at path () is not valid: no branch takes ...
    """
    if fault := memoised(tree, first_fault):
        raise BadValueError(fault)
    return tree


def valid_tree(tree: Tree) -> Tree:
    """`validate`, where an ensemble will not do."""
    require_tree(tree)
    return validate(tree)


def first_fault(model: Model) -> str | None:
    """What is wrong with a tree or an ensemble, if anything."""
    for fault in _schema_faults(model.schema):
        return f"The schema is not valid: {fault}."
    return _fault_of_sum(model) if isinstance(model, Ensemble) else _fault_of_tree(model)


def _fault_of_sum(model: Ensemble) -> str | None:
    for number, tree in enumerate(model):
        if fault := memoised(tree, first_fault):
            return f"Tree {number} of the ensemble: {fault}"
    return next((f"The ensemble is not valid: {fault}." for fault in sum_faults(model)), None)


def _fault_of_tree(tree: Tree) -> str | None:
    root = tree.root
    if isinstance(root, Split) and (test := rule_test(root)):
        for fault in chain(_rule_faults(tree.schema, root, test), _value_faults(root)):
            return f"The rules are not valid: {fault}."
    for node in root.children if rule_test(root) else walk(root):
        for fault in _node_faults(tree.schema, node):
            path = next(path for path, found in with_paths(root) if found is node)
            return f"The node at path {path} is not valid: {fault}."
    return None


def known_valid[M: Model](tree: M) -> M:
    """A model that treealg built from valid parts, marked so that its first use skips the check."""
    for member in tree if isinstance(tree, Ensemble) else ():
        known_valid(member)
    return remembering(tree, first_fault, None)


def require_value(value: object) -> Value:
    """What a user's function returned, as a node's value."""
    if not _is_plain(value := plain(value)):
        raise BadValueError(
            f"The function returned {value!r}, which a node cannot hold. Return numbers other "
            "than NaN, text, truth values, or tuples or arrays of them."
        )
    return value


def require_condition(schema: Schema, condition: Condition) -> Condition:
    """A user's condition, unless it does not fit the schema."""
    for fault in _condition_faults(schema, condition):
        raise BadValueError(f"The condition is not valid: {fault}.")
    return condition


def _is_plain(value: Value, room: int = _DEEPEST_VALUE) -> bool:
    if isinstance(value, tuple):
        return room > 0 and all(_is_plain(item, room - 1) for item in value)
    return value is None or isinstance(value, (str, bool)) or _is_real(value)


def _is_real(value: object) -> bool:
    """Whether a value is a number other than NaN, and not an integer too large for any float."""
    if isinstance(value, float):
        return value == value
    return isinstance(value, int) and is_number(value) and abs(value) <= _LARGEST


def _is_amount(value: object) -> bool:
    most = _LARGEST_COUNT if isinstance(value, int) else _LARGEST
    return isinstance(value, (float, int)) and 0 <= value <= most


def _schema_faults(schema: Schema) -> Iterator[str]:
    if not all(isinstance(name, str) for name in schema.names):
        yield f"feature names must be text, and these are {listed(schema.names)}"
    declared = [feature.levels for feature in schema.features if isinstance(feature, Discrete)]
    for level in chain(*declared, schema.classes or ()):
        if not isinstance(level, str | bool) and not _is_real(level):
            yield f"levels and classes are text, numbers or truth values, not {level!r}"
    if schema.loss is not None:
        size = len(schema.classes or ())
        is_square = [isinstance(row, tuple) and len(row) for row in schema.loss] == [size] * size
        if not is_square or not all(map(_is_amount, chain(*schema.loss))):
            yield f"the loss must be {size} by {size} finite costs that are not negative"
    kind, priors = schema.estimand.kind, schema.estimand.priors
    if schema.classes and kind not in ("mean", "own"):
        yield f"classes have no {kind}"
    if priors is not None and not (
        len(priors) == len(schema.classes or ()) and all(map(_is_amount, priors)) and any(priors)
    ):
        yield "the priors must be a finite number from 0 up for each class, and not all 0"


def _rule_faults(schema: Schema, split: Split, test: RuleSet | RuleList) -> Iterator[str]:
    if isinstance(test, RuleSet):
        if not isinstance(test.skeleton, Leaf | Split):
            yield f"the skeleton of a RuleSet is a node, not {test.skeleton!r}"
        for node in walk(test.skeleton):
            yield from _node_faults(schema, node)
    else:
        if not test.rules or test.rules[-1]:
            yield "a RuleList ends with its default, a rule with no conditions"
        for condition in chain(*test.rules):
            yield from _condition_faults(schema, condition)
        tested = [getattr(condition, "subject", None) for condition in chain(*test.rules)]
        if untested := [subject for subject in test.needs if subject not in tested]:
            yield f"the default needs {listed(untested)}, which no rule tests"
    are_leaves = all(isinstance(child, Leaf) for child in split.children)
    if len(split.children) != test.n_branches or not are_leaves or split.routing != REFUSE:
        yield f"they need one Leaf for each rule, {test.n_branches} in all, and no routing"


def _condition_faults(schema: Schema, condition: object) -> Iterator[str]:
    if isinstance(condition, Levels):
        feature = schema[condition.subject] if condition.subject in schema.columns else None
        if not isinstance(feature, Discrete) or not condition.levels <= set(feature.levels):
            yield f"{condition!r} must list levels of one of the schema's features"
    elif isinstance(condition, Interval):
        subject, ends = condition.subject, [condition.low or 0, condition.high]
        test = Threshold(subject, 0) if isinstance(subject, str) else Linear(subject, 0)
        yield from faults_of_test(schema, test)
        if not all(map(_is_real, ends)):
            yield f"the ends of {condition!r} must be numbers"
    else:
        yield f"{condition!r} is not an Interval or Levels"
        return
    if condition.missing not in (0, 1):
        yield f"`missing` must be 0 or 1 in {condition!r}"


def _node_faults(schema: Schema, node: Node) -> Iterator[str]:
    yield from _value_faults(node)
    if isinstance(node, Split):
        yield from _split_faults(schema, node)


def _value_faults(node: Node) -> Iterator[str]:
    if not _is_plain(node.value):
        yield (
            f"its value {reprlib.repr(node.value)} is not made of numbers other than NaN, text "
            f"and tuples, nested at most {_DEEPEST_VALUE} deep"
        )
    summary = node.summary
    if summary is not None and not (
        isinstance(summary, Summary)
        and _is_amount(summary.rows)
        and _is_amount(summary.weight)
        and all(map(_is_real, summary.sums))
    ):
        yield (
            f"its summary {summary!r} must be a Summary of numbers, with no negative size, and "
            "a size past 2**53 as a float"
        )


def _split_faults(schema: Schema, split: Split) -> Iterator[str]:
    yield from faults_of_test(schema, split.test)
    for child in split.children:
        if not isinstance(child, Node):
            yield f"its child {child!r} is not a node; write Leaf({child!r})"
    count, branches = len(split.children), split.test.n_branches
    if count not in (branches, branches + 1):
        yield f"its test has {branches} branches, but it has {count} children"
    yield from _routing_faults(schema, split.routing, count)
    if count > branches and not any(split.routing.shares[branches:]):
        yield f"its test has {branches} branches, and no missing value goes to child {branches}"


def _routing_faults(schema: Schema, routing: Routing, count: int) -> Iterator[str]:
    if not isinstance(routing, Routing):
        yield f"its routing must be a Routing, such as Routing([0.5, 0.5]), not {routing!r}"
    shares = routing.shares
    if shares and not (
        len(shares) == count and all(map(_is_amount, shares)) and math.isclose(sum(shares), 1)
    ):
        yield f"its shares {shares} must be {count} numbers from 0 up that add up to 1"
    for surrogate in routing.surrogates:
        if not isinstance(surrogate, Surrogate):
            yield f"its surrogate {surrogate!r} must be a Surrogate(test, branches)"
        yield from faults_of_test(schema, surrogate.test)
        leads_well = set(surrogate.branches) <= {None, *range(count)}
        if len(surrogate.branches) != surrogate.test.n_branches or not leads_well:
            yield f"each branch of {surrogate!r} must lead to one of {count} children, or to None"


def faults_of_test(schema: Schema, test: Test) -> Iterator[str]:
    """What is wrong with a test under a schema. Only the first fault can be relied on."""
    if not isinstance(test, Test):
        yield f"{test!r} is not a Threshold, a Partition or a Linear test (rules go at the root)"
    kind = Discrete if isinstance(test, Partition) else Continuous
    for name in test.features:
        if name not in schema.columns:
            yield f"it tests {name!r}, but the schema's features are {listed(schema.names, 10)}"
        if not isinstance(schema[name], kind):
            yield f"a {type(test).__name__} cannot test {schema[name]!r}"
    if isinstance(test, Partition):
        yield from _partition_faults(schema, test)
    elif not test.threshold < math.inf:
        yield f"no value can lie above its threshold, {test.threshold}"
    if isinstance(test, Linear):
        weights = [weight for _, weight in test.terms]
        if not weights or not all(weights) or not all(map(math.isfinite, weights)):
            yield f"it needs finite coefficients other than 0, not {weights}"


def _partition_faults(schema: Schema, test: Partition) -> Iterator[str]:
    feature = schema[test.feature]
    assert isinstance(feature, Discrete)
    taken = list(chain(*test.groups))
    if strays := [level for level in taken if level not in feature.codes]:
        yield f"{test.feature!r} has no level {listed(strays)}"
    if left_out := set(feature.levels).difference(taken):
        yield f"no branch takes {listed(sorted(left_out, key=str))} of {test.feature!r}"
    if len(taken) > len(feature.levels) or not all(test.groups) or not test.groups:
        yield f"it needs one or more groups, none empty, with each level of {test.feature!r} in one"
