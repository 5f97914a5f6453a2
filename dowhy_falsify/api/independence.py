"""Testing one statement."""

from collections.abc import Hashable
from typing import Any

from dowhy_falsify.api.options import Names, Options, takes
from dowhy_falsify.api.study import Study
from dowhy_falsify.errors import DataError, InputError
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.io import find_column, read_table
from dowhy_falsify.report.independence import IndependenceResult
from dowhy_falsify.words import several


@takes(Options)
def independence_test(
    data: Any, x: Hashable, y: Hashable, given: Names = (), **options: Any
) -> IndependenceResult:
    """Test whether ``x`` is independent of ``y`` given some other columns.

    Parameters
    ----------
    data : pandas.DataFrame or path
    x, y : column names
    given : column name or list of them

    Returns
    -------
    IndependenceResult
        Its ``p_value``, ``strength`` and ``n_rows`` are what `falsify_graph` finds for the same statement.

    Examples
    --------
    >>> import networkx as nx
    >>> from dowhy_falsify.simulate import sample_data
    >>> data = sample_data(nx.DiGraph([("a", "b"), ("b", "c")]), weights=(0.5, 1))
    >>> independence_test(data, "a", "c").p_value < 0.05
    True
    >>> independence_test(data, "a", "c", given="b").p_value < 0.05
    False
    """
    frame = read_table(data)
    x, y, *others = (find_column(name, frame.columns) for name in [x, y, *several(given, frame.columns)])
    others = list(dict.fromkeys(others))
    if x == y or x in others or y in others:
        raise InputError(f"x, y and given must be different columns; got {x!r}, {y!r} and {others!r}.")
    with Study.of_columns(frame, [x, y, *others], Options(**options)) as study:
        index = study.data.names.index
        findings = study.engine.find([Statement(index(x), index(y), tuple(sorted(map(index, others))))])
    found = findings.outcomes
    if not found.tested[0]:
        raise DataError(
            f"Could not test {x!r} against {y!r}: {found.note[0]}. Bring more complete rows, condition on "
            "fewer columns, or use another test."
        )
    return IndependenceResult(findings, study.engine.test)
