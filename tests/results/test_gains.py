"""The gains table, against rows sorted and split by hand."""

import json

import numpy as np
import polars as pl
import pytest

import fourfold as ff

RANDOM = np.random.default_rng(8)
SCORE = RANDOM.random(200)
ACTUAL = (RANDOM.random(200) < SCORE**2).astype(int)


@pytest.mark.parametrize("groups", [1, 4, 10, 200])
def test_groups_of_equal_size(groups):
    order = np.argsort(-SCORE).reshape(groups, -1)
    positives, size = ACTUAL[order].sum(1), 200 // groups
    capture = positives.cumsum() / ACTUAL.sum()
    expected = {
        "rows": [size] * groups,
        "min_score": SCORE[order].min(1),
        "max_score": SCORE[order].max(1),
        "positives": positives,
        "rate": positives / size,
        "lift": positives / size / ACTUAL.mean(),
        "cumulative_capture": capture,
        "cumulative_lift": capture / (np.arange(1, groups + 1) / groups),
        "ks": abs(capture - (size - positives).cumsum() / (ACTUAL == 0).sum()),
    }
    found = ff.evaluate(ACTUAL, SCORE).gains(groups)
    for name, column in expected.items():
        assert found[name].to_list() == pytest.approx(list(column)), name


def test_a_large_tie_stays_together_and_apart_from_the_rest():
    score = [1.0] * 55 + list(np.linspace(0.9, 0.1, 45))
    found = ff.evaluate(ACTUAL[:100], score).gains()
    assert found["rows"].to_list() == [55, 5, 10, 10, 10, 10] and found["group"].to_list() == [*range(1, 7)]


def test_whole_weights_act_as_repeats():
    times = np.random.default_rng(1).integers(0, 4, 200)
    weighted = ff.evaluate(ACTUAL, SCORE, weight=times).gains()
    repeated = ff.evaluate(ACTUAL.repeat(times), SCORE.repeat(times)).gains()
    assert weighted["weight"].to_list() == repeated["rows"].to_list()
    for name in ("min_score", "max_score", "positives", "lift", "ks"):
        assert weighted[name].to_list() == pytest.approx(repeated[name].to_list())


def test_a_credit_score_starts_from_its_lowest_values():
    found = ff.evaluate(actual=ACTUAL, score=850 - 500 * SCORE, lower_is_positive=True).gains()
    usual = ff.evaluate(ACTUAL, SCORE).gains()
    assert found["positives"].to_list() == usual["positives"].to_list()
    assert found["min_score"].to_list() == pytest.approx((850 - 500 * usual["max_score"]).to_list())


def test_each_class_has_a_table():
    ev = ff.evaluate(actual=ACTUAL + (SCORE < 0.2) * (2 - ACTUAL), score=RANDOM.dirichlet([1, 1, 1], 200))
    assert ev.gains(label=2)["positives"].sum() == (SCORE < 0.2).sum()
    with pytest.raises(ff.InputError, match="label="):
        ev.gains()


@pytest.mark.parametrize("groups", [0, 2.5, "ten", 10**9])
def test_a_bad_number_of_groups_is_refused(groups):
    with pytest.raises(ff.InputError, match="groups must be a whole number"):
        ff.evaluate(ACTUAL, SCORE).gains(groups)


def test_several_runs_are_refused():
    table = {
        "id": [*range(100)] * 2,
        "seed": [1] * 100 + [2] * 100,
        "actual": [*ACTUAL[:100]] * 2,
        "score": SCORE,
    }
    with pytest.raises(ff.InputError, match="one run"):
        ff.evaluate(table, id="id", run="seed").gains()


def test_the_command_gives_it_in_every_format(tmp_path, fourfold):
    pl.DataFrame({"actual": ACTUAL, "score": SCORE}).write_csv(tmp_path / "in.csv")
    for suffix in ("json", "csv", "txt", "md", "html"):
        fourfold("report", tmp_path / "in.csv", "--gains", "--output", tmp_path / f"out.{suffix}")
    expected = ff.evaluate(ACTUAL, SCORE).gains().to_dicts()
    assert json.loads((tmp_path / "out.json").read_text())["gains"] == expected
    assert pl.read_csv(tmp_path / "out.csv").to_dicts() == expected
    for suffix in ("txt", "md", "html"):
        assert (
            f"{expected[3]['min_score']:.3f}"
            in (tmp_path / f"out.{suffix}").read_text().partition("Gains, ")[2]
        )


@pytest.mark.parametrize(
    ("scores", "shown"), [(np.arange(610, 710, 10), " 700 "), (1 - np.arange(1, 11) / 1e5, " 0.99999 ")]
)
def test_scores_are_printed_with_the_digits_that_tell_the_groups_apart(scores, shown, fourfold, tmp_path):
    pl.DataFrame({"actual": [0, 1] * 5, "score": scores}).write_csv(tmp_path / "in.csv")
    assert shown in fourfold("report", tmp_path / "in.csv", "--gains").out.partition("Gains, ")[2]
