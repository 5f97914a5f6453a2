"""Finding what is next to a variable, and checking a graph against that."""

from collections.abc import Hashable
from itertools import compress
from typing import Any

import numpy as np

from dowhy_falsify.api.options import (
    GraphOptions,
    Names,
    Options,
    checked_choice,
    checked_level,
    is_integer,
    takes,
)
from dowhy_falsify.api.study import Study
from dowhy_falsify.discovery.local_structure import compare
from dowhy_falsify.discovery.plan import plan_search
from dowhy_falsify.discovery.rademacher import STATISTICS, ResidualProducts, calibrate, family
from dowhy_falsify.discovery.ravel import CORRECTIONS, find_boundary, find_neighbours
from dowhy_falsify.discovery.search import Search
from dowhy_falsify.errors import DataError, InputError
from dowhy_falsify.independence import Engine
from dowhy_falsify.io import find_column, read_table
from dowhy_falsify.io.problem import Problem
from dowhy_falsify.report.local_structure import LocalStructureResult
from dowhy_falsify.report.ravel import RavelResult
from dowhy_falsify.words import several


@takes(Options)
def ravel_pc(
    data: Any,
    target: Hashable,
    *,
    alpha: float = 0.05,
    correction: str = "holm",
    max_parents: int | str | None = "auto",
    statistic: str | None = None,
    exclude: Names = (),
    **options: Any,
) -> RavelResult:
    """Find the parents and children of a variable, with a bound on the chance of any false discovery.

    A column is kept only if it depends on the target given every set of other columns (RAveL-PC; Simionato
    and Vandin 2023). A column that is not kept is not shown to be unrelated.

    Parameters
    ----------
    data : pandas.DataFrame or path
        Every column is a candidate. Identifiers and constant columns are left out, with a note.
    target : column name
    alpha : float
        The bound on the family-wise error rate.
    correction : {"holm", "bonferroni", "rademacher"}
        Holm's correction of each column's largest p-value, or one of the paper's two, which find less. The
        Rademacher bound brings its own test, which is linear.
    max_parents : "auto", int or None
        The size of the largest conditioning set; None for all sets. "auto" tries all where a fixed budget
        allows, and otherwise the sizes that fit and likely larger sets. ``result.guarantee`` says which.
    statistic : {"product", "small_sample"}, optional
        What the Rademacher bound averages: the product of the residuals (the default), or a ratio that needs
        fewer rows.
    exclude : column name or list of them
        Columns to leave out.

    Returns
    -------
    RavelResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> sorted(ravel_pc(garden_example().data, "slugs").variables)
    ['harvest', 'moisture']
    """
    return _ravel(boundary=False, **locals())


@takes(Options)
def ravel_mb(
    data: Any,
    target: Hashable,
    *,
    alpha: float = 0.05,
    correction: str = "holm",
    max_parents: int | str | None = "auto",
    statistic: str | None = None,
    exclude: Names = (),
    **options: Any,
) -> RavelResult:
    """Find the Markov boundary of a variable, with a bound on the chance of any false discovery.

    The boundary is the parents, the children and the spouses, who are the children's other parents. A spouse
    is a neighbour of a neighbour that depends on the target given all other columns (RAveL-MB; Simionato and
    Vandin 2023).

    Parameters
    ----------
    data, target, alpha, correction, max_parents, statistic, exclude
        As for `ravel_pc`.

    Returns
    -------
    RavelResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> result = ravel_mb(garden_example().data, "slugs")
    >>> sorted(result.neighbours), sorted(result.spouses)
    (['harvest', 'moisture'], ['growth'])
    """
    return _ravel(boundary=True, **locals())


