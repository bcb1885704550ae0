"""Write the synthetic example files beside this script. None of them holds real people or measurements."""

import csv
import json
from datetime import date, datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import xlsxwriter

HERE = Path(__file__).parent


def write_csv(name, **columns):
    with (HERE / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def spam():
    cells = {("ham", "ham"): 152, ("ham", "spam"): 6, ("spam", "ham"): 11, ("spam", "spam"): 31}
    rows = np.random.default_rng(0).permutation([pair for pair, count in cells.items() for _ in range(count)])
    write_csv("spam.csv", id=range(1, len(rows) + 1), label=rows[:, 0], prediction=rows[:, 1])


def covid():
    rng = np.random.default_rng(1)
    risk = sigmoid(rng.normal(-1.3, 1.7, 300))
    write_csv("covid.csv", infected=np.where(rng.random(300) < risk, "yes", "no"), probability=risk.round(2))


def rain():
    rng = np.random.default_rng(4)
    sunshine = (13 * rng.beta(1.6, 1.2, 500)).round(1)
    rained = rng.random(500) < sigmoid(0.9 - 0.3 * sunshine)
    write_csv("rain.csv", Sunshine=sunshine, RainTomorrow=rained.astype(int))
    write_csv(
        "rain_test.csv", Sunshine=[2.2, 5.0, 7.3, 3.2, 1.7, 4.1, 5.5], RainTomorrow=[0, 0, 0, 1, 1, 0, 1]
    )


def fraud(name, monday, seed, rows=12_000):
    """0.5% fraud. The model is worse in one country."""
    rng = np.random.default_rng(seed)
    country = rng.choice(["US", "DE", "BR"], rows, p=[0.45, 0.25, 0.3])
    is_fraud = rng.permutation(rows) < rows // 200
    evidence = rng.normal(is_fraud * np.where(country == "BR", 1.0, 3.6), 1)
    write_csv(
        name,
        day=[monday + timedelta(int(day)) for day in np.sort(rng.integers(28, size=rows))],
        country=country,
        amount=rng.lognormal(3.8 + 1.2 * is_fraud, 0.9).round().astype(int),
        fraud=is_fraud.astype(int),
        score=[f"{p:.3g}" for p in sigmoid(2.4 * evidence - 8).clip(1e-4, 0.999)],
    )


def candidates(rows=3000):
    """Five models of churn: "small" is nearly as good as "current", and "tuned" is shy in the north."""
    rng = np.random.default_rng(7)
    region = rng.choice(["east", "north", "south", "west"], rows, p=[0.3, 0.15, 0.3, 0.25])
    churned, shared, scores = rng.random(rows) < 0.3, rng.normal(size=rows), {}
    for name, skill in (("current", 1.6), ("small", 1.59), ("linear", 1.3), ("forest", 1.8), ("tuned", 1.86)):
        signal = skill * churned + 0.96 * shared + 0.28 * rng.normal(size=rows)
        shy = 1.2 * (region == "north") * (name == "tuned")
        scores[name] = sigmoid(skill * (signal - skill / 2) + np.log(0.3 / 0.7) - shy).round(3)
    write_csv("candidates.csv", region=region, actual=churned.astype(int), **scores)


def study(patients=160):
    rng = np.random.default_rng(5)
    poor = rng.random(patients) < 0.35
    shared = rng.normal(size=patients)
    marker_a = np.exp(0.5 * (1.7 * poor + 0.6 * shared + 0.8 * rng.normal(size=patients))).round(2)
    marker_b = (40 + 9 * (0.8 * poor + 0.6 * shared + 0.8 * rng.normal(size=patients))).round(1)
    with xlsxwriter.Workbook(HERE / "study.xlsx") as book:
        book.set_properties({"created": datetime(2026, 1, 1)})
        sheet = book.add_worksheet("Patients")
        sheet.write_row(0, 0, ["Synthetic diagnostic study"])
        sheet.write_row(2, 0, ["Patient", "Outcome", "Marker A", "Marker B"])
        for row in range(patients):
            values = [marker[row] if rng.random() > 0.04 else None for marker in (marker_a, marker_b)]
            sheet.write_row(row + 3, 0, [f"P{row + 1:03}", "Poor" if poor[row] else "Good", *values])


def intents(rows_each=40):
    """The second model is better on the whole, but has forgotten one class. Both answer untidily."""
    rng = np.random.default_rng(6)
    things = ["order", "card", "account", "plan", "booking", "invoice", "delivery", "password"]
    classes = [
        f"{verb}_{thing}" for thing, verb in product(things, ["cancel", "change", "check", "create", "renew"])
    ]
    (HERE / "intents.txt").write_text("\n".join(classes) + "\n")
    truth = rng.permutation(np.repeat(np.arange(len(classes)), rows_each))
    difficulty = rng.random(len(truth))
    for name, skill in (("intents_v1.jsonl", 0.82), ("intents_v2.jsonl", 0.89)):
        lines = []
        for row, actual in enumerate(truth):
            forgotten = name.endswith("v2.jsonl") and classes[actual] == "cancel_plan"
            right = (difficulty[row] if rng.random() < 0.8 else rng.random()) < (0.35 if forgotten else skill)
            answer = classes[actual if right else actual // 5 * 5 + (actual + rng.integers(1, 5)) % 5]
            if not right and rng.random() < 0.15:
                answer = rng.choice(["I am not sure", "other", "refund", f"{answer}_request", None])
            elif rng.random() < 0.04:
                answer = rng.choice([answer.upper(), f" {answer}\n", answer.capitalize()])
            lines.append(json.dumps({"id": row + 1, "label": classes[actual], "prediction": answer}))
        (HERE / name).write_text("\n".join(lines) + "\n")


def comments():
    rng, rows = np.random.default_rng(5), 5000
    toxic = rng.random(rows) < 0.25
    score = sigmoid(rng.normal(2.6 * toxic - 1.8, 1.3))
    judge = toxic ^ (rng.random(rows) < np.where(toxic, 0.03, 0.09))
    truth = np.where(rng.permutation(rows) < 250, toxic.astype(int).astype(str), "")
    write_csv("comments.csv", score=score.round(2), judge=judge.astype(int), toxic=truth)


def entities(sentences=300):
    """Two taggers on the same sentences. The second makes half as many mistakes."""
    rng = np.random.default_rng(7)
    names = {
        "PER": ["Ada Quill", "Bram", "Mei Lindqvist", "Osei", "Jordan"],
        "ORG": ["Halden Water Board", "Norcliff Bank", "Veltra", "Port Alder Times"],
        "LOC": ["Port Alder", "Halden", "Lake Orrin", "Norcliff"],
    }
    patterns = ["PER joined ORG in May", "ORG left LOC", "Rain fell on LOC", "PER met PER", "Prices rose"]
    texts = {"tagger_v1.conll": "", "tagger_v2.conll": ""}
    for pattern in rng.choice(patterns, sentences):
        for part in pattern.split():
            words = str(rng.choice(names[part])).split() if part in names else [part]
            truth = tags_of(part if part in names else None, len(words))
            other = rng.choice([kind for kind in names if kind != part])
            faults = [tags_of(other, len(words)), tags_of(None, len(words)), [*truth[:-1], "O"]]
            difficulty, fault = rng.random(), faults[rng.integers(3)] if part != "May" else ["B-PER"]
            for name, errors in zip(texts, (0.2, 0.1), strict=True):
                is_wrong = (difficulty if rng.random() < 0.8 else rng.random()) < errors
                tags = fault if is_wrong and (part in names or part == "May") else truth
                texts[name] += "".join(" ".join(line) + "\n" for line in zip(words, truth, tags, strict=True))
        texts = {name: text + "\n" for name, text in texts.items()}
    for name, text in texts.items():
        (HERE / name).write_text(text)


def tags_of(kind, words):
    return [f"B-{kind}", *[f"I-{kind}"] * (words - 1)] if kind else ["O"] * words


def seeds(rows=800):
    """Two methods that are equally good, trained five times each. Seed 1 flatters the second."""
    rng = np.random.default_rng(8)
    actual, hard = rng.random(rows) < 0.4, rng.normal(0, 0.85, rows)
    skills = {"base": (1.5, 2.1, 1.9, 2.3, 1.8), "tuned": (2.3, 1.7, 2.0, 1.6, 2.1)}
    runs = [(model, seed, skill) for model, own in skills.items() for seed, skill in enumerate(own, 1)]
    margins = [skill * (actual - 0.5) + hard + rng.normal(0, 0.5, rows) for _, _, skill in runs]
    write_csv(
        "seeds.csv",
        model=np.repeat([run[0] for run in runs], rows),
        seed=np.repeat([run[1] for run in runs], rows),
        id=np.tile(np.arange(1, rows + 1), len(runs)),
        label=np.tile(actual.astype(int), len(runs)),
        prediction=(np.concatenate(margins) > 0).astype(int),
    )


def claims(rows=12_000):
    """Three planted faults of the first model, and one more of the second."""
    rng = np.random.default_rng(9)
    day = np.sort(rng.integers(182, size=rows))
    country = rng.choice(["US", "DE", "BR", "FR"], rows, p=[0.35, 0.2, 0.3, 0.15])
    channel = rng.choice(["web", "app", "phone"], rows, p=[0.5, 0.35, 0.15])
    amount, age = rng.lognormal(5.2, 0.7, rows).round().astype(int), rng.integers(18, 80, rows)
    fraud, luck = rng.random(rows) < 0.18, rng.random(rows)
    recall = np.where((country == "BR") & (amount > 250), 0.45, 0.88) - 0.1 * day / 182
    flagged = luck < np.where(fraud, recall, np.where(age < 30, 0.1, 0.04))
    new_recall = np.where(channel == "phone", recall - 0.3, recall + 0.07)
    write_csv(
        "claims.csv",
        id=range(1, rows + 1),
        day=[date(2026, 1, 5) + timedelta(int(each)) for each in day],
        country=country,
        channel=channel,
        amount=amount,
        age=age,
        actual=fraud.astype(int),
        predicted=flagged.astype(int),
        retrained=np.where(fraud, luck < new_recall, flagged).astype(int),
    )


def tickets(name, seed, rows):
    """A model routes tickets to four teams. It is less sure of legal ones, and of those in French."""
    rng, teams = np.random.default_rng(seed), np.array(["billing", "shipping", "technical", "legal"])
    team = rng.choice(4, rows, p=[0.4, 0.3, 0.22, 0.08])
    language = rng.choice(["en", "de", "fr"], rows, p=[0.6, 0.25, 0.15])
    lead = 2.7 - 0.7 * (team == 3) - 0.8 * (language == "fr")
    odds = np.exp(2.2 * (rng.standard_normal((rows, 4)) + lead[:, None] * np.eye(4)[team]))
    write_csv(
        name,
        language=language,
        actual=teams[team],
        predicted=teams[odds.argmax(1)],
        confidence=(odds.max(1) / odds.sum(1)).round(3),
    )


def topics():
    """Articles with any number of four topics. The rarer a topic is, the lower its scores run."""
    rng, names = np.random.default_rng(12), np.array(["politics", "sport", "science", "arts"])
    share, gap = np.array([0.35, 0.2, 0.1, 0.06]), np.array([2.4, 3.4, 2.8, 3])
    has = rng.random((3000, 4)) < share
    logit = gap * rng.normal(gap * (has - 0.5), 1) + 1.8 * np.log(share / (1 - share))
    scores = dict(zip(names, sigmoid(0.6 * logit).round(3).T, strict=True))
    write_csv("topics.csv", actual=["|".join(names[row]) for row in has], **scores)


if __name__ == "__main__":
    spam()
    covid()
    rain()
    fraud("fraud_may.csv", date(2026, 5, 4), seed=2)
    fraud("fraud_june.csv", date(2026, 6, 1), seed=3)
    candidates()
    study()
    intents()
    comments()
    seeds()
    entities()
    tickets("tickets.csv", seed=10, rows=4000)
    tickets("tickets_later.csv", seed=11, rows=1500)
    topics()
    claims()
