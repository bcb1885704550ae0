"""Synthetic tables with a weakness in a known place."""

import numpy as np
import polars as pl

RULE = "country = BR and amount > 250"


def features(rows=4000, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "country": random.choice(["BR", "DE", "FR", "US"], rows),
            "amount": random.uniform(0, 500, rows).round(2),
            "age": random.integers(18, 80, rows),
        }
    )


def with_errors(table, weak, inside=0.6, outside=0.05, positives=0.5, seed=1):
    """Adds `actual` and `predicted`, which is wrong so often where the expression holds, and elsewhere."""
    random, rows = np.random.default_rng(seed), len(table)
    is_weak = table.select(weak.fill_null(False)).to_series().to_numpy()
    actual = random.random(rows) < positives
    wrong = random.random(rows) < np.where(is_weak, inside, outside)
    return table.with_columns(actual=1 * actual, predicted=1 * (actual ^ wrong))


WEAK = (pl.col("country") == "BR") & (pl.col("amount") > 250)


def planted(rows=4000, **how):
    return with_errors(features(rows), WEAK, **how)


def rules(diagnosis):
    return diagnosis.segments["rule"].to_list()


def codes(diagnosis):
    return [note.code for note in diagnosis.notes]
