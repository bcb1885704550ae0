import hashlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import fourfold as ff
from fourfold.tally import saving
from tests.tally.kinds import KINDS, ROWS, assert_same, counted, of_rows, of_tally

# Each was written once. Never write them again: they stand for the files that users keep.
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "week.tally"


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_tally_gives_the_same_results_and_still_merges(kind, path):
    counted(kind, range(25)).save(path)
    assert_same(of_tally(kind, ff.load(path) + counted(kind, range(25, ROWS))), of_rows(kind))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_files_of_every_format_stay_readable(kind, version):
    saved = FIXTURES / f"format-{version}" / f"{kind}.tally"
    assert saved.read_bytes().startswith(b"fourfold tally %d\n" % version)
    assert_same(of_tally(kind, saved), of_rows(kind))


@pytest.mark.parametrize("version", [1, 2])
def test_pickles_of_every_format_stay_readable_and_merge(version):
    halves = pickle.loads((FIXTURES / f"format-{version}" / "first-halves.pickle").read_bytes())
    assert halves.keys() == KINDS.keys()
    for kind, half in halves.items():
        assert_same(of_tally(kind, half + counted(kind, range(ROWS // 2, ROWS))), of_rows(kind))


def test_in_format_1_a_null_among_joined_labels_was_the_empty_set():
    # Counted from actual=["a|b", None] and predicted=["a", ""].
    assert ff.evaluate(FIXTURES / "format-1" / "joined-null.tally").exact_match.value == 0.5


def test_a_pickle_holds_the_saved_bytes_and_names_no_inner_class(path):
    tally = counted("slices")
    tally.save(path)
    pickled = pickle.dumps(tally)
    assert path.read_bytes()[:-32] in pickled
    assert b"numpy" not in pickled


def test_lists_are_saved_with_their_order_repeats_and_nulls(path):
    ff.count(actual=[["b", "a", "b", None], {"b", "a"}], predicted=[[["x"], []], "a"]).save(path)
    keys = json.loads(path.read_bytes().split(b"\n")[1])["keys"]
    assert keys["actual"]["values"] == [["b", "a", "b", None], {"set": ["a", "b"]}]
    assert keys["predicted.0"]["values"] == [[["x"], []], "a"]


def test_crossed_clusters_are_saved(path):
    rows = {
        "actual": [1, 0, 1, 0] * 9,
        "predicted": [1, 0, 0] * 12,
        "site": [1, 2] * 18,
        "bed": [*range(9)] * 4,
    }
    ff.count(rows, cluster=["site", "bed"]).save(path)
    crossed = list(map(str, zip(rows["site"], rows["bed"], strict=True)))
    assert ff.evaluate(path).accuracy.low == pytest.approx(
        ff.evaluate(rows, cluster={"both": crossed}).accuracy.low
    )


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_tally_is_saved_and_adds_nothing(kind, path):
    counted(kind, []).save(path)
    assert_same(of_tally(kind, [path, counted(kind)]), of_rows(kind))


def test_odd_labels_and_infinite_scores_survive(path):
    labels = ['a\n"b"', "猫\0\udc80", 'a\n"b"']
    ff.count(actual=labels, score=[-np.inf, np.inf, 5e-324], positive=labels[1], threshold=np.inf).save(path)
    evaluation = ff.evaluate(path)
    assert evaluation.labels == labels[:2]
    assert evaluation.confusion.matrix.tolist() == [[2, 0], [0, 1]]


def test_a_tally_is_known_by_its_content_whatever_its_name(tmp_path):
    counted("labels").save(tmp_path / "counts.csv")
    assert ff.evaluate(tmp_path / "counts.csv").rows == ROWS


def test_a_folder_is_merged_without_its_hidden_files(tmp_path):
    (tmp_path / "may").mkdir()
    counted("slices", range(20)).save(tmp_path / "may" / "1.tally")
    counted("slices", range(20, ROWS)).save(tmp_path / "_2.tally")
    counted("slices").save(tmp_path / ".unfinished.tally")
    (tmp_path / "_SUCCESS").touch()
    assert_same(of_tally("slices", tmp_path), of_rows("slices"))
    assert ff.load(tmp_path).rows == ROWS


def test_options_given_later_replace_those_that_were_saved(path):
    counted("scores").save(path)
    columns = KINDS["scores"][0]
    expected = ff.evaluate(**columns, positive="bee", threshold=0.7).confusion.matrix.tolist()
    assert ff.evaluate(path, threshold=0.7).confusion.matrix.tolist() == expected
    assert ff.evaluate(ff.count(path, threshold=0.7)).confusion.matrix.tolist() == expected


def test_what_needs_rows_says_so(path):
    counted("labels").save(path)
    with pytest.raises(ff.InputError, match="needs the rows"):
        ff.evaluate(path).errors()
    with pytest.raises(ff.InputError, match="by= needs the rows"):
        ff.evaluate(path, by="region")
    with pytest.raises(ff.InputError, match="both models' answers for each row"):
        ff.compare([path, shutil.copy(path, path.with_stem("other"))])


def test_every_cut_and_every_changed_byte_is_noticed(path):
    whole = (FIXTURES / "format-2" / "weights.tally").read_bytes()
    cut = (whole[:size] for size in range(len(whole)))
    changed = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for data in (*cut, *changed, whole + b"\n", whole * 2):
        path.write_bytes(data)
        with pytest.raises(
            ff.InputError, match=r"week.tally is (damaged|not a saved tally|a tally of format 3)"
        ):
            ff.evaluate(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    path.write_bytes(b"fourfold tally 3\nanything at all")
    with pytest.raises(ff.InputError, match=r"format 3.*Upgrade"):
        ff.load(path)


def test_other_files_are_not_taken_for_tallies(path, tmp_path):
    with pytest.raises(ff.InputError, match="no such file"):
        ff.load(path)
    with pytest.raises(ff.InputError, match="holds no saved tallies"):
        ff.load(tmp_path)
    path.write_bytes(pickle.dumps(counted("labels")))
    with pytest.raises(ff.InputError, match="not a saved tally"):
        ff.load(path)


def written_by_hand(path, n=(3, 1, 2), codes=(0, 0, 1), **changes):
    """A file made from docs/reference/tally-format.md alone."""
    labels = {"kind": "labels", "values": ["no", "yes"]}
    header = {
        "cells": 3,
        "counts": True,
        "sums": [],
        "keys": {"actual": labels, "predicted.0": labels},
        "columns": {"actual": ["y"], "predicted.0": ["guess"]},
        "models": ["guess"],
        "grid": None,
        "options": {},
        "notes": [],
        "dropped": 0,
    }
    start = b"fourfold tally 2\n" + json.dumps(header | changes).encode()
    data = start + b" " * (-(len(start) + 1) % 8) + b"\n" + np.array(n, "<i8").tobytes()
    for column in (codes, (0, 1, 1)):
        data += np.array(column, "<i4").tobytes() + bytes(4)
    path.write_bytes(data + hashlib.sha256(data).digest())
    return path


def test_another_program_can_write_the_format(path):
    assert ff.evaluate(written_by_hand(path)).confusion.matrix.tolist() == [[3, 1], [0, 2]]


@pytest.mark.parametrize(
    "changes",
    [
        {"cells": 10**15},
        {"cells": 2},
        {"cells": -1},
        {"cells": 10**30},
        {"n": (3, -1, 2)},
        {"n": (2**62, 2**62, 2**62)},
        {"codes": (0, 2, 1)},
        {"codes": (0, -1, 1)},
        {"keys": None},
        {
            "keys": {
                name: {"kind": "labels", "values": ["no", {"set": "ab"}]}
                for name in ("actual", "predicted.0")
            }
        },
        {"keys": {"actual": {"kind": "pickle"}}},
        {"columns": {"actual": ["y"]}},
        {"columns": {"actual": ["y"], "predicted.0": ["guess"], "weight": ["w"]}},
        {"models": []},
        {"models": ["a", "b"]},
        {"grid": {"steps": 0}},
        {"options": {"colour": "red"}},
        {"options": {"threshold": "high"}},
        {"options": {"missing": "guess"}},
        {"notes": [{"code": 1, "message": None}]},
        {"dropped": -5},
    ],
    ids=str,
)
def test_a_file_that_breaks_the_format_is_refused_despite_its_checksum(path, changes):
    with pytest.raises(ff.InputError, match="is damaged"):
        ff.load(written_by_hand(path, **changes))


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    counted("labels").save(path)

    def interrupted(content):
        yield b"fourfold tally 1\n"
        raise KeyboardInterrupt

    monkeypatch.setattr(saving, "_pieces", interrupted)
    with pytest.raises(KeyboardInterrupt):
        counted("labels", range(5)).save(path)
    assert (list(path.parent.iterdir()), ff.load(path).rows) == ([path], ROWS)
