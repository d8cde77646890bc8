"""Taking the reader's advice gives a generated table's true content, or another question."""

import csv
import random
from collections import Counter

import pytest

from earmark.files.choosing import AmbiguousFileError
from earmark.files.labels import read_labels
from earmark.files.ratings import read_ratings

NAMES = ["file_name", "Input.audio_url", "stimulus", "take", "id", "clip"]
CAPTIONS = ["caption", "Answer.caption", "heard", "voice_prompt", "description", "Q"]
RATERS = ["annotator", "worker_id"]
# Other columns, with the kind of values under each. Some are rivals of the true ones.
OTHERS = {
    **{"Caption (Qwen)": "text", "llava": "text", "prediction": "text", "notes": "text"},
    **{"prompt": "same", "confidence": "number", "batch": "word", "from_sample": "number"},
}


def other_value(kind, row, rng):
    words = {"text": f"some other words here {'ab'[row % 2] * (row + 1)}", "same": "say what it is"}
    return words.get(kind) or (rng.randint(1, 5) if kind == "number" else rng.choice("xy"))


def saved(path, rows, rng):
    header = rng.sample(list(rows[0]), len(rows[0]))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([row[h] for h in header] for row in rows)])
    return path


def suggested(question):
    return {h: role for doubt in question.doubts for h, role in doubt.suggested.items()}


def follow(read, outcomes):
    """What is read after taking every suggestion; None if a question is left that has none."""
    mapping, missing = {}, []
    while True:
        try:
            file = read(mapping, missing)
        except AmbiguousFileError as question:
            codes = [code for doubt in question.doubts for code in doubt.missing]
            assert not mapping.keys() & suggested(question).keys()
            mapping, missing = mapping | suggested(question), missing + codes
            if not suggested(question) and not codes:
                outcomes["asked"] += 1
                return None
        else:
            outcomes["followed" if mapping or missing else "unaided"] += 1
            return file


def label_table(rng):
    """Rows, and the (clip, caption, rater) that they truly hold."""
    name, caption, rater = rng.choice(NAMES), rng.choice(CAPTIONS), rng.choice(RATERS)
    ends = rng.choice(["%d", "_%d"])
    numbers = [ends % n for n in range(1, rng.randint(2, 4))] if caption != "Q" else [""]
    is_wide, suffix = rng.random() < 0.3, rng.choice(["", ".wav"])
    others = dict(rng.sample(sorted(OTHERS.items()), rng.randint(0, 3)))
    rows, truth = [], []
    for index in range(4):
        row = {heading: other_value(kind, index, rng) for heading, kind in others.items()}
        for place, number in enumerate(numbers):
            clip = f"c{index}x{place * is_wide}{suffix}"
            text = f"a true caption {'xyzw'[index] * (place + 1)}"
            row |= {name + number * is_wide: clip, caption + number: text}
            row[rater + number] = f"r{place}"
            truth.append((clip, text, f"r{place}"))
        rows.append(row)
    return rows, truth


@pytest.mark.slow
def test_labels(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(300):
        rows, truth = label_table(rng)
        path = saved(tmp_path / "labels.csv", rows, rng)
        if file := follow(
            lambda mapping, _, path=path: read_labels(path, mapping=mapping), outcomes
        ):
            found = [(label.file_name, label.caption, label.rater) for label in file.labels]
            assert sorted(found) == sorted(truth), path.read_text()
    assert min(outcomes[each] for each in ("unaided", "followed", "asked")) > 10


def test_what_no_flag_settles_says_how_to_reshape_the_table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("clip,rater,gru,llm\na.wav,ann,2,4\nb.wav,ann,3,5\n")
    with pytest.raises(AmbiguousFileError, match="make a row for each rating"):
        read_ratings(path)
    path.write_text("file,time,caption\na.wav,0-5,A dog barks\na.wav,5-9,Rain falls\n")
    with pytest.raises(AmbiguousFileError, match="split it into two columns"):
        read_labels(path)


def rating_table(rng):
    """Rows, and the (clip, system, evaluator, criterion, score) that they truly hold."""
    evaluator, score = rng.choice(["rater", "user", "who"]), rng.choice(["score", "rate", "mos"])
    question, code = rng.choice(["", "criterion", "experiment"]), rng.choice([3, -99, 999, -1])
    is_wide = rng.random() < 0.4
    others = dict(rng.sample(sorted(OTHERS.items()), rng.randint(0, 2)))
    others.pop("prediction", None)
    rows, truth = {}, []
    for clip in "abc":
        for system in ("gru", "llm"):
            for criterion in ("clarity", "detail") if question else ("",):
                for number in range(2):
                    value = code if len(truth) == 3 else 1 + len(truth) % 5
                    truth.append(
                        (clip, system, f"e{number}", criterion, value if 0 < value < 6 else None)
                    )
                    key, end = (
                        (clip, system, criterion, number * (not is_wide)),
                        str(number) * is_wide,
                    )
                    row = rows.setdefault(key, {"clip": clip, "system": system})
                    row |= {evaluator + end: f"e{number}", score + end: value}
                    row |= {question: criterion} if question else {}
                    row |= {h: other_value(kind, ord(clip) % 9, rng) for h, kind in others.items()}
    return list(rows.values()), truth


@pytest.mark.slow
def test_ratings(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(200):
        rows, truth = rating_table(rng)
        path = saved(tmp_path / "ratings.csv", rows, rng)
        if file := follow(
            lambda m, codes, path=path: read_ratings(path, mapping=m, missing=codes), outcomes
        ):
            found = [(r.clip, r.system, r.evaluator, r.criterion, r.score) for r in file.ratings]
            assert Counter(found) == Counter(truth), path.read_text()
    assert min(outcomes[each] for each in ("unaided", "followed", "asked")) > 5
