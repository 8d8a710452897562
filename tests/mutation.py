"""How many of mutmut's mutants the tests kill: `python -m tests.mutation --sample 2000 --seed 1`.

mutmut lists the mutants of the files that `[tool.mutmut]` names. One run of the tests finds the
lines that each of them reaches. Each mutant is then put into a fork of a process that has run no
test, so that no tree's memo hides it, and meets the tests that reach its line.
"""

import argparse
import difflib
import gc
import importlib
import inspect
import multiprocessing
import os
import random
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import coverage
import libcst as cst
import pytest
from _pytest.runner import runtestprotocol
from attrs import frozen
from mutmut.configuration import config
from mutmut.mutation.file_mutation import Mutation, create_mutations
from mutmut.utils.file_utils import walk_mutatable_files
from scipy.stats import binomtest

FORK = multiprocessing.get_context("fork")
ITEMS = {}
"""pytest's tests by name. Forks inherit them, since they cannot be pickled."""


@frozen
class Mutant:
    """A function, or a method of the class `owner`, before and after one change."""

    path: Path
    owner: str | None
    name: str
    lines: range
    before: str
    after: str

    def install(self):
        """Change the function in place, so that every reference to it sees the mutant."""
        module = importlib.import_module(".".join(self.path.with_suffix("").parts))
        names = dict(vars(module))
        old = self.function_in(names)
        # Type parameters live in the closure, which the mutant must keep even if it names none.
        keep = "    " * (2 if self.owner else 1) + f"[{', '.join(old.__code__.co_freevars)}]"
        exec(compile(self.after + keep, module.__file__, "exec"), names)
        new = self.function_in(names)
        for field in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(old, field, getattr(new, field))

    def function_in(self, names):
        return inspect.unwrap((vars(names[self.owner]) if self.owner else names)[self.name])

    def __str__(self):
        changes = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0)
        shown = [f"{line[0]} {line[1:].strip()}" for line in list(changes)[3:]]
        return "\n    ".join([f"{self.path}:{self.lines[0]} {self.name}", *shown])


def mutations_in(path):
    """Each mutation of a function or a method, with its file and its class."""
    module, mutations, _, _ = create_mutations(str(path), path.read_text(encoding="utf-8"))
    classes = [node for node in module.body if isinstance(node, cst.ClassDef)]
    owners = {method: node.name.value for node in classes for method in node.body.body}
    return [
        (path, owners.get(function), mutation)
        for mutation in mutations
        if isinstance(function := mutation.contained_by_top_level_function, cst.FunctionDef)
    ]


def mutant_of(path, owner, mutation: Mutation):
    def code(node):
        whole = cst.ClassDef(cst.Name(owner), cst.IndentedBlock([node])) if owner else node
        return cst.Module([whole]).code

    function, span = mutation.contained_by_top_level_function, mutation.source_span
    changed = function.deep_replace(mutation.original_node, mutation.mutated_node)
    lines = range(span.start_line, span.end_line + 1) if span else range(1)
    return Mutant(path, owner, function.name.value, lines, code(function), code(changed))


def fails(test):
    return any(report.failed for report in runtestprotocol(ITEMS[test], log=False))


def trace(tests, paths):
    """Each test's CPU seconds, and the tests that reach each line of each file."""
    tracer = coverage.Coverage(data_file=None, config_file=False, include=list(map(str, paths)))
    tracer.set_option("run:core", "ctrace")  # The default sees only a line's first test.
    seconds = {}
    with tracer.collect():
        for test in tests:
            tracer.switch_context(test)
            start = time.process_time()
            if fails(test):
                print(f"{test} fails with no mutant, and is left out", flush=True)
            else:
                seconds[test] = time.process_time() - start
    data = tracer.get_data()
    return seconds, {path: data.contexts_by_lineno(str(path.resolve())) for path in paths}


def likeliest_first(seconds, reach):
    """The tests of one file, by their cost for each line that few other tests reach."""
    worth = defaultdict(float)
    for tests in reach.values():
        for test in tests:
            worth[test] += 1 / len(tests)
    return sorted(worth.keys() & seconds.keys(), key=lambda test: seconds[test] / worth[test])


def reaching(mutant, reach):
    """The tests that run the changed lines or, for a default or a constant, the function."""
    module = importlib.import_module(".".join(mutant.path.with_suffix("").parts))
    body, first = inspect.getsourcelines(mutant.function_in(vars(module)))
    lines = mutant.lines if reach.keys() & mutant.lines else range(first, first + len(body))
    return {test for line in lines for test in reach.get(line, ())}


