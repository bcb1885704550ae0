"""Entities in random tags, most of them ill-formed, are those that seqeval finds."""

import numpy as np
import pytest
from seqeval import metrics as peer
from seqeval import scheme as schemes

import fourfold as ff
from tests.helpers import close

TYPES = ("PER", "WORK-OF-ART", "LOC")
PEER_SCHEMES = {"iob2": schemes.IOB2, "iobes": schemes.IOBES, "bilou": schemes.BILOU}


def random_sentences(letters, seed, types=TYPES):
    rng = np.random.default_rng(seed)
    tags = ["O", "O", *(f"{letter}-{kind}" if kind else letter for letter in letters for kind in types)]
    actual = [rng.choice(tags, size).tolist() for size in rng.integers(0, 9, 400)]
    return actual, [[str(rng.choice(tags)) if rng.random() < 0.2 else tag for tag in row] for row in actual]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("letters", "scheme"),
    [("BI", None), ("IE", None), ("BIES", None), ("BI", "iob2"), ("BIES", "iobes"), ("BILU", "bilou")],
)
def test_every_figure_is_seqevals(letters, scheme, seed):
    actual, predicted = random_sentences(letters, seed)
    strict = {"mode": "strict", "scheme": PEER_SCHEMES[scheme]} if scheme else {}
    expected = peer.classification_report(actual, predicted, output_dict=True, **strict)
    ev = ff.evaluate(actual, predicted, scheme=scheme)
    assert ev.labels == [*sorted(TYPES), "(none)"]
    for name, theirs in {"precision": "precision", "recall": "recall", "f1": "f1-score"}.items():
        for average in ("micro", "macro", "weighted"):
            assert ev[f"{average}_{name}"].value == close(expected[f"{average} avg"][theirs])
        for kind in TYPES:
            assert ev[f"{name}[{kind}]"].value == close(expected[kind][theirs])
    assert ev.classes["support"].to_list() == [expected[kind]["support"] for kind in sorted(TYPES)]
    assert ev.accuracy.value == close(peer.accuracy_score(actual, predicted))


@pytest.mark.parametrize("scheme", [None, "iob2"])
def test_tags_without_a_type(scheme):
    actual, predicted = random_sentences("BI", 0, types=[""])
    strict = {"mode": "strict", "scheme": schemes.IOB2} if scheme else {}
    ev = ff.evaluate(actual, predicted, scheme=scheme)
    assert ev["f1[entity]"].value == ev.micro_f1.value == close(peer.f1_score(actual, predicted, **strict))


def test_without_a_scheme_bilou_is_read_as_iobes():
    # seqeval's default mode knows neither L nor U.
    ev = ff.evaluate(*random_sentences("BILU", 0))
    assert ev.micro_f1.value == close(peer.f1_score(*random_sentences("BIES", 0)))


def test_each_model_and_each_slice_of_a_comparison_has_its_own_entities():
    actual, old = random_sentences("BIES", 4)
    new = [row[::-1] if number % 3 else actual[number] for number, row in enumerate(old)]
    comparison = ff.compare(actual=actual, predicted={"old": old, "new": new}, by=np.arange(400) % 2)
    for report, predicted in zip(comparison.reports, (old, new), strict=True):
        assert report.micro_f1.value == close(peer.f1_score(actual, predicted))
        for each in report.slices.to_dicts():
            part = actual[int(each["by"]) :: 2], predicted[int(each["by"]) :: 2]
            assert each["micro_f1"] == close(peer.f1_score(*part))
            assert each["accuracy"] == close(peer.accuracy_score(*part))
            assert each["rows"] == sum(map(len, part[0]))


@pytest.mark.parametrize("cluster", [None, np.arange(400) // 10])
def test_a_weight_counts_as_that_many_sentences(cluster):
    actual, predicted = random_sentences("BI", 5)
    weight = np.arange(400) % 4
    repeated = [[side[k] for k in np.repeat(np.arange(400), weight)] for side in (actual, predicted)]
    ev = ff.evaluate(actual, predicted, weight=weight, cluster=cluster)
    assert ev.macro_f1.value == close(peer.f1_score(*repeated, average="macro"))
    assert ev.accuracy.value == close(peer.accuracy_score(*repeated))
