"""Does the graph find unconfounded cause-effect pairs better than chance? (Eulig et al. 2025, 4.4)

Let ``w`` be an effect of no other variable, yet dependent on all of them. Then ``(x, y)`` is an unconfounded
cause-effect pair exactly when ``x`` and ``y`` are dependent, and ``w`` is independent of ``y`` given ``x``
(their theorem 2).
"""

from dataclasses import dataclass
from itertools import permutations as ordered_pairs

import numpy as np

from dowhy_falsify.checks.faithfulness import ancestor_pairs, compare_pairs, looks_independent
from dowhy_falsify.checks.permutations import Permutations, PValue
from dowhy_falsify.graph.claims import Scope, Statement
from dowhy_falsify.graph.dag import Dag, union
from dowhy_falsify.independence import Engine, Findings


@dataclass(frozen=True, eq=False)
class CauseEffect:
    non_effect: int
    dependence: Findings
    """The graph's pairs: the cause ``x`` against the effect ``y``."""
    screening: Findings
    """For the same pairs, the non-effect variable against the effect given the cause."""
    not_dependent: list[int]
    """The nodes not shown to depend on the non-effect variable, against what the theorem assumes."""
    p_value: PValue


def unconfounded_pairs(dag: Dag, scope: Scope) -> list[Statement]:
    """Pairs in which ``x`` causes ``y``, and no ancestor of ``x`` reaches ``y`` except through ``x``."""
    # Leaving x's ancestry by any node but x leads to the nodes that share a cause with x.
    exits = [union(dag.children, own ^ 1 << x) & ~own for x, own in enumerate(dag.ancestors)]
    return [pair for pair in ancestor_pairs(dag, scope) if not exits[pair.x] & dag.ancestors[pair.y]]


def check_cause_effect(
    dag: Dag, scope: Scope, non_effect: int, engine: Engine, count: int, level: float
) -> CauseEffect:
    """The p-value compares the share of wrong pairs with relabellings that leave ``non_effect`` fixed."""
    n_observed = scope.n_observed
    others = np.array([node for node in range(n_observed) if node != non_effect])
    pairs = [pair for pair in unconfounded_pairs(dag, scope) if non_effect not in pair[:2]]
    errors = looks_independent(engine, n_observed, level)
    not_dependent = others[errors[non_effect, others] != 0].tolist()
    causes, effects = np.array(list(ordered_pairs(others, 2)), dtype=int).reshape(-1, 2).T
    screened = [
        Statement(non_effect, y, (x,)) for x, y in zip(causes.tolist(), effects.tolist(), strict=True)
    ]
    p_value = engine.run(screened).p_value
    confounded = np.where(np.isnan(p_value), np.nan, p_value <= level)
    errors[causes, effects] = np.maximum(errors[causes, effects], confounded)

    drawn = Permutations.draw(Scope(len(others)), count, engine.seed)
    fixing = Permutations(np.insert(others[drawn.labels], non_effect, non_effect, axis=1), drawn.exact)
    return CauseEffect(
        non_effect,
        engine.find(pairs),
        engine.find([Statement(non_effect, y, (x,)) for x, y, _ in pairs]),
        not_dependent,
        compare_pairs(errors, np.array([pair[:2] for pair in pairs], dtype=int).reshape(-1, 2), fixing),
    )
