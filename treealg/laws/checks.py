"""Running the laws on a function of one's own."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.plain import plain_tuple
from treealg.core.schema import Task
from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.impurities import Impurity
from treealg.criteria.resolving import AnyCriterion, CriterionLike, as_criterion, resolve
from treealg.criteria.statistics import USUAL
from treealg.data.dataset import Dataset
from treealg.growth.routings import RoutingLike, as_routing
from treealg.laws.criteria import CRITERION_LAWS, criterion_prefers_separation
from treealg.laws.impurities import IMPURITY_LAWS, USUAL_CLASSES, count_tables
from treealg.laws.law import Cases, Law
from treealg.laws.pruning import PRUNER_LAWS
from treealg.laws.routing import ROUTING_LAWS
from treealg.laws.row_criteria import ROW_CRITERION_LAWS
from treealg.laws.trials import class_tables, number_tables, samples_of
from treealg.runtime.errors import BadTypeError, named, require_number, unknown
from treealg.runtime.parts import name_of, unwrapped


def _run(laws: Iterable[Law], subject: Any, skip: Iterable[str], examples: int) -> tuple[str, ...]:
    """Run the laws that apply and are not skipped, in order, up to the first that fails."""
    by_name, skipped = {law.name: law for law in laws}, plain_tuple(skip)
    for name in skipped:
        if name not in by_name:
            raise unknown("law", name, by_name)
    chosen = [law for law in by_name.values() if law.name not in skipped and law.applies(subject)]
    for law in chosen:
        try:
            law.check(subject, examples=examples, failures=Exception)
        except AssertionError as error:
            error.add_note(f"If that is as you intend, pass skip=[{law.name!r}].")
            raise
    return tuple(law.name for law in chosen)


def _on(cases: Cases, laws: Iterable[Law]) -> list[Law]:
    return [evolve(law, cases=cases) for law in laws]


def _class_counts(classes: int | None) -> Sequence[int]:
    if classes is None:
        return USUAL_CLASSES
    require_number("classes", classes, 2, whole=True)
    return (classes,)


def check_impurity(
    impurity: Impurity, *, classes: int | None = None, skip: Iterable[str] = (), examples: int = 100
) -> tuple[str, ...]:
    """Run the laws of impurities on one, and return the names of those that ran.

    It is tried on two to four classes, unless it is made for so many `classes`. The first law
    that it breaks raises an AssertionError with a small example. `skip` leaves laws out by name.

    >>> check_impurity(lambda p: 1 - (p**3).sum(-1))[:2]
    ('impurity_leaves_its_input_unchanged', 'impurity_reduces_the_last_axis')
    >>> check_impurity(lambda p: -(p * np.log(p)).sum(-1))
    Traceback (most recent call last):
    AssertionError: <lambda> breaks the law impurity_is_finite...
    """
    if not callable(impurity) or isinstance(impurity, Criterion | RowCriterion):
        raise BadTypeError(
            f"check_impurity takes a function of class proportions, not {name_of(impurity)}. "
            "For a criterion, call check_criterion."
        )
    return _run(_on(count_tables(_class_counts(classes)), IMPURITY_LAWS), impurity, skip, examples)


def _reads_moments(criterion: AnyCriterion) -> bool:
    """Whether the second sum matters but its sign does not, as with a total and never a count."""
    sums = np.array([[[3, 2, 5], [2, -2, 4]], [[3, -2, 5], [2, 2, 4]], [[3, 1, 5], [2, -1, 4]]])
    try:
        with np.errstate(all="ignore"):
            up, down, less = criterion(Candidates(sums, rows=sums[..., 0]))  # type: ignore[operator]
    except Exception:
        return False
    return bool(np.isclose(up, down) and not np.isclose(up, less))


def _cases(criterion: AnyCriterion, task: Task, classes: int | None) -> Cases:
    if task == "regression":
        return number_tables()
    is_binary = isinstance(criterion, Criterion) and criterion.two_classes
    return class_tables(_class_counts(2 if is_binary else classes))


def check_criterion(
    criterion: CriterionLike,
    *,
    data: Dataset | None = None,
    task: Task | None = None,
    classes: int | None = None,
    skip: Iterable[str] = (),
    examples: int = 50,
) -> tuple[str, ...]:
    """Run the laws that fit a criterion and what it declares, and return their names.

    It is tried on small tables with gaps and weights. One that needs extra columns, features by
    name or special targets is tried on rows of your `data` instead. `task` says which sums a
    plain function reads, if that is not clear from its scores. Otherwise as `check_impurity`.

    >>> check_criterion(ta.gain(ta.gini))[-2:]
    ('empty_branches_change_no_score', 'scores_are_per_unit_of_weight')
    >>> check_criterion(lambda c: -ta.information_gain(c))
    Traceback (most recent call last):
    AssertionError: <lambda> breaks the law criterion_prefers_separation...
    """
    subject = as_criterion(criterion)
    if subject.statistics is None and task is not None:
        subject = evolve(subject, statistics=named("task", task, USUAL))  # type: ignore[arg-type]
    if data is not None:
        data, _, statistics = resolve(data, subject)
        cases = samples_of(evolve(data, schema=evolve(data.schema, loss=None)))
    else:
        guess: Task = "regression" if _reads_moments(subject) else "classification"
        statistics = unwrapped(subject.statistics) or USUAL[guess]
        cases = _cases(subject, statistics.task, classes)
    if data is not None and data.extras:
        skip = (*plain_tuple(skip), criterion_prefers_separation.name)
    laws = ROW_CRITERION_LAWS if isinstance(subject, RowCriterion) else CRITERION_LAWS
    try:
        return _run(_on(cases, laws), evolve(subject, statistics=statistics), skip, examples)
    except AssertionError as error:
        if data is None and isinstance(error.__cause__, KeyError):
            error.add_note("If it reads extra columns or features by name, pass data= with them.")
        raise


def check_pruner(
    pruner: Callable[..., Any], *, skip: Iterable[str] = (), examples: int = 50
) -> tuple[str, ...]:
    """Run the laws of pruning on `pruner(tree, data)`, as `check_impurity` does its own.

    >>> "pruning_is_idempotent" in check_pruner(lambda tree, data: ta.truncate(tree, max_depth=2))
    True
    """
    try:
        inspect.signature(pruner).bind("tree", "data")
    except TypeError:
        raise BadTypeError(
            f"check_pruner takes a function of a tree and data, by position, not {name_of(pruner)}."
            " Wrap it, as in lambda tree, data: prune_pessimistic(tree, data=data)."
        ) from None
    return _run(PRUNER_LAWS, pruner, skip, examples)


def check_routing(
    routing: RoutingLike, *, skip: Iterable[str] = (), examples: int = 50
) -> tuple[str, ...]:
    """Run the laws of routing on a function of `Junctions`, as `check_impurity` does its own.

    >>> "growth_and_rerouting_agree" in check_routing(lambda junctions: junctions.weights > 0)
    True
    """
    return _run(ROUTING_LAWS, as_routing(routing), skip, examples)
