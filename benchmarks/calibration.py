"""How often the default test rejects true statements: ``python -m benchmarks.calibration``."""

import zlib

import numpy as np

from benchmarks.common import in_parallel, show
from benchmarks.families import HARD, TRUE, true_table
from dowhy_falsify.graph.claims import Statement
from dowhy_falsify.independence import Engine, make_test
from dowhy_falsify.io.table import load_columns

ROWS = (200, 1000, 10_000)
GIVEN = (0, 1, 3, 5)


def true_p_values(family, n_rows, n_given, tables, copies=10, gaps=0.0, test="auto"):
    """Each table has ``copies`` draws of x and of y, and every x is tested against every y."""
    rng = np.random.default_rng([zlib.crc32(family.encode()), n_rows, n_given])
    given = tuple(range(2 * copies, 2 * copies + n_given))
    statements = [Statement(x, copies + y, given) for x in range(copies) for y in range(copies)]
    p_values = []
    for _ in range(tables):
        frame = true_table(family, rng, n_rows, n_given, copies)
        if gaps:
            frame = frame.mask(rng.random(frame.shape) < gaps)
        engine = Engine(make_test(test, load_columns(frame, frame.columns, None), 0))
        p_values.append(engine.run(statements).p_value)
    return np.concatenate(p_values)


def main():
    rows, pooled, missed = [], [], []
    for family in TRUE:
        row, own = {"Family": family}, []
        for n_rows in ROWS:
            cells = in_parallel(true_p_values, [(family, n_rows, n_given, 20) for n_given in GIVEN])
            rates = [100 * np.mean(cell <= 0.05) for cell in cells]
            row[f"{n_rows:,} rows"] = " / ".join(f"{rate:.1f}" for rate in rates)
            missed += [(family, n_rows, d, rate) for d, rate in zip(GIVEN, rates, strict=True) if rate > 8]
            own += cells
        rows.append(row | {"At 0.1%": 100 * np.mean(np.concatenate(own) <= 0.001)})
        pooled += own
    print(f"Percent rejected at level 5%, with {' / '.join(map(str, GIVEN))} conditioning columns:\n")
    show(rows, ".2f")
    p_values = np.concatenate(pooled)
    print(f"Pooled: {np.mean(p_values <= 0.05):.2%} at 5%, {np.mean(p_values <= 0.001):.3%} at 0.1%.")
    print(f"Untested: {np.isnan(p_values).sum()} of {len(p_values):,}. Cells above 8%: {missed or 'none'}.")

    print("\nFamilies chosen to break it, on 1,000 rows:\n")
    show(
        [
            {"Family": family}
            | {
                f"{d} given": 100 * np.mean(true_p_values(family, 1000, d, tables=20) <= 0.05)
                for d in (1, 2, 3, 5)
            }
            for family in HARD
        ],
        ".0f",
    )


if __name__ == "__main__":
    main()
