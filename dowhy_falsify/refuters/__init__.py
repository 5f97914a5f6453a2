"""The checks as DoWhy refuters. Importing this package makes their method names known to DoWhy."""

import sys

from dowhy_falsify.api.ravel import refute_local_structure
from dowhy_falsify.refuters import methods
from dowhy_falsify.refuters.methods import (
    EstimandRefuter,
    FalsifyGraphRefuter,
    LocalStructureRefuter,
    estimand_refuter,
    falsify_graph_refuter,
    local_structure_refuter,
    refute_graph,
)

__all__ = [
    "EstimandRefuter",
    "FalsifyGraphRefuter",
    "LocalStructureRefuter",
    "estimand_refuter",
    "falsify_graph_refuter",
    "local_structure_refuter",
    "refute_graph",
    "refute_local_structure",
]

# DoWhy has no entry points: it imports a method's name as a module, and takes the class of that name from it.
for _name in methods.CHECKS:
    sys.modules.setdefault(f"dowhy.causal_refuters.{_name}", methods)
