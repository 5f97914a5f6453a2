"""The three ways in: DoWhy's refuter classes, its refuter functions, and `refute_graph`."""

import copy
import inspect
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

from dowhy.causal_refuter import CausalRefuter

from dowhy_falsify.api.effect import check_effect
from dowhy_falsify.api.falsify import falsify_graph
from dowhy_falsify.api.options import checked_choice
from dowhy_falsify.api.ravel import refute_local_structure
from dowhy_falsify.errors import InputError
from dowhy_falsify.io import read_graph
from dowhy_falsify.refuters.refutations import EstimateRefutation, ModelRefutation, Result
from dowhy_falsify.words import several

CHECKS: dict[str, Callable[..., Result]] = {
    "falsify_graph_refuter": falsify_graph,
    "local_structure_refuter": refute_local_structure,
    "estimand_refuter": check_effect,
}
_SHARED = ("alpha", "significance_level", "random_seed", "verbose")


def refute_graph(
    model: Any, method_name: str = "falsify_graph_refuter", *, data: Any = None, **options: Any
) -> ModelRefutation:
    """Check a model's graph against its data, before any estimate exists.

    Parameters
    ----------
    model : dowhy.CausalModel
        Or, together with ``data``, anything that `read_graph` takes.
    method_name : {"falsify_graph_refuter", "local_structure_refuter", "estimand_refuter"}
    data : pandas.DataFrame or path, optional
    **options
        Those of `falsify_graph` or of `refute_local_structure`, whose ``nodes`` default to the treatment and
        the outcome. For both, ``alpha`` or ``significance_level`` is the level at which a claim is rejected,
        and DoWhy's ``random_seed`` stands for ``random_state``.

    Returns
    -------
    dowhy.causal_refuters.graph_refuter.GraphRefutation
        ``refutation_result`` is True if the graph passed, and ``result`` is the full result.

    Examples
    --------
    >>> from dowhy import CausalModel
    >>> from dowhy_falsify.simulate import garden_example
    >>> right, wrong, data = garden_example()
    >>> refute_graph(CausalModel(data, "moisture", "harvest", graph=right)).refutation_result
    True
    """
    checked_choice("method_name", method_name, CHECKS)
    marks = read_graph(model).nodes(data=True)
    ends = [[node for node, own in marks if own.get(mark)] for mark in ("exposure", "outcome")]
    return ModelRefutation(_check(method_name, model, data, ends, None, options))


def falsify_graph_refuter(
    data: Any, target_estimand: Any = None, estimate: Any = None, *, graph: Any = None, **options: Any
) -> EstimateRefutation:
    """`falsify_graph` as one of the ``refuters`` of ``dowhy.causal_refuters.refute_estimate``.

    Parameters
    ----------
    data, target_estimand, estimate
        As DoWhy passes them.
    graph : dowhy.CausalModel, or anything that `read_graph` takes
        Required, since DoWhy does not hand a refuter the graph.
    **options
        As for `refute_graph`. DoWhy gives every refuter the options of all, so unknown ones are ignored.

    Returns
    -------
    dowhy.causal_refuter.CausalRefutation
        ``refutation_result`` holds ``p_value`` and ``is_statistically_significant``, which is True exactly
        when a claim of the graph is rejected after correction. ``result`` is the full result.

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> right, wrong, data = garden_example()
    >>> falsify_graph_refuter(data, graph=wrong).refutation_result["is_statistically_significant"]
    True
    """
    return _as_function("falsify_graph_refuter", graph, data, target_estimand, estimate, options)


def local_structure_refuter(
    data: Any, target_estimand: Any = None, estimate: Any = None, *, graph: Any = None, **options: Any
) -> EstimateRefutation:
    """`refute_local_structure`, by default around treatment and outcome; see `falsify_graph_refuter`.

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> right, wrong, data = garden_example()
    >>> local_structure_refuter(data, graph=wrong, nodes="growth").result.contradicted
    True
    """
    return _as_function("local_structure_refuter", graph, data, target_estimand, estimate, options)


