import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.sources import engines as engine_source
from tests.helpers import close, scored_rows
from tests.results.diagnosis.tables import RULE, WEAK, features, with_errors
from tests.tally.kinds import assert_same, awkward_scores

ROWS = 400
HEAVY = pytest.mark.heavy
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def synthetic_rows():
    actual, score = scored_rows(ROWS)
    row, names = np.arange(ROWS), np.array(["ant", "bee", "cat"])
    raw = np.random.default_rng(1).random((ROWS, 3)) + np.eye(3)[row % 3]
    return pl.DataFrame(
        {
            "y_true": actual,
            "y_pred": score > 0.4,
            "p": score,
            "v1.0 `p`": score.round(1).astype(np.float32),
            "logit": np.log(score / (1 - score)),
            "w": row % 4,
            "animal": names[row % 3],
            "guess": [None if i % 17 == 0 else name for i, name in enumerate(names[raw.argmax(1)].tolist())],
            "chances": (raw / raw.sum(1, keepdims=True)).tolist(),
            "tags": [names[: i % 3].tolist() for i in row],
            "found": [names[i % 2 : i % 4].tolist() for i in row],
            "gappy": [
                None if i % 11 == 0 else np.nan if i % 13 == 0 else p for i, p in enumerate(score.tolist())
            ],
            "seen": [datetime(2024, 1, 1, 12) + timedelta(days=i // 3, seconds=i) for i in range(ROWS)],
        }
    )


FRAME = synthetic_rows()
SCORED = {"actual": "y_true", "score": "p"}
QUESTIONS = {
    "usual names": {},
    "null labels": {"actual": "animal", "predicted": "guess", "missing": "wrong"},
    "weighted slices": {**SCORED, "weight": "w", "by": ["guess", "seen:month"]},
    "bands": {**SCORED, "by": ["gappy:0.2,0.5", "w:2"]},
    "odd name": {"actual": "y_true", "score": "v1.0 `p`", "cluster": "w"},
    "null scores": {"actual": "y_true", "score": "gappy", "missing": "drop"},
    "null weights": {**SCORED, "weight": "gappy", "missing": "drop"},
    "bins": {
        "actual": "y_true",
        "score": "gappy",
        "missing": "drop",
        "weight": "w",
        "bins": 8,
        "threshold": 0.3,
    },
    "binned logits": {"actual": "y_true", "score": "logit", "logits": True, "bins": 8},
    "probabilities": {"actual": "animal", "score": "chances"},
    "label sets": {"actual": "tags", "predicted": "found"},
}


def start_spark(master, folder):
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", PYSPARK_PYTHON=sys.executable
    )
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.executor.memory": "512m",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder),
    }
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    session = start_spark("local[2]", tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(
    params=["polars", "duckdb", pytest.param("ibis", marks=HEAVY), pytest.param("spark", marks=HEAVY)]
)
def inside(request, tmp_path):
    """Puts a frame's rows into an engine."""

    def put(frame):
        frame.write_parquet(path := str(tmp_path / "rows.parquet"))
        if request.param == "polars":
            return pl.scan_parquet(path)
        if request.param == "duckdb":
            return duckdb.sql(f"FROM read_parquet('{path}', can_have_nan = true)")
        if request.param == "spark":
            return request.getfixturevalue("spark").read.parquet(path).repartition(2)
        import ibis

        return ibis.duckdb.connect().read_parquet(path, can_have_nan=True)

    put.is_local = request.param in ("polars", "duckdb")
    return put


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_engine_gives_what_the_rows_give_in_memory(inside, question):
    found, expected = (
        ff.evaluate(data, **QUESTIONS[question], interval="none") for data in (inside(FRAME), FRAME)
    )
    assert_same(found.to_dict(), expected.to_dict())


def test_models_are_compared_inside_an_engine(inside):
    models = {"actual": "y_true", "score": ["v1.0 `p`", "p"], "metric": "roc_auc"}
    found, expected = (ff.compare(data, **models).to_dict()["differences"] for data in (inside(FRAME), FRAME))
    assert_same(found["roc_auc"], expected["roc_auc"])


def test_an_engine_bins_into_the_very_cells_of_numpy(inside):
    scores = awkward_scores()
    frame = pl.DataFrame({"actual": np.arange(len(scores)) % 2, "score": scores})
    found, expected = (ff.evaluate(data, bins=64).sweep("recall") for data in (inside(frame), frame))
    assert found.equals(expected)


def test_only_the_tally_leaves_the_engine_and_it_merges_with_others(inside, monkeypatch):
    sizes, collected = [], engine_source._collected
    monkeypatch.setattr(engine_source, "_collected", lambda f: sizes.append(len(got := collected(f))) or got)
    columns = {"actual": "y_true", "predicted": "y_pred"}
    total = ff.count(inside(FRAME[:300]), **columns) + ff.count(FRAME[300:], **columns)
    assert sizes == [4]
    assert ff.evaluate(total).accuracy.value == close((FRAME["y_true"] == FRAME["y_pred"]).mean())


def test_bad_input_is_refused_as_it_is_in_memory(inside):
    data = inside(FRAME)
    refusals = {
        '"guess" has 24 missing': {"actual": "animal", "predicted": "guess"},
        '"gappy" has 65 missing': {**SCORED, "weight": "gappy"},
        '"logit" is negative': {**SCORED, "weight": "logit"},
        "not numbers": {"actual": "y_true", "score": "animal"},
        "one score a row": {"actual": "animal", "score": "chances", "bins": True},
        "takes column names": {"actual": FRAME["y_true"], "score": "p"},
        "no rows": None,
    }
    for reason, arguments in refusals.items():
        with pytest.raises(ff.InputError, match=reason):
            ff.evaluate(data, **arguments) if arguments else ff.evaluate(inside(FRAME[:0]), **SCORED)


def test_too_many_scores_are_refused_naming_the_flag(inside, monkeypatch):
    monkeypatch.setattr("fourfold.tally.content.MOST_SCORES", 100)
    with pytest.raises(ff.InputError, match=r"more than 100 scores.*bins=True"):
        ff.count(inside(FRAME), **SCORED)


def test_mistakes_are_listed_or_it_is_said_why_not(inside):
    evaluation = ff.evaluate(inside(FRAME), **SCORED, bins=2)
    if inside.is_local:
        assert evaluation.errors(7).equals(ff.evaluate(FRAME, **SCORED).errors(7))
    else:
        with pytest.raises(ff.InputError, match="out of the engine"):
            evaluation.errors()


def python(script, folder=None):
    roots = (Path(__file__).parents[2], Path(ff.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, roots))}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=folder, env=environment
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_a_duckdb_relation_needs_neither_pyarrow_nor_pandas():
    script = """
import sys
sys.modules.update(pyarrow=None, pandas=None)
import duckdb, fourfold as ff
rows = duckdb.sql("SELECT i % 2 AS actual, i / 4 AS score, 1 AS w FROM range(4) t(i)")
evaluation = ff.evaluate(rows, weight="w", bins=True)
print(evaluation.roc_auc.value, len(evaluation.errors()))
"""
    assert python(script).split() == ["0.75", "2"]


