"""The nested dicts of DoWhy's ``EvaluationResult``, which its plots and ``apply_suggestions`` read."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.falsify import FalsifyConst as Key

from dowhy_falsify.checks.baseline import Tally
from dowhy_falsify.checks.falsification import Falsification
from dowhy_falsify.io.problem import Problem


class _OnDemand(Mapping[Key, Any]):
    """Calls a value that is a function when it is first read: full counts can cost more than the verdict."""

    def __init__(self, values: dict[Key, Any]) -> None:
        self._values = values

    def __getitem__(self, key: Key) -> Any:
        if callable(self._values[key]):
            self._values[key] = self._values[key]()
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[Key]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def dowhy_summary(problem: Problem, found: Falsification, lmc: pd.DataFrame) -> Mapping[Key, Any]:
    def section(given: Tally, p_value: float, permuted: Callable[[], Tally]) -> dict[Key, Any]:
        return {
            Key.PERM_VIOLATIONS: lambda: permuted().violated.astype(int).tolist(),
            Key.GIVEN_VIOLATIONS: int(given.violated[0]),
            Key.N_TESTS: int(given.tested[0]),
            Key.F_PERM_VIOLATIONS: lambda: permuted().share.tolist(),
            Key.F_GIVEN_VIOLATIONS: float(given.share[0]),
            Key.P_VALUE: p_value,
        }

    def equivalent_graphs() -> list[nx.DiGraph]:
        names = problem.data.names
        return [
            nx.relabel_nodes(problem.graph, {name: names[i] for name, i in zip(names, labels, strict=True)})
            for labels in found.tpa_permutations.labels[found.equivalent]
        ]

    markov = section(found.given, found.p_lmc.value, lambda: found.full_counts)
    markov[Key.LOCAL_VIOLATION_INSIGHT] = {(r.x, r.y): (r.p_value, r.violated) for r in lmc.itertuples()}
    separations = section(
        Tally(np.zeros(1), np.array([len(found.claims)], dtype=float), np.zeros(1)),
        found.p_tpa.value,
        lambda: found.false_separations,
    )
    return _OnDemand(
        {
            Key.VALIDATE_LMC: _OnDemand(markov),
            Key.VALIDATE_TPA: _OnDemand(separations),
            Key.MEC: equivalent_graphs,
        }
    )


def dowhy_suggestions(minimality: pd.DataFrame, graph: nx.DiGraph) -> dict[Key, Any]:
    """A graph with DoWhy's ``time_lag`` has one edge for all the lags of a link, which goes only
    if they all do.
    """
    tested, edges = minimality[minimality.p_value.notna()], {}
    for row in tested.sort_values("p_value", ascending=False, kind="stable").itertuples():
        source = graph.nodes[row.x].get("variable", row.x) if graph.graph.get("time_lag") else row.x
        edges[row.y, source] = row
    return {
        Key.VALIDATE_CM: {
            Key.N_VIOLATIONS: sum(row.violated for row in edges.values()),
            Key.N_TESTS: len(edges),
            Key.P_VALUES: {(*edge, row.given): (row.p_value, row.violated) for edge, row in edges.items()},
        }
    }
