"""What a report on masks shows: IoU and Dice, by class, by slice and between models."""

from collections import Counter

import numpy as np
import pytest
from sklearn import metrics as sk

import fourfold as ff
from simulations.masks import SCENES, VOID
from tests.helpers import close, codes

ACTUAL, OLD, NEW = SCENES[1].draw(np.random.default_rng(0), 12, models=2)
LOGITS = np.moveaxis(np.eye(4)[OLD], -1, 1) * 2.5 - 0.3
KEPT = ACTUAL != VOID


def mean_iou(predicted, kept=KEPT, **options):
    return sk.jaccard_score(ACTUAL[kept], predicted[kept], average="macro", **options)


def line_of(report, start):
    return (
        next(line for line in str(report).splitlines() if line.startswith(start)).removeprefix(start).split()
    )


def test_the_report_leads_with_iou_and_dice():
    ev = ff.evaluate(ACTUAL, OLD, ignore=VOID, by=list("ab") * 6)
    dice, iou = (score(ACTUAL[KEPT], OLD[KEPT], average=None) for score in (sk.f1_score, sk.jaccard_score))
    assert line_of(ev, "Mean IoU")[0] == f"{iou.mean():.3f}"
    assert line_of(ev, "Mean Dice")[0] == f"{dice.mean():.3f}"
    assert line_of(ev, "2 ")[3:5] == [f"{dice[2]:.3f}", f"{iou[2]:.3f}"]
    assert "worst mean IoU first" in str(ev)
    assert ev.slices["macro_jaccard"].to_list()[0] in [
        close(mean_iou(OLD, KEPT & (np.arange(12) % 2 == side)[:, None, None])) for side in (0, 1)
    ]


def test_the_titles_of_the_report_are_names_too():
    found = ff.evaluate(ACTUAL, OLD, ignore=VOID).values("Mean IoU", "miou", "mean_dice")
    dice = sk.f1_score(ACTUAL[KEPT], OLD[KEPT], average="macro")
    assert list(found.values()) == close([mean_iou(OLD), mean_iou(OLD), dice])


def test_masks_of_one_class_lead_with_its_own_iou():
    expected = sk.jaccard_score((ACTUAL == 1).ravel(), (OLD == 1).ravel())
    assert line_of(ff.evaluate(ACTUAL == 1, OLD == 1), "IoU")[0] == f"{expected:.3f}"


def test_an_ignored_class_is_a_wrong_answer_but_no_part_of_the_mean():
    ev = ff.evaluate(ACTUAL, OLD, ignore=[0, VOID])
    assert ev.macro_iou.value == close(mean_iou(OLD, KEPT & (ACTUAL > 0), labels=[1, 2, 3]))
    assert "extra-classes" not in codes(ev)


@pytest.mark.parametrize("answers", [OLD, LOGITS])
def test_labels_leave_the_background_out_of_the_mean(answers):
    ev = ff.evaluate(ACTUAL, answers, ignore=VOID, labels=[1, 2, 3])
    assert ev.macro_iou.value == close(mean_iou(OLD, labels=[1, 2, 3]))


@pytest.mark.parametrize("answers", [OLD, LOGITS])
def test_mistakes_are_listed_by_image_and_kind(answers):
    wrong = KEPT & (ACTUAL != OLD)
    kinds = [f"{truth} as {answer}" for truth, answer in zip(ACTUAL[wrong], OLD[wrong], strict=True)]
    expected = Counter(zip(wrong.nonzero()[0].tolist(), kinds, strict=True))
    found = ff.evaluate(ACTUAL, answers, ignore=VOID).errors()
    assert {(row, kind): n for row, kind, n in found.rows()} == expected
    assert found["elements"].is_sorted(descending=True)


def test_models_are_compared_by_mean_iou():
    both = ff.compare(actual=ACTUAL, predicted={"old": OLD, "new": NEW}, ignore=VOID)
    assert both.metric == "macro_jaccard"
    assert both.of("new")["macro_iou"].value == close(mean_iou(NEW) - mean_iou(OLD))


@pytest.mark.parametrize("flags", [[], ["--class-axis", "1"]])
def test_the_command_reads_class_scores_from_an_archive(flags, fourfold, tmp_path):
    np.savez(tmp_path / "val.npz", y_true=ACTUAL, y_pred=LOGITS)
    found = fourfold("report", tmp_path / "val.npz", "--ignore", "255", *flags, "--format", "json")
    assert found.value("macro_jaccard") == close(mean_iou(OLD))


@pytest.mark.parametrize("options", [{}, {"class_axis": 1}])
def test_class_scores_in_other_files_are_refused_with_the_mend(options, tmp_path):
    np.save(tmp_path / "score.npy", LOGITS[:2, :, :3, :5])
    np.save(tmp_path / "actual.npy", ACTUAL[:2, :3, :5])
    with pytest.raises(ff.InputError, match=r"one \.npz file"):
        ff.evaluate(tmp_path / "score.npy", truth=tmp_path / "actual.npy", **options)


@pytest.mark.heavy
@pytest.mark.parametrize("void", [0, VOID])
def test_tensors_give_the_mean_iou_of_torchmetrics(void):
    torch, peer = map(pytest.importorskip, ("torch", "torchmetrics.functional.classification"))
    actual, logits = (
        torch.tensor(np.where(KEPT, ACTUAL, void)).long(),
        torch.tensor(LOGITS, requires_grad=True),
    )
    expected = peer.multiclass_jaccard_index(logits, actual, 4, ignore_index=void).item()
    assert ff.evaluate(actual, logits.half(), ignore=void).macro_iou.value == pytest.approx(
        expected, abs=1e-6
    )
