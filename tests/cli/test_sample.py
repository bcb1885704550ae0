"""The whole way: `fourfold sample`, filling in the file, and `fourfold report` on it."""

import csv
import shlex

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from sklearn.metrics import accuracy_score, f1_score

from tests.helpers import noisy_copy, scored_rows

ACTUAL, SCORE = scored_rows(6000, share=0.05, separation=2.5)
SCORE = (SCORE**4).round(6)


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(rows, path, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows, truth=ACTUAL):
    return [row | {"actual": truth[int(row["row_index"])]} for row in rows]


def weighted_f1(rows, threshold=0.5):
    index, weight = ([float(row[name]) for row in rows] for name in ("row_index", "sample_weight"))
    index = np.array(index, int)
    return pytest.approx(f1_score(ACTUAL[index], SCORE[index] >= threshold, sample_weight=weight))


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "to_label.csv"


@pytest.fixture
def draw(fourfold, tmp_path, sheet):
    def from_columns(columns, *flags):
        pl.DataFrame(columns).write_csv(tmp_path / "all.csv")
        return fourfold("sample", tmp_path / "all.csv", "--size", 300, "-o", sheet, *flags)

    return from_columns


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({"id": np.arange(6000), "score": SCORE}, []),
        ({"risk": SCORE, "score": 1 - SCORE}, ["--score", "risk"]),
        ({"=risk": SCORE}, ["--score", "=risk"]),
        ({"label": ACTUAL, "score": SCORE}, []),
        ({"label": [None] * 6000, "score": SCORE}, []),
        ({"target": ["de"] * 6000, "score": SCORE}, []),
        ({"actual": [None] * 6000, "score": SCORE}, []),
        ({"predicted": 1 * (SCORE >= 0.5), "score": SCORE}, []),
        ({"label": 1 * (SCORE >= 0.5), "score": np.maximum(SCORE, 1 - SCORE)}, []),
        ({"guess": 1 * (SCORE >= 0.5), "other": SCORE}, ["--predicted", "guess"]),
        ({"p_0": 1 - SCORE, "p_1": SCORE}, []),
    ],
    ids=lambda each: " ".join(each),
)
def test_the_filled_in_file_needs_no_flag(fourfold, draw, sheet, columns, flags):
    assert draw(columns, *flags).status == 0
    rows = read(sheet)
    assert len(rows) == 300 and {row["actual"] for row in rows} == {""}
    report = fourfold("report", save(filled(rows), sheet), "--format", "json")
    assert report.value("f1") == weighted_f1(rows)
    assert report.json["columns"]["strata"] == ["sample_stratum"]


def test_the_printed_command_repeats_what_the_file_cannot_hold(fourfold, draw, sheet):
    _, *words = shlex.split(
        draw({"score": SCORE}, "--threshold", 0.3, "--missing", "drop").out.splitlines()[-1]
    )
    assert "--missing" not in words
    save(rows := filled(read(sheet)), sheet)
    assert fourfold(*words, "--format", "json").value("f1") == weighted_f1(rows, 0.3)


def test_the_first_rows_stand_for_a_file_that_is_partly_filled_in(fourfold, draw, sheet):
    draw({"score": SCORE})
    rows = read(sheet)
    assert "--missing unlabelled" in fourfold("report", save(filled(rows[:150]) + rows[150:], sheet)).err
    done = fourfold("report", sheet, "--missing", "unlabelled", "--format", "json")
    strata = [row["sample_stratum"] for row in rows]
    scaled = [
        row | {"sample_weight": float(row["sample_weight"]) * strata.count(own) / strata[:150].count(own)}
        for row, own in zip(rows[:150], strata, strict=False)
    ]
    assert done.value("f1") == weighted_f1(scaled)


def test_a_file_that_is_not_filled_in_says_so(fourfold, draw, sheet):
    draw({"score": SCORE})
    done = fourfold("report", sheet)
    assert done.status == 2 and '"actual"' in done.err


def as_german_excel(rows, path):
    def cell(name, text):
        return f"{float(text):.10G}".replace(".", ",") if name in ("score", "sample_weight") else text

    rows = [{name: cell(name, text) for name, text in row.items()} | {"Prüfer": "Jörg"} for row in rows]
    return save(rows, path, "utf-8-sig", delimiter=";")


def as_sorted_and_rounded(rows, path):
    rows = sorted(rows, key=lambda row: row["sample_stratum"])
    return save([row | {"sample_weight": f"{float(row['sample_weight']):,.3f}"} for row in rows], path)


