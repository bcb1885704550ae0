"""The leaderboard, and the set that is tied with the best."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, rankdata
from sklearn.metrics import log_loss

import fourfold as ff
from simulations.leaderboard import held_among_equals
from simulations.populations import Population
from tests.helpers import close, noisy_copy, scored_rows

ACTUAL = np.arange(1500) % 3
RATES = {"a": 0.3, "b": 0.2, "c": 0.21, "d": 0.235, "e": 0.25, "f": 0.22, "g": 0.4}
MODELS = {name: noisy_copy(ACTUAL, 3, rate, seed) for seed, (name, rate) in enumerate(RATES.items())}


def compared(names="abcdefg", **options):
    return ff.compare(actual=ACTUAL, predicted={name: MODELS[name] for name in names}, **options)


def sign_test(one, other):
    gained, lost = (int(((a == ACTUAL) & (b != ACTUAL)).sum()) for a, b in ((one, other), (other, one)))
    return binomtest(gained, gained + lost).pvalue if gained + lost else 1.0


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
def test_a_model_is_tied_unless_the_leader_beats_it_with_bonferroni(level):
    accuracy = {name: (answers == ACTUAL).mean() for name, answers in MODELS.items()}
    order = sorted(accuracy, key=accuracy.get, reverse=True)
    tied = [6 * sign_test(MODELS[order[0]], MODELS[name]) >= 1 - level for name in order]
    ranking = compared(level=level).ranking
    assert ranking.columns == ["model", "value", "low", "high", "rank", "tied_with_best"]
    assert ranking["model"].to_list() == order
    assert ranking["value"].to_list() == close([accuracy[name] for name in order])
    assert ranking["tied_with_best"].to_list() == tied and 1 < sum(tied) < 7


def test_the_intervals_are_each_models_own():
    for name, _, low, high, *_ in compared().ranking.rows():
        alone = ff.evaluate(actual=ACTUAL, predicted=MODELS[name])["accuracy"]
        assert [low, high] == close([alone.low, alone.high])


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "mcc"])
@pytest.mark.parametrize(
    "design", [{}, {"weight": 1 + np.arange(1500) % 7 / 3}, {"cluster": np.arange(1500) // 9}]
)
def test_the_order_of_the_models_does_not_matter(metric, design):
    first, *others = (
        compared(order, metric=metric, **design).ranking for order in itertools.permutations("bde")
    )
    for other in others:
        assert other.drop("value", "low", "high").equals(first.drop("value", "low", "high"))
        assert other["low"].to_list() == close(first["low"].to_list(), 1e-9)


def test_equal_values_share_a_rank():
    models = {"z": MODELS["b"], "worst": MODELS["g"], "copy": MODELS["b"], "middle": MODELS["a"]}
    comparison = ff.compare(actual=ACTUAL, predicted=models)
    ranks = rankdata([(each != ACTUAL).sum() for each in models.values()], "min")
    assert dict(comparison.ranking.select("model", "rank").rows()) == dict(zip(models, ranks, strict=True))
    assert str(comparison).startswith('"copy" and "z" share the highest accuracy')


def test_the_lowest_loss_leads():
    scores = {str(gap): scored_rows(800, separation=gap)[1] for gap in (0.5, 2, 1)}
    actual = scored_rows(800)[0]
    comparison = ff.compare(actual=actual, score=scores, metric="log_loss")
    losses = sorted((log_loss(actual, score), name) for name, score in scores.items())
    assert comparison.ranking["model"].to_list() == [name for _, name in losses]
    assert "the lowest log_loss" in str(comparison)


def test_a_model_without_a_value_has_no_rank_and_is_not_ruled_out():
    actual = ACTUAL % 2
    models = {
        "silent": 0 * actual,
        "good": noisy_copy(actual, 2, 0.1, 0),
        "bad": noisy_copy(actual, 2, 0.4, 1),
    }
    comparison = ff.compare(actual=actual, predicted=models, metric="precision")
    assert comparison.ranking.select("model", "rank", "tied_with_best").rows() == [
        ("good", 1, True),
        ("bad", 2, False),
        ("silent", None, None),
    ]
    assert "1 model was not tested: nothing was predicted positive" in " ".join(str(comparison).split())


def test_too_few_clusters_name_no_winner():
    comparison = compared("abg", cluster=np.arange(1500) // 500)
    assert comparison.ranking["tied_with_best"].to_list() == [None] * 3
    assert "but that cannot be tested" in " ".join(str(comparison).split())


def test_every_format_holds_the_ranking(fourfold, tmp_path):
    pl.DataFrame({"actual": ACTUAL, **MODELS}).write_csv(path := tmp_path / "models.csv")
    flags = [word for name in MODELS for word in ("--predicted", name)]
    comparison = compared()
    ranking, order = comparison.ranking, comparison.ranking["model"].to_list()
    found = fourfold("compare", path, *flags, "--format", "json").json["ranking"]
    assert [{key: each[key] for key in ranking.columns} for each in found] == ranking.to_dicts()
    lines = fourfold("compare", path, *flags).out.split("\n\n")[1].splitlines()
    assert [line.split()[1] for line in lines] == ["model", *order]
    assert comparison.to_frame().filter(metric="rank")["model"].to_list() == order
    assert [label.get_text() for label in comparison.plot.ranking().get_yticklabels()] == order
    assert "Leaderboard" in comparison.to_html()
    assert fourfold("plot", path, *flags, "--kind", "ranking", "-o", tmp_path / "r.svg").status == 0


def test_two_models_lead_with_their_verdict_and_still_have_a_ranking():
    comparison = compared("ab")
    assert str(comparison).startswith('"b" is better than "a"')
    assert comparison.ranking.select("model", "tied_with_best").rows() == [("b", True), ("a", False)]


def test_of_many_models_only_the_one_asked_for_is_shown_in_detail():
    comparison = compared()
    assert "Macro F1" not in str(comparison)
    assert str(comparison.of("e")).count("Macro F1") == 1 and '"e" against "a"' in str(comparison.of("e"))


def test_the_best_of_many_equal_models_is_rarely_left_out():
    assert held_among_equals(Population(), "roc_auc", 10, 300, 60) >= 0.95
