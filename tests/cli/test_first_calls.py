"""What a newcomer's first call is told."""

import json

import pytest

import fourfold as ff


def test_one_error_names_both_missing_columns(fourfold, write):
    error = fourfold("report", write("churned,risk\n1,0.9\n0,0.2\n")).err
    assert "--actual" in error and "--score" in error
    assert "--score" not in fourfold("report", write("churned,score\n1,0.9\n0,0.2\n")).err


def test_verdicts_without_a_prediction_point_to_flags(fourfold, write):
    verdicts = write("person,judge\npass,pass\nfail,pass\n")
    assert "--correct" in fourfold("report", verdicts, "--actual", "person").err
    assert "--correct" not in fourfold("report", write("person,x\na,1\nb,2\n"), "--actual", "person").err


def test_the_usual_names_of_tags_need_no_flags(write):
    line = {
        "tokens": ["Ada", "left", "Halden"],
        "ner_tags": ["B-PER", "O", "B-LOC"],
        "pred_tags": ["B-PER", "O", "O"],
    }
    ev = ff.evaluate(write(json.dumps(line), "tags.jsonl"))
    assert (ev.micro_precision.value, ev.micro_recall.value) == (1, 0.5)


def test_a_batch_by_position_is_told_the_names():
    with pytest.raises(TypeError, match="actual=y, score=logits"):
        ff.Meter().update([0.2], [1])


@pytest.mark.parametrize("strata", [None, "model"])
def test_slices_say_when_they_could_use_the_proxy_better(strata):
    table = {
        "model": ["a", "b"] * 150,
        "judge": [1, 1, 0] * 100,
        "person": [1, 1, 0, 1, 0, 0] * 10 + [None] * 240,
    }
    shown = " ".join(
        str(ff.evaluate(table, correct="person", proxy="judge", by="model", strata=strata)).split()
    )
    assert "are its labelled ones" in shown and "Counts are estimates" in shown
    assert ("as strata= too" in shown) == (strata is None)