def killer(mutant, tests, allowance):
    """The first test to fail within the allowance. A hang or a crash has no killer."""
    found = FORK.RawValue("i", -1)

    def hunt():
        os.setsid()
        signal.setitimer(signal.ITIMER_PROF, allowance)
        signal.alarm(int(4 * allowance) + 1)  # A deadlock uses no CPU time.
        mutant.install()
        found.value = next((at for at, test in enumerate(tests) if fails(test)), -1)

    process = FORK.Process(target=hunt)
    process.start()
    try:
        process.join()
    finally:
        with suppress(ProcessLookupError):  # A test that was cut short may have left processes.
            os.killpg(process.pid, signal.SIGKILL)
    return tests[found.value] if found.value >= 0 else None


def warm_up():
    """Load what each fork would otherwise load for itself."""
    from hypothesis import find, strategies

    from treealg import kernels

    for names in kernels._MODULES.values():
        for name in names:
            getattr(kernels, name)
    find(strategies.integers(), bool)
    gc.freeze()


def verdicts(mutants, seconds, reach, allowance):
    """Each mutant with its killer. Tests that have killed in the same function go first."""
    orders = {path: likeliest_first(seconds, lines) for path, lines in reach.items()}
    kills = defaultdict(Counter)
    for mutant in mutants:
        near, record = reaching(mutant, reach[mutant.path]), kills[mutant.before]
        tests = [test for test in orders[mutant.path] if test in near]
        test = killer(mutant, sorted(tests, key=lambda test: -record[test]), allowance)
        record[test] += 1
        yield mutant, test


def report(tried, killed):
    """A table of the shares killed, with Wilson's intervals."""
    print("| Package | Mutants | Killed | 95% interval |\n|---|--:|--:|--:|")
    rows = [(f"`{name}`", tried[name], killed[name]) for name in sorted(tried)]
    for name, n, k in [*rows, ("All", tried.total(), killed.total())]:
        low, high = binomtest(k, n).proportion_ci(method="wilson")
        print(f"| {name} | {n:,} | {k / n:.1%} | {low:.1%} to {high:.1%} |", flush=True)


def measure(options):
    paths = sorted(path for path in walk_mutatable_files() if options.only in path.as_posix())
    warm_up()
    with ProcessPoolExecutor(1, FORK) as fork:
        seconds, reach = fork.submit(trace, list(ITEMS), paths).result()
    mutations = [mutation for path in paths for mutation in mutations_in(path)]
    size = min(options.sample or len(mutations), len(mutations))
    print(f"{size:,} of {len(mutations):,} mutants, and {len(seconds):,} tests", flush=True)
    mutants = [mutant_of(*drawn) for drawn in random.Random(options.seed).sample(mutations, size)]
    del mutations
    gc.freeze()
    tried, killed = Counter(), Counter()
    for mutant, test in verdicts(mutants, seconds, reach, options.seconds):
        tried[mutant.path.parts[1]] += 1
        killed[mutant.path.parts[1]] += test is not None
        if test is None:
            print(f"Number {tried.total()} survives: {mutant}", flush=True)
        if tried.total() % 200 == 0 or tried.total() == size:
            report(tried, killed)


def with_tests(action):
    """Collect the selected tests, and call `action` in place of pytest's loop over them."""

    class Plugin:
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtestloop(self, session):
            ITEMS.update({item.nodeid: item for item in session.items})
            action()
            return True

    os.environ.update(TREEALG_PROFILE="mutation", TREEALG_THREADS="1")
    quick = ["-q", "--tb=no", "--assert=plain", "--disable-plugin-autoload", "--capture=sys"]
    # Otherwise each crash prints every stack, and each fork a warning of libraries' idle threads.
    quiet = ["-p", "no:faulthandler", "-W", "ignore:This process:DeprecationWarning"]
    return pytest.main([*quick, *quiet, *config().pytest_add_cli_args_test_selection], [Plugin()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="how many mutants to draw; all by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=3, help="CPU seconds for each mutant")
    parser.add_argument("--only", default="", help="a part of the paths to mutate, such as growth")
    options = parser.parse_args()
    raise SystemExit(with_tests(lambda: measure(options)))
