"""CoNLL files as taggers write them and people edit them."""

import gzip
import re

import pytest

import fourfold as ff
from tests.helpers import close, note

# Two of three entities are found, among four that are predicted. Six of the eight tags are right.
PLAIN = """\
# O O
" O O
Ada B-PER B-PER
Byron I-PER O

#metoo B-EVENT B-EVENT
[1] O B-LOC
\\ O O

Bath B-LOC B-LOC
"""


def figures(path, **options):
    ev = ff.evaluate(path, **{"task": "spans", **options})
    return ev.rows, ev.micro_precision.value, ev.micro_recall.value, ev.accuracy.value


EXPECTED = (8, close("2/4"), close("2/3"), close("6/8"))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", " \n"),
        PLAIN.replace("\n\n", "\n\n\n\t\n"),
        PLAIN.replace(" ", "   "),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "\t").replace("Ada", "Lady Ada").replace("\\", " "),
        PLAIN.replace(" ", "\t").replace("O\tO", "O O"),
        PLAIN.replace("Ada", "Lady\u00a0Ada\u2028"),
        re.sub(r"(?m)^\S+", r"\g<0> NNP B-NP", PLAIN),
        "\ufeff" + PLAIN,
        "-DOCSTART- -X- O O\n\n" + PLAIN.replace("Bath", "-DOCSTART-\nBath"),
        "token gold pred\n" + PLAIN,
    ],
)
def test_every_layout_gives_the_same(text, tmp_path):
    (tmp_path / "out.txt").write_bytes(text.encode())
    assert figures(tmp_path / "out.txt") == EXPECTED


def test_comments_are_skipped_and_counted(write):
    text = "# Written by a tagger\n# sent_id = 1\n" + PLAIN.replace("Bath", "# id 3\tdomain=en\n#\nBath")
    assert figures(write(text, "out.txt")) == EXPECTED
    assert "4 comment lines" in note(ff.evaluate(write(text, "out.conll")), "comment-lines")


def test_the_name_is_enough_and_a_packed_file_is_unpacked(tmp_path):
    (tmp_path / "out.conll.gz").write_bytes(gzip.compress(PLAIN.encode()))
    assert figures(tmp_path / "out.conll.gz", task=None) == EXPECTED


def test_other_columns_go_by_position(write):
    swapped = figures(write(PLAIN, "out.txt"), actual="#3", predicted="#2")
    assert swapped == (8, close("2/3"), close("2/4"), close("6/8"))


def test_the_truth_may_be_a_file_of_its_own(write):
    lines = [line.split() for line in PLAIN.splitlines()]
    gold, tagged = ("\n".join(" ".join(line[:1] + line[k : k + 1]) for line in lines) for k in (1, 2))
    assert figures(write(tagged, "out.txt"), truth=write(gold, "gold.txt")) == EXPECTED


def test_sentences_of_other_words_draw_a_warning(write):
    first, second, third = "a O\n\n", "Ada B-PER\nran O\n\n", "see O\nRome B-LOC\n\n"
    with pytest.warns(ff.InputWarning, match=r"differ in 2 of them, first at \S*out.conll, line 3 and"):
        ff.evaluate(
            write(first + second + third, "out.conll"), truth=write(first + third + second, "g.conll")
        )


def test_a_last_column_of_confidences_is_passed_over(write):
    assert figures(write(re.sub(r"(?<=.)\n", " 0.9\n", PLAIN.replace("#", "x")), "out.txt")) == EXPECTED


def test_two_files_are_compared_if_their_truth_agrees(write, fourfold):
    old, new = write(PLAIN, "old.txt"), write(PLAIN.replace("I-PER O", "I-PER I-PER"), "new.txt")
    compared = fourfold("compare", old, new, "--task", "spans", "--format", "json").json
    assert compared["differences"]["micro_f1"]["value"] == close(6 / 7 - 4 / 7)
    other = write(PLAIN.replace("I-PER O", "O O"), "other.txt")
    assert "disagree on the truth" in fourfold("compare", old, other, "--task", "spans").err


def test_errors_have_their_words(write):
    assert ff.evaluate(write(PLAIN, "out.conll")).errors()["entity"].to_list() == ["Ada", "Ada Byron", "[1]"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("I-PER O", "I-PER"), "line 4: the line has 2 columns but the first token's has 3"),
        (PLAIN.replace("#metoo B-EVENT", "#metoo"), "line 6: the line has 2 columns"),
        (PLAIN.replace("\\ O O", "\\ O PAD"), 'line 6: column "predicted" holds "PAD"'),
        ("Ada B-PER\nleft O\n", "only one column of tags.*truth="),
        ("-DOCSTART- O O\n\n", "holds no tokens"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message, write):
    with pytest.raises(ff.InputError, match=message):
        figures(write(text, "out.txt"))
