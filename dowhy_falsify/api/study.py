"""One call's table, graphs, test, seed, workers and known outcomes."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

from dowhy_falsify.api.options import GraphOptions, Options
from dowhy_falsify.dataset import Dataset
from dowhy_falsify.errors import DataError
from dowhy_falsify.independence import Engine, Findings, IndependenceTest, make_test
from dowhy_falsify.independence.workers import Progress
from dowhy_falsify.io import read_graph, read_table
from dowhy_falsify.io.problem import Problem, load_problems
from dowhy_falsify.io.table import load_columns


class Study:
    """Use it in a ``with`` block, which the progress bar covers."""

    def __init__(self, data: Dataset, options: Options, problems: Sequence[Problem] = ()) -> None:
        self.data, self.options, self.problems = data, options, problems
        self._progress = Progress(False)

    @classmethod
    def of_graphs(cls, graphs: Sequence[Any], data: Any, options: GraphOptions, strict: bool = False) -> Self:
        """Graphs on one table, which may be a `dowhy.CausalModel`'s. If ``strict``, each node needs data."""
        read = [read_graph(graph) for graph in graphs]
        problems = load_problems(read, read_table(table_of(graphs[0], data)), options, strict)
        return cls(problems[0].data, options, problems)

    @classmethod
    def of_columns(cls, data: Any, names: Sequence[Hashable], options: Options, optional: Any = ()) -> Self:
        """The named columns, and those of the ``optional`` ones that are usable."""
        return cls(load_columns(read_table(data), names, options, optional), options)

    @property
    def problem(self) -> Problem:
        return self.problems[0]

    @cached_property
    def engine(self) -> Engine:
        return self.engine_for(make_test(self.options.test, self.data, self.options.random_state))

    def findings(self, problem: Problem) -> Findings:
        """Of a graph's own statements."""
        return self.engine.find(problem.scope.claims(problem.dag).statements()).checked()

    def engine_for(self, test: IndependenceTest) -> Engine:
        return Engine(test, int(self.options.n_jobs), self._progress, self.options.min_strength * test.sized)

    def __enter__(self) -> Self:
        self._progress = Progress(self.options.show_progress_bar)
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.close()


def table_of(causal_graph: Any, data: Any) -> Any:
    """The table given, or else the one inside a `dowhy.CausalModel`."""
    data = getattr(causal_graph, "_data", None) if data is None else data
    if data is None:
        raise DataError(
            "No data given: pass a DataFrame or a file's path. Only a CausalModel brings its own."
        )
    return data