def estimand_refuter(
    data: Any, target_estimand: Any = None, estimate: Any = None, *, graph: Any = None, **options: Any
) -> EstimateRefutation:
    """`check_effect` on the estimand in use; see `falsify_graph_refuter`.

    It is significant exactly when the estimate is at risk. ``new_effect`` then comes from the estimate's own
    estimator with a safe adjustment set, or else with that of the first explanation that has one.

    Examples
    --------
    >>> from dowhy_falsify.simulate import garden_example
    >>> right, wrong, data = garden_example()
    >>> estimand_refuter(data, graph=right, treatment="moisture", outcome="harvest").result.status
    'unaffected'
    """
    return _as_function("estimand_refuter", graph, data, target_estimand, estimate, options)


class _Refuter(CausalRefuter):
    _method_name: ClassVar[str]

    def __init__(
        self, data: Any, identified_estimand: Any, estimate: Any, graph: Any = None, **options: Any
    ) -> None:
        # The options are held back: on seeing random_seed, DoWhy reseeds numpy's global generator.
        super().__init__(data, identified_estimand, estimate)
        self._graph, self._options = _required(graph), options

    def refute_estimate(self, show_progress_bar: bool = False) -> EstimateRefutation:
        options = {"show_progress_bar": show_progress_bar, **self._options}
        ends = [several(self._treatment_name), several(self._outcome_name)]
        estimand = _in_use(self._target_estimand, self._estimate)
        result = _check(self._method_name, self._graph, self._data, ends, estimand, options)
        refutation = EstimateRefutation(result, self._estimate, self._data)
        refutation.add_refuter(self)
        return refutation


class FalsifyGraphRefuter(_Refuter):
    """What ``model.refute_estimate(..., method_name="falsify_graph_refuter", graph=model)`` runs."""

    _method_name = "falsify_graph_refuter"


class LocalStructureRefuter(_Refuter):
    """What ``model.refute_estimate(..., method_name="local_structure_refuter", graph=model)`` runs."""

    _method_name = "local_structure_refuter"


class EstimandRefuter(_Refuter):
    """What ``model.refute_estimate(..., method_name="estimand_refuter", graph=model)`` runs."""

    _method_name = "estimand_refuter"


def _in_use(estimand: Any, estimate: Any) -> Any:
    """The estimand as the estimate used it: DoWhy notes the method, and the instruments chosen,
    only there.
    """
    estimand = copy.copy(getattr(estimate, "target_estimand", None) or estimand)
    if chosen := getattr(getattr(estimate, "estimator", None), "estimating_instrument_names", None):
        estimand.instrumental_variables = chosen
    return estimand


def _as_function(
    method_name: str, graph: Any, data: Any, estimand: Any, estimate: Any, options: dict[str, Any]
) -> EstimateRefutation:
    ends = [
        several(options.get(f"{end}_name") or getattr(estimand, f"{end}_variable", None))
        for end in ("treatment", "outcome")
    ]
    own = {name: options[name] for name in _option_names(method_name) if name in options}
    result = _check(method_name, _required(graph), data, ends, _in_use(estimand, estimate), own)
    return EstimateRefutation(result, estimate, data)


def _check(
    method_name: str,
    graph: Any,
    data: Any,
    ends: list[list[Hashable]],
    estimand: Any,
    options: dict[str, Any],
) -> Result:
    known = _option_names(method_name)
    for name in options:
        if name not in known:
            raise InputError(f"{method_name} has no option {name!r}. Its options are {', '.join(known)}.")
    own = {name: value for name, value in options.items() if name not in _SHARED}
    if options.get("random_seed") is not None:
        own.setdefault("random_state", options["random_seed"])
    level = options.get("alpha", options.get("significance_level", 0.05))
    effect = {"treatment": ends[0], "outcome": ends[1]} if all(ends) else {}
    if method_name == "falsify_graph_refuter":
        defaults = {"significance_level": options.get("significance_level", level), "significance_ci": level}
    elif method_name == "estimand_refuter":
        defaults = {"alpha": level, "estimand": estimand, **effect}
    else:
        defaults = {"alpha": level, "nodes": [*ends[0], *ends[1]] or None}
    return CHECKS[method_name](graph, data, **defaults | own)


def _option_names(method_name: str) -> list[str]:
    return sorted({*inspect.signature(CHECKS[method_name]).parameters, *_SHARED} - {"causal_graph", "data"})


def _required(graph: Any) -> Any:
    if graph is None:
        raise InputError(
            "DoWhy does not hand a refuter the graph. Pass graph=model, where model is your CausalModel, or "
            "graph= any graph that read_graph takes."
        )
    return graph