def as_tabs_and_booleans(rows, path):
    rows = [row | {"actual": ["FALSE", "TRUE"][row["actual"]]} for row in rows]
    return save([*rows, dict.fromkeys(rows[0], "")], path, delimiter="\t")


def as_workbook(rows, path):
    with xlsxwriter.Workbook(path.with_suffix(".xlsx"), {"strings_to_numbers": True}) as book:
        page = book.add_worksheet()
        for place, cells in enumerate([rows[0].keys(), *(row.values() for row in rows)]):
            page.write_row(place, 0, map(str, cells))
    return path.with_suffix(".xlsx")


@pytest.mark.parametrize(
    "resave", [as_german_excel, as_sorted_and_rounded, as_tabs_and_booleans, as_workbook]
)
def test_a_spreadsheet_may_save_the_file_its_own_way(fourfold, draw, sheet, resave):
    draw({"score": SCORE})
    rows = filled(read(sheet))
    clean = fourfold("report", save(rows, sheet), "--format", "json").json["metrics"]["f1"]
    again = fourfold("report", resave(rows, sheet), "--format", "json").json["metrics"]["f1"]
    assert again == pytest.approx(clean, abs=1e-3)


def test_formulas_stay_text_and_their_classes_still_match(fourfold, draw, sheet):
    codes = np.arange(6000) % 3
    truth, predicted = np.array(["+", "-", "o"])[[codes, noisy_copy(codes, 3, 0.2, 0)]]
    draw({"@text": ["=1+1"] * 6000, "id": ["007"] * 6000, "predicted": predicted})
    rows = read(sheet)
    assert {(row["'@text"], row["id"]) for row in rows} == {("'=1+1", "007")}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    index, weight = [int(row["row_index"]) for row in rows], [float(row["sample_weight"]) for row in rows]
    report = fourfold("report", save(filled(rows, truth), sheet), "--format", "json")
    assert report.value("accuracy") == pytest.approx(
        accuracy_score(truth[index], predicted[index], sample_weight=weight)
    )


def test_other_columns_are_passed_on_as_written(draw, sheet):
    texts = ["[1, 2]"] * 3000 + ["[see above", 'a,"b"\nc', " 1e5 "] * 1000
    assert draw({"text": texts, "score": SCORE}).status == 0
    assert all(row["text"] == texts[int(row["row_index"])] for row in read(sheet))


def test_labels_that_the_input_holds_are_kept_and_counted(draw, sheet):
    done = draw({"Actual": [None if place % 2 else "1" for place in range(6000)], "score": SCORE})
    rows = read(sheet)
    assert "actual" not in rows[0]
    assert [row["Actual"] for row in rows] == ["" if int(row["row_index"]) % 2 else "1" for row in rows]
    assert f"holds {sum(bool(row['Actual']) for row in rows)} labels" in done.err


def test_labelling_that_was_begun_is_not_overwritten(draw, sheet):
    assert draw({"score": SCORE}).status == draw({"score": SCORE}, "--seed", 1).status == 0
    rows = read(sheet)
    before = as_german_excel(filled(rows[:5]) + rows[5:], sheet).read_bytes()
    done = draw({"score": SCORE})
    assert done.status == 2 and "5 labels" in done.err and sheet.read_bytes() == before


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_nor_is_labelling_in_another_encoding(draw, sheet, encoding):
    draw({"score": SCORE})
    before = save([row | {"actual": "négatif"} for row in read(sheet)], sheet, encoding).read_bytes()
    assert draw({"score": SCORE}).status == 2 and sheet.read_bytes() == before


def test_bad_input_leaves_the_output_as_it_was(draw, sheet):
    sheet.write_text("old")
    done = draw({"score": [*map(str, SCORE), "high"]})
    assert done.status == 2 and "line 6,002" in done.err
    assert sheet.read_text() == "old" and {path.name for path in sheet.parent.iterdir()} == {
        "all.csv",
        sheet.name,
    }


def test_the_input_is_not_overwritten(fourfold, write):
    path = write("score\n0.1\n0.9\n")
    assert fourfold("sample", path, "-o", path).status == 2 and path.read_text() == "score\n0.1\n0.9\n"


def test_other_formats_and_standard_output_hold_the_same_rows(fourfold, draw, sheet):
    draw({"score": SCORE})
    command = "sample", sheet.with_name("all.csv"), "--size", 300
    assert fourfold(*command).out == sheet.read_text()
    fourfold(*command, "-o", sheet.with_suffix(".parquet"))
    assert pl.read_parquet(sheet.with_suffix(".parquet")).equals(pl.read_csv(sheet))
    assert "must end in" in fourfold(*command, "-o", sheet.with_suffix(".xlsx")).err
