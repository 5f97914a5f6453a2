"""Our results in the shapes of DoWhy's refutations.

In DoWhy a significant refutation is bad news, while a small permutation p-value is good news, and a graph
that lacks one vital edge is still better than random. So here significant means that a claim of the graph is
rejected after Holm's correction, and the p-value is the smallest adjusted one.
"""

from typing import Any

from dowhy.causal_refuter import CausalRefutation
from dowhy.causal_refuters.graph_refuter import GraphRefutation

from dowhy_falsify.report.base import as_text
from dowhy_falsify.report.falsification import FalsificationResult
from dowhy_falsify.report.local_structure import LocalStructureResult
from dowhy_falsify.report.phrases import p_text

Result = FalsificationResult | LocalStructureResult


class _Conclusion:
    """What both shapes share: the full ``result``, its ``p_value``, and a conclusion in words."""

    def __init__(self, result: Result) -> None:
        self.result, self.is_statistically_significant = result, result.contradicted
        if isinstance(result, FalsificationResult):
            self.refutation_type = "Refute: Test the graph's independence statements"
            self._claims = result.lmc
        else:
            self.refutation_type = "Refute: Look for links that the graph lacks"
            self._claims = result.table
        self.p_value = float(self._claims.p_adjusted.to_numpy().min(initial=1))

    def __str__(self) -> str:
        evidence = p_text(self.p_value, "smallest adjusted p")
        if self.is_statistically_significant:
            conclusion = (
                f"REFUTED: the data contradict the graph ({evidence}). "
                "An estimate that rests on it may be biased."
            )
            if getattr(self.result, "verdict", None) == "corroborated":
                conclusion += " It is still better than random, as a graph with few errors usually is."
        elif self._claims.empty:
            conclusion = "NOT REFUTED, but only because the graph makes no claim that could be tested."
        else:
            conclusion = f"NOT REFUTED: the data contradict no claim that was tested ({evidence})."
        return f"{as_text([[self.refutation_type, conclusion]])}\n\n{self.result}\n"

    def __repr__(self) -> str:
        return str(self)


class EstimateRefutation(_Conclusion, CausalRefutation):
    """Nothing is estimated again, so ``new_effect`` is ``estimated_effect``."""

    def __init__(self, result: Result, effect: Any) -> None:
        _Conclusion.__init__(self, result)
        CausalRefutation.__init__(self, effect, effect, self.refutation_type)
        self.add_significance_test_results(
            {"p_value": self.p_value, "is_statistically_significant": self.is_statistically_significant}
        )


class ModelRefutation(_Conclusion, GraphRefutation):
    """As in DoWhy's own ``refute_graph``, ``refutation_result`` is True if the graph passed."""

    estimated_effect = new_effect = None

    def __init__(self, result: Result) -> None:
        _Conclusion.__init__(self, result)
        GraphRefutation.__init__(self, result.test, result.test)
        n_claims, n_rejected = len(self._claims), int(self._claims.contradicted.sum())
        self.add_conditional_independence_test_result(n_claims, n_claims - n_rejected, not n_rejected)
