import csv
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dowhy_falsify import ravel_pc
from dowhy_falsify.errors import DataError
from dowhy_falsify.io import read_table, typed_dataset

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "größe": rng.normal(size=80).round(4),
        "1": rng.integers(900, 20_000, 80),
        "city": rng.choice(["Zürich", "None", "Paris, Texas"], 80),
        "code": rng.choice(["NA", "DE", "US"], 80),
        "income": np.where(np.arange(80) == 5, np.nan, rng.normal(3000, 2000, 80).round(2)),
    }
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
GROUPED = FRAME.assign(**{name: FRAME[name].map("{:,}".format) for name in ("größe", "1", "income")})
EUROPEAN = GROUPED.map(lambda cell: cell if cell[0].isalpha() else cell.translate(str.maketrans(".,", ",.")))


def notes(source):
    return " ".join(read_table(source).attrs["dowhy_falsify_notes"])


def saved(tmp_path, text):
    (path := tmp_path / "data.csv").write_bytes(text.encode())
    return path


def assert_reads_as_frame(path):
    found, wanted = (
        typed_dataset(f, {name: name for name in FRAME}).dataset for f in (read_table(path), FRAME)
    )
    assert found.levels == wanted.levels
    np.testing.assert_allclose(found.values, wanted.values, rtol=1e-14)


FILES = {
    "clean": CSV,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands commas": GROUPED.to_csv(index=False),
    "thousands points": EUROPEAN.to_csv(index=False, sep=";"),
    "index column": FRAME.to_csv(),
    "row names from R": FRAME.to_csv(index_label=False, na_rep="NA"),
    "old line ends": CSV.replace("\n", "\r"),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty rows": "\n" + CSV.replace("\n", "\n\n,,,,\n  \n", 3) + ",,,,\n",
    "titles": "Survey\nExported,2024-01-01\n\n" + CSV,
    "separator line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "group names": "body,body,place,place,money\n" + CSV,
    "units": f"{HEADER}\ncm,steps,,,EUR\n{BODY}",
    "no units": f"{HEADER}\n-,-,,,-\n{BODY}",
    "spaces under a title": "A survey, 2024\n" + FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "one unit": f"{HEADER}\n-,-,,,$\n{BODY}",
    "units with digits": f"{HEADER}\nkg/m2,10^9/L,,-,1000 EUR\n{BODY}",
    "stars for gaps": FRAME.to_csv(index=False, sep="\t", na_rep="*"),
    "gaps from Stata": FRAME.to_csv(index=False, na_rep=".a"),
    "gaps and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=",", na_rep=".z"),
    "footer": CSV + "Total,12,,,3.5\n\nSource: a survey, 2024\n",
    "unlabelled sums": CSV + "{},{},,,{}\n".format(*FRAME.sum(numeric_only=True)),
    "repeated header": HEADER + "\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
}


