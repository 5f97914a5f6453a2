"""Our results in the shapes of DoWhy's refutations.

In DoWhy a significant refutation is bad news, while a small permutation p-value is good news, and a graph
that lacks one vital edge is still better than random. So here significant means that a claim of the graph is
rejected after Holm's correction, and the p-value is the smallest adjusted one.
"""

import copy
from typing import Any

from dowhy.causal_refuter import CausalRefutation
from dowhy.causal_refuters.graph_refuter import GraphRefutation

from dowhy_falsify.report.base import as_text
from dowhy_falsify.report.effect import EffectResult
from dowhy_falsify.report.falsification import FalsificationResult
from dowhy_falsify.report.local_structure import LocalStructureResult
from dowhy_falsify.report.phrases import p_text

Result = FalsificationResult | LocalStructureResult | EffectResult


class _Conclusion:
    """What both shapes share: the full ``result``, its ``p_value``, and a conclusion in words."""

    def __init__(self, result: Result) -> None:
        self.result, self.is_statistically_significant = result, result.contradicted
        if isinstance(result, FalsificationResult):
            self.refutation_type, self._claims = (
                "Refute: Test the graph's independence statements",
                result.lmc,
            )
        elif isinstance(result, EffectResult):
            self.refutation_type, self._claims = (
                "Refute: Check the estimand against the graph's flaws",
                result.pairs,
            )
            self.is_statistically_significant = result.status != "unaffected"
        else:
            self.refutation_type, self._claims = "Refute: Look for links that the graph lacks", result.table
        if isinstance(result, EffectResult):
            # An estimand that the graph itself does not support needs no data.
            evidence = result.threats.p_adjusted.fillna(0).tolist() or [float(result.status == "unaffected")]
        else:
            claims = self._claims
            counting = claims[~claims.negligible] if "negligible" in claims else claims
            evidence = counting.p_adjusted.tolist()
        self.p_value = float(min(evidence, default=1))

    def __str__(self) -> str:
        evidence, result = p_text(self.p_value, "smallest adjusted p"), self.result
        if getattr(result, "too_little_tested", False) and not self.is_statistically_significant:
            conclusion = "NOT REFUTED, but only because too little could be tested."
        elif isinstance(result, EffectResult):
            conclusion = (
                "REFUTED: do not rely on this estimate."
                if self.is_statistically_significant
                else "NOT REFUTED."
            )
        elif self.is_statistically_significant:
            conclusion = f"REFUTED: the data contradict the graph ({evidence})."
            if getattr(getattr(result, "effect", None), "status", None) == "unaffected":
                conclusion += " That need not touch the estimate, which estimand_refuter checks."
            else:
                conclusion += " An estimate that rests on it may be biased."
            if getattr(result, "verdict", None) == "corroborated":
                conclusion += (
                    " It is also called CORROBORATED below, which means only that it is still better than "
                    "random. Both hold: a graph with a few errors usually beats its own relabellings."
                )
        elif self._claims.empty:
            conclusion = "NOT REFUTED, but only because the graph makes no claim that could be tested."
        else:
            conclusion = f"NOT REFUTED: the data contradict no claim that was tested ({evidence})."
        return f"{as_text([[self.refutation_type, conclusion]])}\n\n{result}\n"

    def __repr__(self) -> str:
        return str(self)


class EstimateRefutation(_Conclusion, CausalRefutation):
    """``new_effect`` is ``estimated_effect``, unless the estimand is at risk."""

    def __init__(self, result: Result, estimate: Any, data: Any) -> None:
        _Conclusion.__init__(self, result)
        effect = new = getattr(estimate, "value", None)
        if isinstance(result, EffectResult) and result.status == "at_risk":
            new = _estimated_again(result, estimate, data)
        CausalRefutation.__init__(self, effect, new, self.refutation_type)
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
        self.add_conditional_independence_test_result(
            n_claims, n_claims - n_rejected, not self.is_statistically_significant
        )


def _estimated_again(result: EffectResult, estimate: Any, data: Any) -> float:
    """Under the safe set or else the first explanation that identifies the effect; by DoWhy's
    estimator if it can.
    """
    others = result.estimates.iloc[1:]
    others = others[others.method != ""]
    if others.empty:
        return float("nan")
    row, used = (
        others.iloc[-1 if result.safe_set is not None else 0],
        getattr(estimate, "target_estimand", None),
    )
    if row.method != "adjustment" or getattr(used, "identifier_method", None) != "backdoor":
        return float(row.estimate)
    estimand = copy.deepcopy(estimate.target_estimand)
    estimand.set_backdoor_variables(list(row.adjustment_set))
    estimator = estimate.estimator.get_new_estimator_object(estimand)
    modifiers = [
        name for name in estimate.estimator._effect_modifier_names or () if name not in row.adjustment_set
    ]
    estimator.fit(data := data.copy(), effect_modifier_names=modifiers)
    return estimator.estimate_effect(
        data, estimate.treatment_value, estimate.control_value, estimate.estimator._target_units
    ).value
