"""Each recipe of the manual gives the right figures. A tool that the tests lack is played by its outputs."""

import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace as Stand

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fourfold as ff
from tests.helpers import DATA, close
from tests.sources.test_engines import spark  # noqa: F401 - a fixture

PAGE = (Path(__file__).parents[1] / "docs/guides/recipes.md").read_text(encoding="utf-8")


def block(heading, language, number=0):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)[number]


def evaluations(heading, number=0, **names):
    found, names = [], names | {"ff": ff}
    for line in block(heading, "py", number).splitlines():
        exec(line, names)
        found += [names.pop("ev")] if "ev" in names else []
    assert found
    return found


def assert_figures(found, y, proba, tolerance=1e-6):
    for ev in found:
        assert ev.accuracy == close(metrics.accuracy_score(y, proba.argmax(1)))
        assert ev.macro_f1 == close(metrics.f1_score(y, proba.argmax(1), average="macro"))
        if proba.shape[1] == 2:
            assert ev.roc_auc == close(metrics.roc_auc_score(y, proba[:, 1]), tolerance)
            assert ev.log_loss == close(metrics.log_loss(y, proba), tolerance)
    assert found[-1].log_loss == close(metrics.log_loss(y, proba), tolerance)


@pytest.fixture(params=[2, 3], ids=["two classes", "three classes"])
def rows(request):
    """Synthetic labels, with logits that often find them and the probabilities of those."""
    rng = np.random.default_rng(0)
    y = rng.integers(request.param, size=60)
    logits = (np.eye(request.param)[y] + rng.normal(size=(60, request.param))).astype("f4")
    return y, logits, softmax(logits, 1)


def test_scikit_learn(rows):
    y, X, _ = rows
    names = np.array(["no", "yes", "zero"])[y]
    model = LogisticRegression().fit(X, names)
    assert_figures(evaluations("scikit-learn", model=model, X=X, y=names), y, model.predict_proba(X))


def test_xgboost(rows):
    y, margins, proba = rows
    outputs = (proba[:, 1], logit(proba[:, 1])) if proba.shape[1] == 2 else (proba, margins)
    booster = Stand(predict=lambda matrix, output_margin=False: outputs[output_margin])
    assert_figures(evaluations("XGBoost", booster=booster, xgb=Stand(DMatrix=id), X=None, y=y), y, proba)


@pytest.mark.heavy
def test_pytorch(rows):
    import torch

    y, X, _ = rows
    torch.manual_seed(0)
    model, X = torch.nn.Linear(X.shape[1], X.shape[1]), torch.tensor(X)
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(X, torch.tensor(y)), batch_size=59)
    assert_figures(
        evaluations("PyTorch", model=model, loader=loader), y, model(X).softmax(1).detach().numpy()
    )


def test_keras(rows):
    y, _, proba = rows
    cases = [(y, proba), (y[:, None], proba), (np.eye(proba.shape[1])[y], proba)]
    for truth, output in cases + [(y, proba[:, 1:])] * (proba.shape[1] == 2):
        assert_figures(evaluations("Keras", model=Stand(predict=lambda X: X), X=output, y=truth), y, proba)


def test_hugging_face_pipelines(rows):
    y, _, proba = rows
    ranked = [[{"label": f"LABEL_{k}", "score": float(row[k])} for k in np.argsort(-row)] for row in proba]

    def pipe(texts, top_k=1):
        return [row[0] for row in ranked] if top_k else ranked

    pipe.model = Stand(config=Stand(label2id={f"LABEL_{k}": k for k in range(proba.shape[1])}))
    assert_figures(evaluations("Hugging Face pipelines", pipe=pipe, texts=None, y=y.tolist()), y, proba)


def test_hugging_face_trainer(rows):
    y, logits, proba = rows
    trainer, output = Stand(predict=lambda dataset: dataset), Stand(predictions=logits, label_ids=y)
    assert_figures(evaluations("Hugging Face Trainer", trainer=trainer, dataset=output), y, proba)
    padded = np.where(np.arange(60) % 6 < 4, y, -100)
    output = Stand(predictions=logits.reshape(10, 6, -1), label_ids=padded.reshape(10, 6))
    (ev,) = evaluations("Hugging Face Trainer", 1, trainer=trainer, dataset=output)
    assert ev.accuracy == close((proba.argmax(1) == padded).sum() / 40)


@pytest.mark.parametrize("names", [["no", "yes", "zero"], [0, 1, 2]], ids=["text", "numbers"])
def test_pycaret(rows, names):
    y, _, proba = rows
    proba = proba.astype(float).round(4)
    proba[:, 0] = (1 - proba[:, 1:].sum(1)).round(4)

    def predict_model(model, data, raw_score=False):
        each = {f"prediction_score_{name}": column for name, column in zip(names, proba.T, strict=False)}
        scores = each if raw_score else {"prediction_score": proba.max(1)}
        return data.assign(prediction_label=np.array(names)[proba.argmax(1)], **scores)

    test = pd.DataFrame({"age": np.arange(60) / 7, "churn": pd.Categorical(np.array(names)[y])})
    assert_figures(evaluations("PyCaret", predict_model=predict_model, model=None, test=test), y, proba)


@pytest.mark.heavy
def test_spark_ml(rows, spark):  # noqa: F811
    from pyspark.ml import classification, linalg

    y, X, _ = rows
    lines = [(float(label), linalg.Vectors.dense(row)) for label, row in zip(y, X, strict=True)]
    test = spark.createDataFrame(lines, ["label", "features"])
    model = classification.LogisticRegression(maxIter=3).fit(test)
    proba = np.array([row.probability.toArray() for row in model.transform(test).collect()])
    assert_figures(evaluations("Spark ML", model=model, test=test), y, proba)


@pytest.mark.parametrize("command", block("R", "bash").splitlines())
def test_r(command, fourfold, monkeypatch):
    """The expected figures are yardstick's."""
    monkeypatch.chdir(DATA / "r")
    for more, precision, recall in ([], 0.7, 0.777777777778), (["--positive", "no"], 0.857142857143, 0.8):
        done = fourfold(*shlex.split(command)[1:], *more, "--format", "json")
        assert (done.value("precision"), done.value("recall")) == (close(precision), close(recall))
        if "caret" in command or "tidymodels" in command:
            assert done.value("roc_auc") == close(0.892592592593)


def test_a_log_of_chat_completions(fourfold, write, tmp_path, monkeypatch):
    line = block("An LLM evaluation log", "json")
    replies = [("yes", "Yes"), ("yes", "no"), ("no", "No\n"), ("no", "I cannot say."), ("no", None)]
    lines = [
        line.replace('"yes"', f'"{truth}"').replace('"Yes"', json.dumps(said)) for truth, said in replies
    ]
    write("".join(lines), "log.jsonl")
    monkeypatch.chdir(tmp_path)
    done = fourfold(*shlex.split(block("An LLM evaluation log", "bash"))[1:], "--format", "json")
    assert (done.value("accuracy"), done.value("precision")) == (close("2/5"), close("1/3"))
    assert done.json["valid_answers"]["metrics"]["precision"]["value"] == 1
