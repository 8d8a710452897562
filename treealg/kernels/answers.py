"""One test's answers for a run of rows, which both kernels for SHAP values start from."""

from treealg.core.tests import CUT, LOOKUP
from treealg.kernels.compiling import U, step
from treealg.kernels.layouts import COLUMN, LEADS, NEXT, OPERATION, START
from treealg.kernels.routes import branch_of
from treealg.runtime.arrays import Array


@step
def answer_rows(
    flat: tuple[Array, Array, Array], test: int, columns: Array, first: int, answers: Array
) -> bool:
    """The branch or -1 of the rows from `first` on in `(features, rows)`; whether any has -1."""
    tests, thresholds, pool = flat
    operation, start, threshold = tests[test, OPERATION], tests[test, START], thresholds[test]
    if operation > LOOKUP or tests[test, LEADS] >= 0 or tests[test, NEXT] >= 0:
        for row in range(len(answers)):
            answers[row] = branch_of(tests, thresholds, pool, test, columns.T, first + row)
    else:
        column = columns[tests[test, COLUMN]][first:]
        if operation == CUT:
            for row in range(len(answers)):
                answers[row] = int(column[row] > threshold) - int(column[row] != column[row])
        else:
            for row in range(len(answers)):
                x = column[row]
                answers[row] = int(pool[U(start + int(x))]) if x == x else -1
    signs = 0
    for row in range(len(answers)):
        signs |= answers[row]
    return signs < 0


@step
def fraction_taken(answer: int, branch: int, share: float) -> float:
    """How much of a row with this answer takes a branch that has this share of the gaps."""
    return share if answer < 0 else 1.0 * (answer == branch)


@step
def refuses_gaps(firsts: Array, shares: Array, node: int) -> bool:
    """Whether no child of a split has a share of the rows that it cannot place."""
    total = 0.0
    for child in range(firsts[node], firsts[node + 1]):
        total += shares[child]
    return total == 0
