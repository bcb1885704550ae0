"""Slices by bands of a number."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fourfold as ff
from fourfold.base.bands import NumberBands

AGES = [18, 29.999, 30, 44, 45, 59, 60, 99, np.inf, -np.inf, np.nan, None, -1]
ROWS = pl.DataFrame(
    {"actual": [1, 0] * 13, "predicted": [1, 1, 0, 0, 1, 0] * 4 + [1, 0], "age": AGES * 2}, strict=False
)
BY_AGE = {"under 30": 6, "30 to under 45": 4, "45 to under 60": 4, "60 and over": 6, "": 6}


def rows_by_band(result, column="rows"):
    return dict(zip(result.slices[:, 0], result.slices[column], strict=True))


def saved(frame, path):
    write = {".csv": frame.write_csv, ".parquet": frame.write_parquet}[path.suffix]
    write(path)
    return path


ROUTES = {
    "polars": lambda rows, _: rows,
    "pandas": lambda rows, _: rows.to_pandas(),
    "lists": lambda rows, _: rows.to_dict(as_series=False),
    "lazy": lambda rows, _: rows.lazy(),
    "duckdb": lambda rows, _: duckdb.from_arrow(rows.to_arrow()),
    "csv": lambda rows, folder: saved(rows, folder / "rows.csv"),
    "parquet": lambda rows, folder: saved(rows, folder / "rows.parquet"),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_band_holds_its_lower_edge_by_every_route(route, tmp_path):
    ev = ff.evaluate(ROUTES[route](ROWS, tmp_path), by="age:30,45.0, 60", na=-1)
    assert ev.slices.columns[0] == "age:30,45,60"
    assert rows_by_band(ev) == BY_AGE
    assert ev.errors().height == ev.confusion.incorrect


@pytest.mark.parametrize("route", ["polars", "lazy", "csv"])
def test_an_edge_may_be_the_code_of_a_missing_number(route, tmp_path):
    ev = ff.evaluate(ROUTES[route](ROWS, tmp_path), by="age:30", na=30)
    assert rows_by_band(ev) == {"under 30": 8, "30 and over": 12, "": 6}


def test_tallies_of_fixed_bands_merge_and_keep_their_edges(tmp_path):
    halves = [ff.count(each, by="age:30,45,60", na=-1) for each in (ROWS[:5], ROWS[5:].lazy())]
    sum(halves).save(tmp_path / "all.tally")
    assert rows_by_band(ff.evaluate(tmp_path / "all.tally", by="age:30,45,60")) == BY_AGE
    with pytest.raises(ff.InputError, match="cannot be merged"):
        halves[0] + ff.count(ROWS, by="age:30,50", na=-1)
    with pytest.raises(ff.InputError, match="not counted with that column"):
        ff.evaluate(halves[0], by="age:-30,45,60")


def test_numbers_are_banded_as_people_spell_them(write):
    path = write("actual;predicted;amount\n1;1;999,5\n1;0;1.000,5\n0;0;n/a\n0;0;12,25\n")
    assert rows_by_band(ff.evaluate(path, by="amount:1000")) == {"under 1000": 2, "1000 and over": 1, "": 1}


@pytest.mark.parametrize("route", ["polars", "csv"])
@pytest.mark.parametrize(("word", "parts"), [("quartile", 4), ("decile", 10)])
def test_quantile_bands_hold_the_rows_that_pandas_gives_them(route, word, parts, tmp_path):
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"actual": random.integers(2, size=200), "predicted": 1, "x": random.normal(size=200)}
    )
    ev = ff.evaluate(ROUTES[route](rows, tmp_path), by=f"x:{word}")
    expected = rows.to_pandas().groupby(pd.qcut(rows["x"].to_numpy(), parts, labels=False))["actual"].sum()
    assert set(ev.slices["rows"]) == {200 // parts}
    assert sorted(ev.slices["tp"]) == sorted(expected)


def test_quantiles_count_frequencies_as_rows():
    rows = pl.DataFrame({"actual": 1, "predicted": 1, "x": [1, 2, 3, 4, 5, 6], "n": [3, 3, 3, 1, 1, 1]})
    ev = ff.evaluate(rows, by="x:quartile", weight="n", weight_kind="frequency")
    assert rows_by_band(ev, "tp") == {"under 2": 3, "2 to under 3": 3, "3 to under 4": 3, "4 and over": 3}


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([0] * 90 + [0.37, 5, 8], ["under 0.3", "0.3 and over"]),
        ([7] * 5, ["all"]),
        ([np.nan], ["all"]),
        (
            [-3.7, -0.2, 118.3, 1234.5],
            ["under -0.2", "-0.2 to under 0", "0 to under 1000", "1000 and over"],
        ),
    ],
)
def test_ties_stay_together_and_edges_are_round(values, names):
    assert NumberBands.of_equal_size(np.array(values, float), 4).names == names


@given(st.lists(st.floats(allow_infinity=False, allow_nan=False), min_size=4, max_size=4, unique=True))
def test_a_rounded_edge_still_parts_its_neighbours(values):
    bands = NumberBands.of_equal_size(np.array(values), 4)
    assert bands.codes(np.sort(values)).tolist() == [0, 1, 2, 3]
    assert NumberBands.parsed(str(bands)) == bands


def test_quantile_bands_say_why_they_neither_merge_nor_run_in_an_engine():
    with pytest.raises(ff.InputError, match=r'would not merge.*by="age:10,20,30"'):
        ff.count(ROWS, by="age:quartile")
    with pytest.raises(ff.InputError, match=r"leave the engine.*fixed edges"):
        ff.evaluate(ROWS.lazy(), by="age:decile")


@pytest.mark.parametrize("how", ["45,30", "30,30", "30,", "nan", "inf", "quintile", ""])
def test_edges_must_be_rising_numbers(how):
    with pytest.raises(ff.InputError, match="rising edges"):
        ff.evaluate(ROWS, by=f"age:{how}")


@pytest.mark.parametrize("route", ["polars", "lazy", "parquet"])
@pytest.mark.parametrize(
    ("values", "message"), [(["DE", "BR"], 'give by="x"'), ([[1.0, 2.0], [3.0, 4.0]], "bands need")]
)
def test_only_numbers_are_banded(route, values, message, tmp_path):
    rows = pl.DataFrame({"actual": [0, 1], "predicted": [0, 1], "x": values})
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(ROUTES[route](rows, tmp_path), by="x:3")


@pytest.mark.parametrize("route", ["polars", "parquet"])
@pytest.mark.parametrize("by", ["x:3", "x:quartile"])
def test_a_cell_that_is_no_number_gets_advice_on_slices(route, by, tmp_path):
    rows = pl.DataFrame({"actual": [0, 1], "predicted": [0, 1], "x": ["2", "5+"]})
    with pytest.raises(ff.InputError, match=r'"5\+", which is not a number. Bands need .* give by="x".$'):
        ff.evaluate(ROUTES[route](rows, tmp_path), by=by)