@pytest.mark.parametrize("name", FILES)
def test_csv_as_people_save_it(tmp_path, name):
    (path := tmp_path / "data.csv").write_bytes(FILES[name].encode())
    assert_reads_as_frame(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (path := tmp_path / "data.csv").write_bytes(CSV.encode(encoding))
    assert_reads_as_frame(str(path))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down(tmp_path, encoding):
    (path := tmp_path / "data.csv").write_bytes(("a,b\n" + "x,1\n" * 500 + "café,2\n").encode(encoding))
    assert read_table(path)["a"].iloc[-1] == "café"


def test_parquet_with_a_named_index(tmp_path):
    FRAME.set_index("city").to_parquet(tmp_path / "data.parquet")
    assert_reads_as_frame(tmp_path / "data.parquet")


def test_the_data_sheet_is_found_unless_there_are_two(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="notes")
        FRAME.to_excel(book, sheet_name="2023", index=False, startrow=2, startcol=1)
    assert_reads_as_frame(path)
    assert notes(path) == "Read the sheet '2023', and skipped 'notes'."
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME.to_excel(book, sheet_name="2024")
    with pytest.raises(DataError, match="'2024' and '2023'"):
        read_table(path)


def test_duplicate_headers_keep_their_names(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,a,b\n1,2,3\n")
    assert list(read_table(path)) == ["a", "a", "b"]


def test_a_dataframe_passes_through():
    assert read_table(FRAME) is FRAME


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n1,2,3\n", "Line 3 has 3 cells"),
        (CSV.encode() + b"1,2,3,4,5,6\n", "line 82"),
        (b"a;b\n1.234;1\n987;2\n12.345;3\n", "'a' holds '1.234'.*thousands"),
        (b"PK\x03\x04 broken", "workbook"),
        (b"PAR1 broken", "Parquet"),
    ],
)
def test_broken_and_ambiguous_files_name_the_cause(tmp_path, content, cause):
    (path := tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_table(path)


@pytest.mark.parametrize(
    ("source", "cause"), [("nowhere.csv", "does not exist"), ("a.sav", "not read"), (np.eye(3), "ndarray")]
)
def test_other_sources_are_refused(source, cause):
    with pytest.raises(DataError, match=cause):
        read_table(source)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("titles", "Skipped 2 rows above the header, from 'Survey'."),
        ("group names", "Skipped 1 row above the header, from 'body, body,"),
        ("units", "Skipped the row of units 'cm, steps, EUR'."),
        ("footer", "'Source: a survey, 2024' below the table. Skipped 'Total, 12, 3.5'"),
        ("unlabelled sums", "which sums up the rows above."),
        ("repeated header", "Skipped 1 row with the header again."),
        ("empty rows", "rows with no values."),
    ],
)
def test_what_is_skipped_is_said(tmp_path, name, note):
    frame = read_table(saved(tmp_path, FILES[name]))
    assert read_table(frame) is frame
    assert note in notes(frame)


def test_a_clean_table_has_no_notes(tmp_path):
    assert not notes(saved(tmp_path, CSV))
    assert not read_table(FRAME).attrs


COUNTIES = pd.DataFrame(rng.uniform(1, 9, (30, 4)).round(2), [f"C{i}" for i in range(30)], list("abcd"))
COUNTY_CSV = COUNTIES.to_csv(index_label="county", lineterminator="\n")


def summary_row(label, how):
    return ",".join([label, *COUNTIES.agg(how).round(2).astype(str)]) + "\n"


@pytest.mark.parametrize(
    "ending",
    [
        summary_row("Total", "sum"),
        summary_row("All counties", "sum"),
        summary_row("Total (30)", "sum") + summary_row("Mean", "mean") + summary_row("Median", "median"),
        summary_row("Total", "sum") + "\nSource: a census, 2020\n",
        "Figures for the last year are provisional\n* estimated\n",
    ],
)
def test_totals_and_remarks_under_text_are_skipped(tmp_path, ending):
    path = saved(tmp_path, COUNTY_CSV + ending)
    assert len(read_table(path)) == 30
    assert notes(path).count("Skipped") == len(ending.replace("\n\n", "\n").splitlines())


@pytest.mark.parametrize(
    "ending",
    [
        "".join(f"Plot {letter},1.5,,,\n" for letter in "ABCDEFGHIJKLMNO"),
        summary_row("Median County", "median"),
        "Total,1,2,3,4\n",
        "Mean Creek,2,,,\n",
        "St Mary of the Angels,,,2,\n",
        "Kent,,,,\n",
        "Average,1,2,3,4\nKent,4,3,2,1\n" + summary_row("Average", "mean"),
    ],
)
def test_last_rows_that_could_be_data_are_kept(tmp_path, ending):
    path = saved(tmp_path, COUNTY_CSV + ending)
    assert len(read_table(path)) == 30 + ending.count("\n")
    assert ("Kept the row 'Total'" in notes(path)) == ending.startswith("Total")