@HEAVY
def test_spark_ml_vectors_are_class_probabilities(spark):
    from pyspark.ml.functions import array_to_vector

    data = spark.createDataFrame(FRAME["animal", "chances"].to_arrow()).withColumn(
        "chances", array_to_vector("chances")
    )
    found, expected = (ff.evaluate(each, **QUESTIONS["probabilities"]).log_loss for each in (data, FRAME))
    assert found.value == close(expected.value)


@HEAVY
def test_a_null_spark_vector_is_a_missing_value(spark):
    from pyspark.ml.linalg import Vectors

    rows = [(0, Vectors.dense(0.7, 0.3)), (1, None), (1, Vectors.sparse(2, {1: 1.0}))]
    data = spark.createDataFrame(rows, ["actual", "probability"])
    ev = ff.evaluate(data, actual="actual", score="probability", missing="drop")
    assert (ev.rows, ev.accuracy.value) == (2, 1)


@HEAVY
def test_a_result_too_large_for_sparks_driver_is_refused_with_the_mend(tmp_path):
    script = """
import os
os.environ["PYSPARK_SUBMIT_ARGS"] = "--conf spark.driver.maxResultSize=100k pyspark-shell"
import fourfold as ff
from tests.sources.test_engines import start_spark
spark = start_spark("local[2]", os.getcwd())
try:
    ff.count(spark.range(50_000).selectExpr("id % 2 AS y", "rand(0) AS p"), actual="y", score="p")
except ff.InputError as error:
    print(error)
"""
    assert "bins=True" in python(script, tmp_path)


