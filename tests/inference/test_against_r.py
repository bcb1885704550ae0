import csv
import json

import numpy as np
import pytest

from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Settings
from fourfold.measures.names import parse_measure
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores
from simulations.populations import labelled, mass_of

AUC, CLASSIC = parse_measure("auc"), Settings(interval="classic")


def reference(shared, name):
    with (shared / "reference" / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file)), json.loads((shared / "reference" / f"{name}.json").read_text())


def ranked(rows, answers, columns):
    rows = [row for row in rows if all(row[column] != "NA" for column in (answers["truth"], *columns))]
    positive, mass = (
        np.array([row[answers["truth"]] == answers["positive"] for row in rows]),
        mass_of(len(rows)),
    )
    for column in columns:
        sign = -1 if answers["scores"][column]["direction"].startswith("lower") else 1
        yield Sample(
            mass, scores=Scores(positive, sign * np.array([float(row[column]) for row in rows]), mass)
        )


@pytest.mark.parametrize(("name", "column"), [("two_class_example", "predicted"), ("pathology", "scan")])
@pytest.mark.parametrize("metric", ["accuracy", "sensitivity", "specificity", "ppv", "npv"])
def test_wilson_and_clopper_pearson(shared, name, column, metric):
    rows, answers = reference(shared, name)
    columns = ([int(row[key] == answers["positive"]) for row in rows] for key in (answers["truth"], column))
    sample, expected = (
        labelled(*map(np.array, columns), mass_of(len(rows))),
        answers["labels"][column][metric],
    )
    for settings, method in ((Settings(), "wilson"), (CLASSIC, "clopper-pearson")):
        found = interval(parse_measure(metric), sample, settings)
        assert found[:2] == pytest.approx(expected[method.replace("-", "_")], abs=1e-9)
        assert found.method == method


@pytest.mark.parametrize("name", ["two_class_example", "rocr_simple", "weather_aus_sample"])
def test_delong_plain_and_on_the_logit(shared, name):
    rows, answers = reference(shared, name)
    for column, expected in answers["scores"].items():
        (sample,) = ranked(rows, answers, [column])
        assert interval(AUC, sample, CLASSIC)[:2] == pytest.approx(expected["delong_ci"], abs=1e-9)
        auc = expected["auc"]
        reach = 1.959963984540054 * expected["delong_variance"] ** 0.5 / (auc * (1 - auc))
        odds = auc / (1 - auc) * np.exp([-reach, reach])
        found = interval(AUC, sample, Settings())
        assert found[:2] == pytest.approx(odds / (1 + odds), abs=1e-9)
        assert found.method == "logit-delong"


def test_paired_delong(shared):
    rows, answers = reference(shared, "weather_aus_sample")
    expected = answers["delong_paired"]["Sunshine_vs_Humidity3pm"]
    found = difference(AUC, *ranked(rows, answers, ["Humidity3pm", "Sunshine"]), Settings())
    assert found[:4] == pytest.approx(
        [expected["difference"], *expected["difference_ci"], expected["p"]], abs=1e-9
    )
    assert found.method == "delong"
