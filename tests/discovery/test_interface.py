"""What users pass to local discovery, and what they get back."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dowhy_falsify import DataError, InputError, ravel_mb, ravel_pc
from dowhy_falsify.cli import main
from dowhy_falsify.simulate import garden_example


@pytest.mark.parametrize("options", [{}, {"test": "partial_correlation"}, {"correction": "rademacher"}])
def test_order_units_and_workers_change_nothing(options):
    data = garden_example().data
    before, state = data.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    first = ravel_mb(data, "slugs", n_jobs=1, **options)
    changed = data.sample(frac=1, random_state=0).iloc[:, ::-1]
    changed = changed.assign(harvest=changed.harvest * 0.001, moisture=changed.moisture + 1e6)
    pd.testing.assert_frame_equal(
        ravel_mb(changed, "slugs", n_jobs=2, **options).table, first.table, rtol=1e-4
    )
    pd.testing.assert_frame_equal(data, before)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_the_summary_table_and_json_agree():
    result = ravel_mb(garden_example().data, "Slugs ")
    roles = dict(zip(result.table.variable, result.table.role, strict=True))
    assert roles == {"moisture": "neighbour", "harvest": "neighbour", "growth": "spouse"} | dict.fromkeys(
        ["sun", "rain", "fertiliser"], ""
    )
    assert "growth: spouse, next to" in str(result)
    assert all(part in result.guarantee for part in ("at most 5%", "exhaustive", "not shown to be unrelated"))
    assert json.loads(result.to_json())["variables"] == ["growth", "harvest", "moisture"]


def test_the_default_sees_curves_and_categories():
    rng = np.random.default_rng(0)
    x, noise, other = rng.normal(size=(3, 600))
    y = x**2 + noise / 2
    data = pd.DataFrame(
        {"x": x, "y": y, "other": other, "band": np.array(list("bca"))[np.digitize(y + other, [0, 2])]}
    )
    result = ravel_mb(data, "y")
    assert (result.neighbours, result.spouses) == ({"x", "band"}, {"other"})


def test_unusable_columns_are_left_out_and_change_nothing(chain):
    data = chain[1]
    more = data.assign(id=range(500), name=[f"n{i}" for i in range(500)], one=1.0, empty=np.nan, extra=data.c)
    result = ravel_pc(more, "c", exclude="extra")
    pd.testing.assert_frame_equal(result.table, ravel_pc(data, "c").table)
    assert set(result.left_out) == {"id", "name", "one", "empty"}
    assert "Left out (its column is constant): one." in result.notes


def test_integer_names_and_two_columns(chain):
    data = chain[1].set_axis(range(5), axis=1)
    assert ravel_pc(data, "1", exclude=0).variables == {2}
    for correction in ("holm", "bonferroni"):
        assert ravel_mb(data[[0, 1]], 0, correction=correction).variables == {1}


@pytest.mark.parametrize("test", ["auto", "partial_correlation"])
def test_a_copied_neighbour_is_explained(chain, test):
    result = ravel_pc(chain[1].assign(twin=2 * chain[1].b), "c", test=test)
    assert result.variables == {"d"}
    assert any("cannot tell" in note and "b and twin" in note for note in result.notes)


def test_an_untestable_set_drops_its_candidate_and_says_so(chain):
    def fails_on_three(x, y, z):
        return np.nan if z is not None and z.shape[1] == 3 else 0.0

    result = ravel_pc(chain[1], "c", test=fails_on_three)
    assert result.variables == set()
    assert (result.table.p_value == 1).all()
    assert any("empty only for want of a test" in note for note in result.notes)
    assert ravel_pc(chain[1], "c", test=fails_on_three, max_parents=2).variables == set("abde")
    with pytest.raises(DataError, match="No statement could be tested: the test raised ZeroDivisionError"):
        ravel_pc(chain[1], "c", test=lambda x, y, z: 1 / 0)


def test_more_columns_than_rows_stop_the_spouse_test():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 120))).add_prefix("v")
    data["v2"] += 2 * data.v0 + 2 * data.v1
    result = ravel_mb(data, "v0", test="partial_correlation", max_parents=1)
    assert result.variables == {"v2"}
    assert any("spouse test" in note and "v1" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "v1O"}, "no column 'v1O'. Did you mean"),
        ({"max_parents": None}, 'never finish.*max_parents="auto", or a number up to 4'),
        ({"max_parents": 30, "test": "partial_correlation"}, "never finish"),
        ({"max_parents": -1}, "max_parents must be"),
        ({"max_parents": 1.5}, "max_parents must be"),
        ({"alpha": 5}, "alpha must be"),
        ({"correction": "fdr"}, "correction must be one of"),
        ({"exclude": "v0"}, "also in exclude"),
        ({"target": "one"}, "is constant"),
        ({"exclude": [f"v{i}" for i in range(1, 60)]}, "no usable column"),
    ],
)
def test_bad_input(options, message):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 60))).add_prefix("v").assign(one=1)
    with pytest.raises(InputError, match=message):
        ravel_pc(data, **{"target": "v0", **options})


def test_the_progress_bar(chain, capsys):
    ravel_pc(chain[1], "c", show_progress_bar=False)
    assert capsys.readouterr().err == ""
    ravel_pc(chain[1], "c", show_progress_bar=True)
    assert "Testing" in capsys.readouterr().err


def test_the_command_line(tmp_path):
    path, page = tmp_path / "garden.csv", tmp_path / "page.html"
    garden_example().data.to_csv(path)

    def run(*arguments):
        return CliRunner().invoke(main, ["discover", str(path), *arguments])

    plain = run("--target", "slugs", "--html", str(page))
    assert (plain.exit_code, plain.stdout.splitlines()[0][:20]) == (0, "Neighbours of slugs:")
    assert "identifier" in plain.stdout
    assert "moisture" in page.read_text()
    found = json.loads(
        run("--target", "slugs", "--boundary", "--max-parents", "all", "--exclude", "rain", "--json").stdout
    )
    assert (found["spouses"], found["exhaustive"], len(found["table"])) == (["growth"], True, 5)
    for arguments, message in [
        (["slug"], "Did you mean 'slugs'"),
        (["slugs", "--max-parents", "x"], "whole number"),
    ]:
        failed = run("--target", *arguments)
        assert failed.exit_code == 2
        assert message in failed.stderr