@HEAVY
@pytest.mark.parametrize("question", ["bins", "binned logits"])
def test_weights_and_bins_work_on_ibis_over_sqlite(question, tmp_path):
    import ibis

    frame = FRAME["y_true", "gappy", "logit", "w"]
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database:
        frame.to_pandas().to_sql("held", database, index=False)
    data = ibis.sqlite.connect(tmp_path / "rows.db").table("held")
    found, expected = (ff.evaluate(each, **QUESTIONS[question], interval="none") for each in (data, frame))
    assert_same(found.to_dict(), expected.to_dict())
    with pytest.raises(ff.InputError, match='"logit" is negative'):
        ff.count(data, actual="y_true", score="w", weight="logit")


def test_an_engines_own_failure_is_an_input_error():
    rows = duckdb.sql("SELECT 1 AS y, CAST('x' || i AS DOUBLE) AS p FROM range(3) t(i)")
    with pytest.raises(ff.InputError, match=r"engine could not count the rows: .*x0.*Parquet"):
        ff.count(rows, actual="y", score="p")


@HEAVY
def test_two_executor_processes_give_the_same_result(tmp_path):
    # A process of its own, since Spark allows one master in each.
    FRAME.write_parquet(tmp_path / "rows.parquet")
    script = """
import os, sys, time
sys.modules["pandas"] = None  # the extra [spark] does not bring it
import fourfold as ff
from tests.sources.test_engines import QUESTIONS, start_spark
spark = start_spark("local-cluster[2,1,512]", os.getcwd())
for _ in range(600):
    if (processes := spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size()) == 3:
        break
    time.sleep(0.1)
rows = spark.read.parquet(os.path.abspath("rows.parquet")).repartition(4)
ff.count(rows, **QUESTIONS["bins"], by="guess").save("spark.tally")
spark.stop()
print("executors", processes - 1)
"""
    assert "executors 2" in python(script, tmp_path)
    expected = ff.evaluate(FRAME, **QUESTIONS["bins"], by="guess", interval="none")
    assert_same(ff.evaluate(tmp_path / "spark.tally", interval="none").to_dict(), expected.to_dict())


@HEAVY
def test_the_manuals_spark_example_runs(spark, examples, monkeypatch):
    monkeypatch.chdir(examples.parent)
    page = Path("docs/guides/scale.md").read_text(encoding="utf-8")
    names = {"ff": ff, "spark": spark}
    exec("".join(re.findall(r"^```py\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)), names)
    from_file = ff.evaluate("examples/fraud_may.csv", actual="fraud", score="score")
    assert names["report"].log_loss.value == close(from_file.log_loss.value)


@pytest.mark.parametrize("cluster", [None, "user"])
def test_a_search_confirms_inside_the_engine(inside, cluster):
    row = pl.int_range(4000)
    is_long = pl.col("text").str.len_chars() > 40
    table = features().with_columns(
        (pl.col("amount") / 50).ceil() * 50,
        user=pl.format("u{}", row // 2),
        text=pl.Series([f"{k:04} " + "x" * (k % 41) for k in range(4000)]),
    )
    table = with_errors(table, WEAK | is_long, inside=0.8)
    found = ff.diagnose(inside(table), cluster=cluster).segments.sort("rule")
    assert found.select("rule", "rows").rows() == [
        (RULE, len(table.filter(WEAK))),
        ("length of text > 40", len(table.filter(is_long))),
    ]
