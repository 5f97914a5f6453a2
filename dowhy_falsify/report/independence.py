"""The result of testing one statement."""

from functools import partial

from dowhy_falsify.independence import Findings, IndependenceTest
from dowhy_falsify.report.base import Report
from dowhy_falsify.report.phrases import Section, evidence, given_clause, rows_notes
from dowhy_falsify.report.plots import Picture, residuals
from dowhy_falsify.report.tables import statement_table


class IndependenceResult(Report):
    """What the data say of "``x`` is independent of ``y`` given ``given``".

    Attributes
    ----------
    p_value : float
        Small where the data show a dependence.
    strength : float
        From 0 to 1, and the size of the partial correlation on linear Gaussian data. NaN from a test that
        yields only p-values.
    strength_interval : tuple of float
        A 95% interval for it.
    sign : int
        1 or -1 where one number rises or falls with the other, and otherwise 0.
    n_rows : int
        The rows that are complete in the statement's columns.
    """

    json_keys = (
        "x",
        "y",
        "given",
        "test",
        "p_value",
        "strength",
        "strength_interval",
        "n_rows",
        "notes",
        "sign",
    )
    _title = "A test of independence"

    def __init__(self, findings: Findings, test: IndependenceTest) -> None:
        self._findings, found, names = findings, findings.outcomes, findings.data.names
        x, y, given = findings.statements[0]
        self.x, self.y, self.given, self.test = names[x], names[y], tuple(names[z] for z in given), test.name
        self.p_value, self.strength = float(found.p_value[0]), float(found.strength[0])
        self.strength_interval = tuple(float(end[0]) for end in found.interval())
        self.n_rows, self.sign = int(found.n_rows[0]), int(found.sign[0])
        self.notes = [f"The statement {note}." for note in found.note if note] + [
            *findings.data.notes,
            *rows_notes(findings.data),
            *test.remarks,
        ]
        if findings.thin(0.05):
            self.notes.insert(0, "There are too few independent rows to rule out even a moderate link.")
        elif findings.negligible[0] and self.p_value <= 0.05:
            self.notes.insert(0, f"The link is negligible: its strength is below {findings.min_strength:g}.")

    def _sections(self) -> list[Section]:
        row = statement_table(self._findings, sign=self._findings.outcomes.sign).iloc[0]
        return [
            [
                f"Is {self.x} independent of {self.y}{given_clause(self.given)}?",
                f"From {self.n_rows:,} rows: {evidence(row, adjusted=False)}.",
                "A small p-value shows a dependence; a large one does not prove independence.",
                *self.notes,
            ]
        ]

    def _pictures(self) -> dict[str, Picture]:
        draw = partial(residuals.of_row, self._findings, statement_table(self._findings))
        return {
            "residuals": Picture(draw, "The two variables", "What any given variables explain is taken out.")
        }
