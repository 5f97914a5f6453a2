"""The permutation test of Eulig et al. (2025): is a graph better than a random relabelling of itself?"""

from enum import StrEnum
from functools import cached_property

from dowhy_falsify.checks.baseline import Baseline, Tally
from dowhy_falsify.checks.faithfulness import ancestor_pairs, faithfulness_p_value
from dowhy_falsify.checks.falsifiability import equivalent, false_separations
from dowhy_falsify.checks.minimality import check_minimality
from dowhy_falsify.checks.permutations import DEFAULT_PERMUTATIONS, Permutations, PValue
from dowhy_falsify.checks.thrifty_baseline import ThriftyBaseline
from dowhy_falsify.graph.claims import Scope
from dowhy_falsify.graph.dag import Dag
from dowhy_falsify.independence import Engine, Findings


class Verdict(StrEnum):
    """What the permutation test says of a graph. Corroborated means better than random, not right."""

    CORROBORATED = "corroborated"
    FALSIFIED = "falsified"
    INCONCLUSIVE = "inconclusive"


class Falsification:
    """A graph against its relabellings. What the verdict does not need is worked out on first use."""

    def __init__(
        self, dag: Dag, scope: Scope, engine: Engine, rule: str, level: float, n_permutations: int
    ) -> None:
        """``level`` is that of each statement's test."""
        self.dag, self.scope, self.engine, self.rule, self.level = dag, scope, engine, rule, level
        self.claims = scope.claims(dag)
        self.findings = engine.find(self.claims.statements()).checked()
        self.contradicted = bool(self.findings.established(level).any())
        self.given = Tally.of(self.findings.outcomes, level)
        self.permutations = Permutations.draw(scope, n_permutations, engine.seed)
        kind = Baseline if engine.test.batched else ThriftyBaseline
        self.baseline = kind(engine, self.claims, self.permutations.labels, level)
        self.p_lmc, self.p_misfit = map(self.permutations.p_value, self.baseline.hits(self.given))
        self.tpa_permutations = Permutations.draw(
            scope, max(n_permutations, DEFAULT_PERMUTATIONS), engine.seed
        )
        self.equivalent = equivalent(dag, scope, self.claims, self.tpa_permutations.labels)
        self.p_tpa = self.tpa_permutations.p_value(self.equivalent)

    @property
    def p_fit(self) -> PValue:
        """The p-value that decides: that of the paper's section 4.3 under its rule."""
        return self.p_lmc if self.rule == "paper" else self.p_misfit

    def verdict(self, level: float) -> Verdict:
        """The paper calls a graph falsified whenever it fails to beat its relabellings.

        That includes data too weak to tell, so our rule also asks for a contradicted statement.
        """
        if self.p_tpa.value > level:
            return Verdict.INCONCLUSIVE
        if self.p_fit.value <= level:
            return Verdict.CORROBORATED
        return Verdict.FALSIFIED if self.rule == "paper" or self.contradicted else Verdict.INCONCLUSIVE

    @cached_property
    def full_counts(self) -> Tally:
        return self.baseline.finish()

    @cached_property
    def false_separations(self) -> Tally:
        return false_separations(self.dag, self.scope, self.claims, self.tpa_permutations.labels)

    @cached_property
    def minimality(self) -> Findings:
        return check_minimality(self.dag, self.scope, self.engine, self.level)

    @cached_property
    def faithfulness(self) -> Findings:
        return self.engine.find(ancestor_pairs(self.dag, self.scope))

    @cached_property
    def p_faithfulness(self) -> PValue:
        return faithfulness_p_value(self.faithfulness, self.engine, self.permutations, self.level)
