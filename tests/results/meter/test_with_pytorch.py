"""The hooks of docs/guides/training.md with the real libraries, several ranks, and tensors on a device."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close

pytestmark = pytest.mark.heavy
PAGE = (Path(__file__).parents[3] / "docs/guides/training.md").read_text(encoding="utf-8")


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


@pytest.fixture
def job(torch):
    """A network, its rows, and scikit-learn's values for them."""
    x, network = torch.randn(100, 6), torch.nn.Linear(6, 4)
    chances = network(x).detach().double().softmax(1)
    y = torch.multinomial(chances, 1)[:, 0]
    expected = {
        "macro_f1": sk.f1_score(y, chances.argmax(1), average="macro"),
        "top_2_accuracy": sk.top_k_accuracy_score(y, chances, k=2),
        "log_loss": sk.log_loss(y, chances),
    }
    return network, torch.utils.data.TensorDataset(x, y), expected


def hook(heading, number=0, **names):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    exec(
        re.findall(r"^```py\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)[number],
        names := names | {"ff": ff},
    )
    return names


def prefixed(prefix, values):
    return close({prefix + name: value for name, value in values.items()}, 1e-6)


def test_a_plain_loop(torch, job):
    (network, rows, expected), logged = job, []
    hook(
        "A plain loop",
        torch=torch,
        model=network,
        loader=torch.utils.data.DataLoader(rows, 33),
        log=logged.append,
    )
    assert logged == [prefixed("val/", expected)]


@pytest.mark.filterwarnings("ignore::UserWarning:lightning", "ignore::FutureWarning")
def test_lightning(torch, job):
    import lightning

    network, rows, expected = job
    module = hook("Lightning", lightning=lightning)["Classifier"](network, 4)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    # The second epoch must not hold the first one's rows.
    for loader in (torch.utils.data.DataLoader(each, 33) for each in ([rows[0]], rows)):
        logged = trainer.validate(module, loader, verbose=False)
    assert logged == [prefixed("val/", expected)]


@pytest.mark.parametrize("by_batch", [False, True])
def test_hugging_face(torch, job, by_batch, tmp_path):
    transformers = pytest.importorskip("transformers")
    network, rows, expected = job

    class Model(torch.nn.Sequential):
        def forward(self, x, labels):
            return {"loss": torch.zeros(()), "logits": self[0](x)}

    arguments = transformers.TrainingArguments(
        tmp_path, use_cpu=True, report_to=[], disable_tqdm=True, batch_eval_metrics=by_batch
    )
    compute_metrics = hook("Hugging Face", by_batch)["compute_metrics"]
    trainer = transformers.Trainer(Model(network), arguments, compute_metrics=compute_metrics)
    for part in (torch.utils.data.Subset(rows, range(50)), rows):
        logged = trainer.evaluate([{"x": x, "labels": y} for x, y in part])
    assert {f"eval_{name}": logged[f"eval_{name}"] for name in expected} == prefixed("eval_", expected)


RANK = """
import json, pickle, sys
from datetime import timedelta
import torch.distributed as distributed
import fourfold as ff

rank, folder = int(sys.argv[1]), sys.argv[2]
distributed.init_process_group("gloo", f"file://{folder}/store", timedelta(seconds=100), 2, rank)
actual, score = pickle.load(open(f"{folder}/masks", "rb"))
found, mine = {}, range(rank, len(actual), 2)


def figures(meter):
    ev = meter.gather().evaluate()
    return [ev.rows, ev.accuracy.value, ev.accuracy.low, ev.log_loss.value]


meter = ff.Meter("accuracy", "log_loss", logits=True)
for step, images in {"one rank is empty": mine[: 12 * rank], "all": mine[12 * rank :], "again": []}.items():
    for image in images:
        meter.update(actual=actual[image : image + 1], score=score[image : image + 1])
    found[step] = figures(meter)
found["a sum"] = figures(sum([meter]))
misfit = ff.Meter("accuracy")
misfit.update(actual=[0], score=[[0.1] * (3 + rank)])
try:
    misfit.gather()
except ff.InputError as error:
    found["misfit"] = [str(error), misfit.tally.rows]
distributed.destroy_process_group()
print(json.dumps(found))
"""


def test_two_ranks_gather_their_images(tmp_path):
    rng = np.random.default_rng(0)
    actual, score = rng.integers(3, size=(41, 5, 6)), rng.normal(size=(41, 3, 5, 6))
    (tmp_path / "masks").write_bytes(pickle.dumps((actual, score)))
    ranks = [
        subprocess.Popen([sys.executable, "-c", RANK, rank, tmp_path], stdout=subprocess.PIPE)
        for rank in "01"
    ]
    first, second = (json.loads(rank.communicate()[0].splitlines()[-1]) for rank in ranks)
    assert first == second
    for step in ("one rank is empty", "all", "again", "a sum"):
        images = slice(1, 24, 2) if step == "one rank is empty" else slice(None)
        ev = ff.evaluate(actual=actual[images], score=score[images], logits=True)
        assert first[step] == close([ev.rows, ev.accuracy.value, ev.accuracy.low, ev.log_loss.value])
    assert "3 scores in one and 4" in first["misfit"][0] and first["misfit"][1] == 1


def test_without_a_process_group_there_is_nothing_to_gather():
    meter = ff.Meter()
    meter.update(actual=[0, 1], predicted=[0, 0])
    assert meter.gather().values("accuracy") == {"accuracy": 0.5}


@pytest.mark.parametrize(
    ("metrics", "options", "truth", "scores", "kept"),
    [
        (
            ("macro_f1", "top_5_accuracy", "log_loss", "brier", "ece"),
            {"logits": True},
            (32,),
            (32, 100),
            6 * 32,
        ),
        (("log_loss",), {}, (32,), (32, 100), 4 * 32),
        (("macro_iou",), {"ignore": 255}, (2, 8, 9), (2, 21, 8, 9), 2 * 144),
        (("dice",), {"logits": True}, (2, 8, 9), (2, 1, 8, 9), 2 * 144),
        (("log_loss",), {"logits": True}, (2, 7), (2, 7, 50), 3 * 14),
        (("roc_auc",), {}, (32,), (32,), 2 * 32),
    ],
)
def test_update_reads_no_value_of_a_device(torch, metrics, options, truth, scores, kept):
    """To read a tensor on the meta device raises, where on a GPU it would wait."""
    meter = ff.Meter(*metrics, **options)
    for _ in range(3):
        score = torch.empty(scores, dtype=torch.bfloat16, device="meta", requires_grad=True)
        meter.update(actual=torch.empty(truth, dtype=torch.long, device="meta"), score=score)
    (pile,) = meter._backlog._piles
    held = [tensor for batch in pile._batches.values() for tensor in batch.values()]
    assert sum(values.numel() for values in held) == 3 * kept
    assert not any(values.requires_grad for values in held)


def test_a_bad_batch_on_a_device_is_named_later_and_left_out(torch, monkeypatch):
    monkeypatch.setattr("fourfold.sources.containers.COPIED_DEVICES", ())
    monkeypatch.setattr("torch.Tensor.is_cpu", False)
    meter, actual, score = ff.Meter("accuracy", "log_loss", logits=True), torch.arange(3), torch.empty(3, 3)
    for number in range(1, 8):
        meter.update(actual=actual, score=score.copy_(torch.eye(3) * (np.nan if number in (3, 6) else 1)))
    with pytest.raises(ff.InputError, match=r"^Batch 3, row at index 0") as raised:
        meter.values()
    assert "Batch 6" in raised.value.__notes__[0]
    assert meter.tally.rows == 15 and meter.values() == close(
        {"accuracy": 1, "log_loss": np.log(1 + 2 / np.e)}
    )


def test_a_good_batch_is_kept_when_it_brings_a_bad_one_to_light(torch, monkeypatch):
    monkeypatch.setattr("fourfold.sources.containers.COPIED_DEVICES", ())
    monkeypatch.setattr("torch.Tensor.is_cpu", False)
    meter = ff.Meter("accuracy")
    meter.update(actual=torch.arange(3), score=torch.full((3, 3), np.nan))
    with pytest.raises(ff.InputError, match=r"^Batch 1,"):
        meter.update(actual=[0, 1], score=np.eye(3)[[0, 2]])
    assert meter.values() == {"accuracy": 0.5}


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_large_batches_of_many_classes_match_cross_entropy_and_stay_unchanged(torch, dtype):
    actual, logits = torch.arange(600), torch.randn(600, 1000).to(getattr(torch, dtype))
    meter, before = ff.Meter("log_loss", logits=True), logits.clone()
    for y, score in zip(actual.split(300), logits.split(300), strict=True):
        meter.update(actual=y, score=score)
    expected = torch.nn.functional.cross_entropy(logits.double(), actual).item()
    assert meter.values() == close({"log_loss": expected}, 1e-12) and logits.equal(before)


def test_squeezed_and_half_precision_tensors(torch):
    meter = ff.Meter("accuracy", logits=True)
    meter.update(actual=torch.tensor([0.0, 1.0]), score=torch.tensor([-1.0, -1.0], dtype=torch.float16))
    meter.update(actual=torch.tensor(1.0), score=torch.tensor(2.0, dtype=torch.bfloat16, requires_grad=True))
    assert meter.values() == close({"accuracy": 2 / 3})
