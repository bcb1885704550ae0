"""A confusion matrix as people lay it out in a spreadsheet, with captions above and beside it."""

import pytest
import xlsxwriter

import fourfold as ff

# Of 12 actual cats, 9 were found; 10 rows were predicted to be cats.
CAPTIONED = {
    "title": "Results,,\n,,\nactual,cat,dog\ncat,9,3\ndog,1,7\n",
    "title that names both sides": ",Actual vs predicted,\nactual,cat,dog\ncat,9,3\ndog,1,7\n",
    "above": ",Predicted,\n,cat,dog\ncat,9,3\ndog,1,7\n",
    "above, turned": "Results,,\n,True label,\n,cat,dog\ncat,9,1\ndog,3,7\n",
    "both": ",,Predicted,\n,,cat,dog\nActual,cat,9,3\n,dog,1,7\n",
    "beside, turned": ",,cat,dog\nPredicted class,cat,9,1\n,dog,3,7\n",
    "repeated, turned": ",,Actual,Actual\n,,cat,dog\nPredicted,cat,9,1\nPredicted,dog,3,7\n",
    "with totals": ",,Actual,,\n,,cat,dog,Total\nPredicted,cat,9,1,10\n,dog,3,7,10\n,Total,12,8,20\n",
}


def assert_cats(path):
    ev = ff.evaluate(matrix=path, positive="cat")
    assert (ev.recall.value, ev.precision.value) == (9 / 12, 9 / 10)
    assert "rows-are-actual" not in [note.code for note in ev.notes]


@pytest.mark.parametrize("text", CAPTIONED.values(), ids=CAPTIONED)
def test_captions_say_which_side_is_which(text, write):
    assert_cats(write(text))


def test_captions_in_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "matrix.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C1:D1", "Actual")
        sheet.merge_range("A3:A4", "Predicted")
        for row, cells in enumerate([[None, "cat", "dog"], ["cat", 9, 1], ["dog", 3, 7]], 1):
            sheet.write_row(row, 1, cells)
    assert_cats(tmp_path / "matrix.xlsx")


@pytest.mark.parametrize("title", ["Actual,,", ",Actual vs predicted,"])
def test_a_title_that_may_speak_of_either_side_turns_nothing(title, write):
    ev = ff.evaluate(matrix=write(f"{title}\n,cat,dog\ncat,9,3\ndog,1,7\n"), positive="cat")
    assert ev.recall.value == 9 / 12
    assert "rows-are-actual" in [note.code for note in ev.notes]


@pytest.mark.parametrize("text", ["5,,\n1,2,3\n4,5,6\n7,8,9\n", ",a,,\na,1,2,3\nb,4,5,6\nc,7,8,9\n"])
def test_a_lone_count_or_class_is_no_caption(text, write):
    with pytest.raises(ff.InputError):
        ff.evaluate(matrix=write(text))


def test_a_title_that_hides_the_separator_is_told_how_to_skip(write):
    path = write("Results\n\nactual,cat,dog\ncat,9,3\ndog,1,7\n")
    with pytest.raises(ff.InputError, match="skip"):
        ff.evaluate(matrix=path)
    assert ff.evaluate(matrix=path, skip=1, positive="cat").recall.value == 9 / 12