@pytest.mark.parametrize("cell", ["<0.1", ">100", "< LOD", "12*"])
def test_a_first_row_of_bounds_is_named_in_an_error(tmp_path, cell):
    frame = read_table(saved(tmp_path, COUNTY_CSV.replace("\n", "\nfirst" + f",{cell}" * 4 + "\n", 1)))
    with pytest.raises(DataError) as error:
        typed_dataset(frame, {"a": "a"})
    assert repr(cell) in str(error.value)


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    "codes",
    [["038", "250.1", "250.10", "38"], ["01", "02"], ["1E2", "1e2"], [str(2**53), str(2**53 + 1)]],
)
def test_codes_keep_their_spelling(tmp_path, codes, separator):
    table = pd.DataFrame({"code": [*codes, "NA"] * 20, "x": 1})
    frame = read_table(saved(tmp_path, table.to_csv(index=False, sep=separator)))
    assert typed_dataset(frame, {0: "code"}, {0: "categorical"}).dataset.levels == (tuple(codes),)
    assert typed_dataset(frame, {0: "code"}).types == {0: "numeric"}


def test_a_late_gap_does_not_split_levels(tmp_path):
    rows = [f"{i // 500},{('TRUE', 'FALSE')[i % 2]},{i % 3}" + ",0" * 37 for i in range(40_000)]
    rows[-5] = "79,NA,other" + ",0" * 37
    frame = read_table(saved(tmp_path, "\n".join([",".join(f"v{j}" for j in range(40)), *rows])))
    found = typed_dataset(frame, {1: "v1", 2: "v2"}).dataset
    assert found.levels == ((False, True), ("0", "1", "2", "other"))


def random_table(rng, n):
    seconds = pd.to_timedelta(rng.integers(0, 50, n) * 1009, unit="s")
    times = pd.Timestamp("2024-03-01") + 40 * seconds
    columns = {
        "float": rng.normal(size=n) * 10.0 ** rng.integers(-9, 9),
        "rounded": rng.normal(size=n).round(1),
        "integer": pd.array(rng.integers(-5, 5000, n), "Int64"),
        "truth": pd.array(rng.random(n) < 0.5, "boolean"),
        "text": rng.choice(["None", "a, b", 'say "x"', "Zürich", "x;y"], n),
        "country": rng.choice(["NA", "DE", "US"], n),
        "count": rng.choice(["1", "2", "3+"], n),
        "category": pd.Categorical(rng.choice(["low", "high"], n)),
        "time": times,
        "zoned": times.tz_localize("UTC").tz_convert("Europe/Paris"),
        "date": times.date,
        "clock": times.time,
        "duration": seconds,
        "quarter": pd.period_range("2001Q1", periods=9, freq="Q")[rng.integers(0, 9, n)],
    }
    frame = pd.DataFrame(columns)[rng.permutation(list(columns))]
    hidden = rng.random(frame.shape) < rng.choice([0, 0.1], frame.shape[1])
    sparse = rng.integers(16)
    hidden[n - sparse :] = rng.random((sparse, frame.shape[1])) < 0.85
    names = [f"p{i}" for i in range(n - 1)] + [
        rng.choice(["Total", "Median County", "Sum 41", "Notes", "#7"])
    ]
    return pd.concat([pd.Series(names, name="id"), frame.mask(hidden)], axis=1)


@pytest.mark.parametrize(("seed", "n_rows"), list(enumerate([40, 61, 70_000, *[45, 90, 300] * 5])))
def test_a_file_reads_as_the_frame_that_it_was_saved_from(tmp_path, seed, n_rows):
    frame, path = random_table(np.random.default_rng(seed), n_rows), tmp_path / "data"
    if seed % 6 == 0:
        frame = frame.drop(columns=["zoned", "duration", "quarter"])  # a workbook has no such types
        frame.to_excel(path := path.with_suffix(".xlsx"), index=False)
    elif seed % 6 == 1:
        frame.to_parquet(path)
    else:
        separator, decimal = [",.", ";,", "\t.", "|."][seed % 6 - 2]
        frame.to_csv(path, sep=separator, decimal=decimal, index=seed % 5 == 0)
    found, wanted = (typed_dataset(f, {c: c for c in frame.columns[1:]}) for f in (read_table(path), frame))
    assert (found.types, found.dataset.levels) == (wanted.types, wanted.dataset.levels)
    np.testing.assert_allclose(found.dataset.values, wanted.dataset.values, rtol=0 if seed % 6 else 1e-14)