@takes(GraphOptions)
def refute_local_structure(
    causal_graph: Any,
    data: Any = None,
    nodes: Names | None = None,
    *,
    alpha: float = 0.05,
    max_parents: int | str | None = "auto",
    **options: Any,
) -> LocalStructureResult:
    """Find the neighbours and boundary members that the data establish and a graph lacks.

    If the graph is right, the chance that anything is reported is at most ``alpha``, whatever the number of
    nodes and ``max_parents``.

    Parameters
    ----------
    causal_graph : graph, path, text, dowhy.CausalModel or dowhy.gcm model
        Anything that `read_graph` takes.
    data : pandas.DataFrame or path
        One column per observed node; other columns are not used. Optional for a ``CausalModel``.
    nodes : node or list of nodes, optional
        Where to look; by default around every observed node.
    alpha, max_parents
        As for `ravel_pc`.

    Returns
    -------
    LocalStructureResult

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> graph, _, data = garden_example()
    >>> graph.remove_edge("fertiliser", "growth")
    >>> refute_local_structure(graph, data, nodes="growth").missing[["x", "y", "role"]]
                x       y       role
    0  fertiliser  growth  neighbour
    """
    alpha = checked_level("alpha", alpha)
    with Study.of_graphs([causal_graph], data, GraphOptions(**options)) as study:
        problem, search = study.problem, _search(study.engine, alpha, max_parents)
        centres = _centres(problem, nodes)
        found = compare(search, problem.indexed, problem.scope, centres)
    return LocalStructureResult(problem, search, centres, found)


def _ravel(
    data: Any,
    target: Hashable,
    boundary: bool,
    alpha: float,
    correction: str,
    max_parents: int | str | None,
    statistic: str | None,
    exclude: Names,
    options: dict[str, Any],
) -> RavelResult:
    alpha, shared = checked_level("alpha", alpha), Options(**options)
    if checked_choice("correction", correction, CORRECTIONS) == "rademacher":
        statistic = checked_choice("statistic", "product" if statistic is None else statistic, STATISTICS)
        if shared.test not in ("auto", "partial_correlation"):
            raise InputError(
                f'correction="rademacher" works on products of linear residuals, so it cannot use '
                f'test={shared.test!r}. Leave out test=, or pass correction="holm".'
            )
    elif statistic is not None:
        raise InputError('statistic= belongs to correction="rademacher". Pass that too, or leave it out.')
    with _candidates(data, target, exclude, shared) as study:
        index = study.data.names.index(find_column(target, study.data.names))
        bound = None if statistic is None else ResidualProducts(study.data, shared.random_state, statistic)
        search = _search(study.engine_for(bound) if bound else study.engine, alpha, max_parents)
        if bound:
            calibrate(
                search.engine, bound, family(study.data.n_columns, index, search.plan.size, boundary), alpha
            )
        found = (find_boundary if boundary else find_neighbours)(search, index, correction)
    return RavelResult(search, found, correction, statistic, bound and bound.margin)


def _search(engine: Engine, alpha: float, max_parents: Any) -> Search:
    if not (max_parents is None or max_parents == "auto" or (is_integer(max_parents) and max_parents >= 0)):
        raise InputError(
            f'max_parents must be "auto", a whole number from 0 up, or None for all; got {max_parents!r}.'
        )
    return Search(engine, plan_search(engine.test, max_parents), alpha)


def _candidates(data: Any, target: Hashable, exclude: Names, options: Options) -> Study:
    """The target and every other usable column. A user's own test may have a use for constant ones."""
    frame = read_table(data)
    target = find_column(target, frame.columns)
    excluded = {find_column(name, frame.columns) for name in several(exclude, frame.columns)}
    if target in excluded:
        raise InputError(f"The target {target!r} is also in exclude=. Take it out of there.")
    others = [name for name in frame.columns if name != target and name not in excluded]
    table = Study.of_columns(frame, [target], options, optional=others).data
    flat = np.fmin.reduce(table.values, axis=1) == np.fmax.reduce(table.values, axis=1)
    if not callable(options.test) and (constant := list(compress(table.names[: table.n_variables], flat))):
        if target in constant:
            raise DataError(
                f"The target {target!r} is constant, so nothing can depend on it. Name another column."
            )
        table = table.without(dict.fromkeys(constant, "its column is constant"))
    if table.n_columns < 2:
        reasons = "".join(f" {name!r}: {reason}." for name, reason in list(table.left_out.items())[:3])
        raise DataError(f"The table has no usable column besides {target!r}.{reasons} Bring more columns.")
    return Study(table, options)


def _centres(problem: Problem, nodes: Names | None) -> list[int]:
    if nodes is None:
        return list(range(problem.data.n_variables))
    centres = sorted({problem.node("nodes=", name) for name in several(nodes, problem.graph)})
    if not centres:
        raise InputError("nodes= is empty. Name at least one node, or pass None for all.")
    if centres[-1] >= problem.data.n_variables:
        raise DataError(
            f"nodes= names {problem.names[centres[-1]]!r}, which is unobserved or in the past. Name nodes "
            "that have data."
        )
    return centres
