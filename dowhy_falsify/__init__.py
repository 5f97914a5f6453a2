"""Check a causal graph against data: a plugin for DoWhy.

Names are imported on first use, since DoWhy takes seconds to load and neither ``--help`` nor a worker
needs it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dowhy_falsify.api.effect import check_effect as check_effect
    from dowhy_falsify.api.effect import compare_graphs as compare_graphs
    from dowhy_falsify.api.falsify import check_statements as check_statements
    from dowhy_falsify.api.falsify import falsify_graph as falsify_graph
    from dowhy_falsify.api.independence import independence_test as independence_test
    from dowhy_falsify.api.ravel import ravel_mb as ravel_mb
    from dowhy_falsify.api.ravel import ravel_pc as ravel_pc
    from dowhy_falsify.api.ravel import refute_local_structure as refute_local_structure
    from dowhy_falsify.api.repair import suggest_repairs as suggest_repairs
    from dowhy_falsify.checks.falsification import Verdict as Verdict
    from dowhy_falsify.errors import DataError as DataError
    from dowhy_falsify.errors import GraphError as GraphError
    from dowhy_falsify.errors import InputError as InputError
    from dowhy_falsify.io import read_graph as read_graph
    from dowhy_falsify.io import write_graph as write_graph
    from dowhy_falsify.report.effect import EffectResult as EffectResult
    from dowhy_falsify.report.falsification import FalsificationResult as FalsificationResult
    from dowhy_falsify.report.independence import IndependenceResult as IndependenceResult
    from dowhy_falsify.report.local_structure import LocalStructureResult as LocalStructureResult
    from dowhy_falsify.report.ranking import RankingResult as RankingResult
    from dowhy_falsify.report.ravel import RavelResult as RavelResult
    from dowhy_falsify.report.repair import RepairResult as RepairResult

__version__ = "0.1.0"

_HOMES = {
    "DataError": "errors",
    "EffectResult": "report.effect",
    "FalsificationResult": "report.falsification",
    "GraphError": "errors",
    "IndependenceResult": "report.independence",
    "InputError": "errors",
    "LocalStructureResult": "report.local_structure",
    "RankingResult": "report.ranking",
    "RavelResult": "report.ravel",
    "RepairResult": "report.repair",
    "Verdict": "checks.falsification",
    "check_effect": "api.effect",
    "check_statements": "api.falsify",
    "compare_graphs": "api.effect",
    "falsify_graph": "api.falsify",
    "independence_test": "api.independence",
    "ravel_mb": "api.ravel",
    "ravel_pc": "api.ravel",
    "read_graph": "io",
    "refute_local_structure": "api.ravel",
    "suggest_repairs": "api.repair",
    "write_graph": "io",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
