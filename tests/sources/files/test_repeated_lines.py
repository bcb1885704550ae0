"""Counting a file's different lines first changes no result and no message."""

import warnings
from collections import Counter

import numpy as np
import pytest

import fourfold as ff
from fourfold.sources.files import repeated_lines


@pytest.fixture
def copies(monkeypatch):
    """Small blocks and threads on small files; gives whether each copy succeeded."""
    made, write = [], repeated_lines.write_different_lines
    monkeypatch.setattr(repeated_lines, "FEWEST_LINES", 0)
    monkeypatch.setattr(repeated_lines, "BLOCK_LINES", 197)
    monkeypatch.setattr("fourfold.base.threads.ROWS_PER_THREAD", 100)
    monkeypatch.setattr(
        "fourfold.sources.files.delimited.write_different_lines",
        lambda *given: made.append(write(*given)) or made[-1],
    )
    return made


@pytest.mark.parametrize(("block", "slot_bits"), [(1, 8), (2, 8), (7, 8), (1000, 8), (1000, 1)])
def test_every_line_is_counted_once_whatever_blocks_and_slots(
    block, slot_bits, copies, monkeypatch, tmp_path
):
    monkeypatch.setattr(repeated_lines, "SLOT_BITS", slot_bits)
    monkeypatch.setattr(repeated_lines, "BLOCK_LINES", block)
    random, path, copy = np.random.default_rng(block), tmp_path / "in", tmp_path / "out"
    for start in [b"", b"head\n"] * 8:
        kinds = [
            bytes(random.choice([0, 65, 255], size).tolist()) + b"\n" for size in random.integers(1, 32, 4)
        ]
        text = b"".join(kinds[k] for k in random.integers(0, 4, random.integers(1, 30)))
        text = text[: len(text) - random.integers(2)]
        path.write_bytes(start + text)
        # With a line for each byte, blocks are of so many bytes.
        assert repeated_lines.write_different_lines(path, len(start), len(text), ";", copy)
        found = [line.partition(b";") for line in copy.read_bytes().splitlines(keepends=True)]
        assert {line: int(n) for n, _, line in found} == Counter(text.splitlines(keepends=True))


@pytest.mark.parametrize(("end", "last"), [("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "")])
@pytest.mark.parametrize("labels", [("0", "1", "007"), ("négatif", "positif", "neutre")])
def test_the_matrix_is_that_of_the_rows(end, last, labels, copies, tmp_path):
    rows = np.random.default_rng(0).choice(labels, (500, 2))
    lines = ["\ufeffactual;predicted", *map(";".join, rows)]
    (tmp_path / "a.csv").write_bytes((end.join(lines) + last).encode())
    found, expected = ff.evaluate(tmp_path / "a.csv"), ff.evaluate(*rows.T)
    assert copies == [True]
    assert found.confusion.matrix.tolist() == expected.confusion.matrix.tolist()
    assert len(found.errors()) == np.sum(rows[:, 0] != rows[:, 1])


@pytest.mark.parametrize("rows_below", [0, 9])
def test_a_long_line_leaves_the_file_to_be_read_whole(rows_below, copies, tmp_path):
    text = "actual,predicted,note\n" + "a,a,x\nb,a,x\n" * 600 + f"b,b,{'x' * 200}" + "\na,a,x" * rows_below
    (tmp_path / "a.csv").write_text(text)
    assert ff.evaluate(tmp_path / "a.csv").confusion.matrix.tolist() == [[600 + rows_below, 0], [600, 1]]
    assert copies == [False]


@pytest.mark.parametrize("line", [b"a,a,a", b"a", b"a,"])
def test_a_fault_is_placed_in_the_file_itself(line, copies, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"actual,predicted\n" + b"a,a\nb,a\n" * 600 + line + b"\nb,b\n")
    with pytest.raises(ff.InputError, match=r"a\.csv, line 1,202"):
        ff.evaluate(tmp_path / "a.csv")


def outcome(path, options):
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        try:
            ev = ff.evaluate(path, **options)
        except ff.InputError as error:
            return str(error)
    return repr(ev.to_dict()), ev.notes, [str(doubt.message) for doubt in doubts]


@pytest.mark.parametrize(
    ("odd", "options"),
    [
        (b" a ,A,1\n1.0,1,2\n", {}),
        (b"a,,1\nNA,b,2\n,a,1\n", {"missing": "drop"}),
        (b"a,,1\n", {}),
        (b"a,b,\n", {"by": "site"}),
        (b"a,b,3\na,b,4\na,a,5\n", {"cluster": "site"}),
        (b"a,b,\nb,b,7.5\n", {"by": "site:2,7"}),
        (b"a|b,,1\n", {"label_separator": "|"}),
        (b",b,1\n", {"missing": "unlabelled"}),
        (b"a\0,b,1\n", {}),
        (b"a,b,1,\n", {}),
        (b"", {"header": False, "actual": "#1", "predicted": "#2"}),
    ],
)
def test_both_ways_give_the_same_report_notes_and_refusals(odd, options, copies, monkeypatch, tmp_path):
    usual = b"a,a,1\nb,a,2\nb,b,1\n" * 400
    (path := tmp_path / "a.csv").write_bytes(b"actual,predicted,site\n" + usual + odd + usual)
    short = outcome(path, options)
    monkeypatch.setattr(repeated_lines, "FEWEST_LINES", 10**9)
    assert short == outcome(path, options)
    # With DuckDB 1.x, a row of too many cells is refused before any line is counted.
    assert copies == [True] or odd == b"a,b,1,\n"


def test_too_many_different_lines_leave_the_file_to_be_read_whole(copies, monkeypatch, tmp_path):
    monkeypatch.setattr(repeated_lines, "MOST_DIFFERENT", 2)
    (tmp_path / "a.csv").write_text("actual,predicted\n" + "a,a\nb,a\nb,b\n" * 50)
    assert ff.evaluate(tmp_path / "a.csv").confusion.matrix.tolist() == [[50, 0], [50, 50]]
    assert copies == [False]
