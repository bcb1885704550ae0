"""How often the intervals of entity metrics hold the true value, and how often equal taggers seem unequal."""

from typing import NamedTuple

import numpy as np

import fourfold as ff
from simulations.tables import markdown, percent

SENTENCES = 300
# The true values are those of this many sentences.
ALL_SENTENCES = 150_000
METRICS = {
    "micro precision": "micro_precision",
    "micro recall": "micro_recall",
    "micro F1": "micro_f1",
    "macro F1": "macro_f1",
    "F1 of a type": "f1[T0]",
    "token accuracy": "accuracy",
}


class Corpus(NamedTuple):
    name: str
    shares: tuple[float, ...]
    """Of each type among the entities."""
    entities: float
    """The mean number in a sentence."""
    errors: float
    """The mean chance that the tagger gets an entity wrong."""
    evenness: float = 3
    """The lower, the more sentences differ in length and in how hard they are."""

    def draw(self, random, sentences, models=1):
        """Synthetic tags: the truth, then those of equally good models."""
        counts = random.poisson(self.entities * random.gamma(self.evenness, 1 / self.evenness, sentences))
        hardness = random.beta(self.evenness * self.errors, self.evenness * (1 - self.errors), sentences)
        total, shares = counts.sum(), np.array(self.shares) / sum(self.shares)
        types, lengths = random.choice(len(shares), total, p=shares), random.integers(1, 4, total)
        gaps, ends = random.integers(2, 9, total), np.cumsum(counts)
        columns = []
        for model in range(models + 1):
            is_wrong = random.random(total) < np.repeat(hardness, counts) * (model > 0)
            faults = np.where(is_wrong, random.integers(1, 5, total), 0)
            others = random.choice(len(shares), total, p=shares)
            parts = list(map(_tagged, *(each.tolist() for each in (types, lengths, gaps, faults, others))))
            columns.append(
                [sum(parts[end - n : end], ["O"] * 3) for end, n in zip(ends, counts, strict=True)]
            )
        return columns


def _tagged(kind, length, gap, fault, other):
    """An entity and the tokens after it: right, retyped, too long, missed, or with a spurious one."""
    kind = other if fault == 1 else kind
    tags = [f"B-T{kind}", *[f"I-T{kind}"] * (length - 1 + (fault == 2)), *["O"] * (gap - (fault == 2))]
    if fault == 4:
        tags[-1] = f"B-T{other}"
    return ["O"] * len(tags) if fault == 3 else tags


CORPORA = [
    Corpus("news: 4 types", (3, 3, 3, 1), 1.6, 0.15),
    Corpus("one type", (1,), 1.0, 0.25),
    Corpus("a weak tagger", (3, 3, 3, 1), 1.6, 0.6),
    Corpus("a strong tagger", (3, 3, 3, 1), 1.6, 0.03),
    Corpus("few entities", (2, 1), 0.15, 0.3),
    Corpus("errors in bursts", (3, 3, 3, 1), 4.0, 0.15, evenness=0.7),
    Corpus("18 types, some rare", tuple(1 / np.arange(1, 19)), 2.0, 0.2),
]


def line_of(corpus, repeats):
    random = np.random.default_rng(len(corpus.name))
    actual, predicted = corpus.draw(random, ALL_SENTENCES)
    whole = ff.evaluate(actual=actual, predicted=predicted)
    truth, held, alarms = [whole[name].value for name in METRICS.values()], [], 0
    labels = whole.labels[:-1]
    for repeat in range(repeats):
        actual, *models = corpus.draw(random, SENTENCES, models=2)
        both = ff.compare(actual=actual, predicted=models, labels=labels, seed=repeat)
        found = [both.reports[0][name] for name in METRICS.values()]
        held.append([each.low <= true <= each.high for each, true in zip(found, truth, strict=True)])
        alarms += both.verdict in ("better", "worse")
    shares = [percent(share, not 0.92 <= round(share, 3) <= 0.98) for share in np.mean(held, axis=0)]
    return [corpus.name, *shares, percent(alarms / repeats, alarms / repeats > 0.065)]


def report(repeats):
    return markdown(
        f"Coverage in % over {SENTENCES} sentences, {repeats:,} samples a row",
        ["corpus", *METRICS, "false alarms"],
        [line_of(corpus, repeats) for corpus in CORPORA],
    )
