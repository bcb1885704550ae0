"""Predict rain tomorrow from today's hours of sunshine. rain.csv is synthetic."""

from pathlib import Path

import polars as pl
from sklearn.linear_model import LogisticRegression

import fourfold as ff

train = pl.read_csv(Path(__file__).with_name("rain.csv"))
test = pl.read_csv(Path(__file__).with_name("rain_test.csv"))

model = LogisticRegression().fit(train.select("Sunshine"), train["RainTomorrow"])
ev = ff.evaluate_model(model, test.select("Sunshine"), test["RainTomorrow"], threshold=0.5)

print(f"Precision: {ev.precision:.2f}")
print(f"Recall: {ev.recall:.2f}")
print(f"F1: {ev.f1:.2f}")