def test_polars_and_arrow_tables():
    polars = pytest.importorskip("polars")
    for table in (polars.from_pandas(FRAME), pa.table(FRAME), pa.RecordBatch.from_pandas(FRAME)):
        assert_reads_as_frame(table)
    with pytest.raises(DataError, match="not LazyFrame"):
        read_table(polars.from_pandas(FRAME).lazy())


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_files(tmp_path, version):
    frame = pd.DataFrame({"sex": [1, 2, 3] * 9, "age": [20, 45, 89] * 9, "x": [0.5, np.nan, 2] * 9})
    labels = {"sex": {1: "m", 2: "f", 3: "x"}, "age": {89: "89 or older"}}
    frame.to_stata(path := tmp_path / "data.dta", write_index=False, value_labels=labels, version=version)
    found = typed_dataset(read_table(path), {name: name for name in frame}).dataset
    assert found.levels == (None, ("f", "m", "x"), None)
    np.testing.assert_array_equal(found.values[::2].T, frame[["age", "x"]])
    assert "'age' as numbers" in notes(path)
    for length in (0, 3, 150):
        (cut := tmp_path / "cut.dta").write_bytes(path.read_bytes()[:length])
        with pytest.raises(DataError, match="Cannot read"):
            read_table(cut)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("codes", [[1, 2, 30], [0.5, 1.5, 4.0], [1, 2, 30, None]])
def test_parquet_keeps_categories_of_numbers(tmp_path, codes, ordered):
    frame = pd.DataFrame({"x": pd.Categorical(codes * 9, ordered=ordered)})
    frame.to_parquet(path := tmp_path / "data.parquet")
    found, wanted = (typed_dataset(f, {"x": "x"}) for f in (read_table(path), frame))
    assert found.types == {"x": "ordinal" if ordered else "categorical"}
    assert found.dataset.levels == wanted.dataset.levels
    np.testing.assert_array_equal(found.dataset.values, wanted.dataset.values)


@pytest.mark.parametrize("target", [("in", "b"), "in_b", "b"])
def test_two_level_column_names(chain, target):
    names = pd.MultiIndex.from_arrays([["in", "in", "in", "out", "out"], list("abcde")])
    frame = chain[1].set_axis(names, axis=1)
    assert set(ravel_pc(frame, target).variables) == {("in", "a"), ("in", "c")}
    assert isinstance(frame.columns, pd.MultiIndex)


WIDE = pd.DataFrame(rng.normal(size=(99, 12)).cumsum(axis=1)).add_prefix("X")
TRIANGLE = [[f"{cell:.3f}" for cell in row[: i + 1]] for i, row in enumerate(WIDE.cov().to_numpy())]


@pytest.mark.parametrize(
    "matrix",
    [
        WIDE.cov(),
        WIDE.corr().round(2).iloc[:3, :3],
        WIDE.corr().where(np.tri(12, dtype=bool)).reset_index(),
        pd.concat([WIDE.corr(), WIDE.agg(["mean", "std", "count"])]),
        WIDE.cov().to_csv(),
        WIDE.corr().to_csv(index=False, sep=";", decimal=","),
        *("99\n" + "\n".join(map(mark.join, [list(WIDE), *TRIANGLE])) for mark in "\t ,"),
    ],
    ids=lambda matrix: type(matrix).__name__,
)
def test_a_covariance_matrix_is_not_taken_for_rows(tmp_path, matrix):
    with pytest.raises(DataError, match="from_covariance"):
        read_table(saved(tmp_path, matrix) if isinstance(matrix, str) else matrix)


@pytest.mark.parametrize("frame", [WIDE.head(12), WIDE.head(12).abs(), pd.DataFrame(np.eye(12))])
def test_other_square_tables_are_rows(frame):
    assert read_table(frame) is frame


def test_threads_leave_no_trace(tmp_path):
    def state():
        return list(warnings.filters), csv.field_size_limit(), clevercsv.field_size_limit()

    path, interval = saved(tmp_path, FILES["titles"]), sys.getswitchinterval()
    wanted, before = read_table(path), state()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(frame.equals(wanted) for frame in pool.map(read_table, [path] * 24))
    finally:
        sys.setswitchinterval(interval)
    assert state() == before
