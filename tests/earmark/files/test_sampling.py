import csv
import gzip
import io
import json
from collections import Counter

import numpy as np
import pytest

from earmark.errors import InputError
from earmark.files import pieces
from earmark.files.choosing import AmbiguousFileError
from earmark.files.labels import read_labels
from earmark.files.sampling import Reading, draw_sample, thresholds_of, write_kept

ROWS = [
    {"file_name": f"{n}.wav", "caption": f'Dog {n} barks, "loudly"\nand runs', "clap": n / 100 - 1}
    for n in range(260)
]
ROWS[250]["caption"] = "有人在说话，远处有狗在叫，然后门关上了"
AUDIO = [f"sounds/{row['file_name']}" for row in ROWS]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_SIZE", 4000)


def as_csv(rows, delimiter=","):
    text = io.StringIO(newline="")
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def saved(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def draw(path, size=1000, audio=AUDIO, seed=0, **answers):
    return draw_sample(path, Reading(path.name, **answers), size=size, seed=seed, audio=audio)


FILES = {
    "plain.csv": as_csv(ROWS),
    "titled.csv": f"My dataset\n\n{as_csv(ROWS, ';')}Total;260;\n".encode("utf-8-sig"),
    "wide.tsv": as_csv(ROWS, "\t").encode("utf-16"),
    "late-chinese.csv": as_csv(ROWS).encode("gb18030"),
    "packed.csv.gz": gzip.compress(as_csv(ROWS).encode()),
    "unquoted.tsv": "".join(f'{n}.wav\t"Hi" says man {n} twice\n' for n in range(260)),
    "lines.jsonl": as_lines(ROWS[:200] + [dict(reversed(row.items())) for row in ROWS[200:]]),
    "list.json": json.dumps(ROWS, indent=2),
    "nested.jsonl": as_lines({"audio": {"path": r["file_name"]}, "text": "A b"} for r in ROWS),
    "keyed.json": json.dumps({row["file_name"]: row["caption"] for row in ROWS}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_sample_of_everything_is_what_the_ordinary_reader_gives(tmp_path, name):
    path = saved(tmp_path, name, FILES[name])
    whole, sample = read_labels(path, candidates=True), draw(path)
    assert sample.rows == len(whole.labels) == 260
    assert sample.file.labels == whole.labels
    assert (sample.file.scores, sample.file.columns) == (whole.scores, whole.columns)
    told = "\n".join(map(str, sample.file.warnings))
    assert all(str(error).partition("which gives")[0] in told for _, error in whole.problems)


def test_parquet_is_read_in_pieces_too(tmp_path):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    parquet.write_table(arrow.Table.from_pylist(ROWS), path := tmp_path / "rows.parquet")
    assert draw(path).file.labels == read_labels(path, candidates=True).labels


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cells.csv", f"{as_csv(ROWS)}x.wav,a dog,barks,1\n"),
        ("quote.csv", f'{as_csv(ROWS)}x.wav,"a dog,1\ny.wav,a cat,1\n'),
        ("cut.jsonl", f'{as_lines(ROWS)}{{"file_name": "x'),
        ("empty.csv", ""),
        ("header.csv", "file_name,caption\n"),
    ],
    ids=lambda value: value[:9],
)
def test_an_error_far_down_is_the_ordinary_readers(tmp_path, name, content):
    path = saved(tmp_path, name, content)
    with pytest.raises(InputError) as ordinary:
        read_labels(path, candidates=True)
    with pytest.raises(InputError) as sampling:
        draw(path)
    assert str(sampling.value) == str(ordinary.value)


def test_every_part_of_the_file_is_drawn_equally_often(tmp_path):
    path = saved(tmp_path, "a.csv", as_csv(ROWS))
    samples = [draw(path, 40, seed=seed) for seed in range(6)]
    assert {len(sample.audio) for sample in samples} == {40}
    quarters = Counter((x.row - 2) // 65 for sample in samples for x in sample.file.labels)
    assert all(42 < count < 78 for count in quarters.values())
    assert samples[0].audio < draw(path, 50, seed=0).audio


def test_rows_without_audio_are_passed_over_and_counted(tmp_path):
    path = saved(tmp_path, "a.csv", as_csv(ROWS))
    sample = draw(path, 40, AUDIO[::2])
    assert len(sample.audio & set(AUDIO[::2])) == 40
    assert 25 < sample.without_audio < 60
    assert draw(path, 40, AUDIO[:7]).without_audio == 253
    with pytest.raises(InputError, match=r"such as 0\.wav, matches a clip"):
        draw(path, 40, ["other.wav"])


def test_a_namesake_in_another_folder_is_not_a_rows_audio(tmp_path):
    rows = [r | {"file_name": f"{to}/{r['file_name']}"} for to in "ab" for r in ROWS[:30]]
    sample = draw(saved(tmp_path, "a.csv", as_csv(rows)), 10, [f"b/{n}.wav" for n in range(30)])
    assert sample.audio == set(sample.file.clips)
    assert len(sample.audio) == 10


def test_a_part_of_a_recording_needs_a_file_of_its_own(tmp_path):
    rows = [r | {"file_name": "day.wav", "start": n, "end": n + 1} for n, r in enumerate(ROWS[:30])]
    path = saved(tmp_path, "a.csv", as_csv(rows))
    with pytest.raises(InputError, match=r"several parts of day\.wav"):
        draw(path, 1, ["day.wav"])
    sample = draw(path, 1, read_labels(path, candidates=True).clips)
    assert (
        sample.audio == set(sample.file.clips) == {f"day_{sample.file.labels[0].row - 2:04}s.wav"}
    )


def test_a_second_system_far_down_is_asked_about_and_can_be_chosen(tmp_path):
    rows = [row | {"model": name, "caption": f"{name} hears it"} for name in "ab" for row in ROWS]
    path = saved(tmp_path, "a.csv", as_csv(rows))
    with pytest.raises(AmbiguousFileError, match="several systems: a, b"):
        draw(path, 5)
    sample = draw(path, 5, where={"model": "b"})
    assert (sample.rows, {label.caption for label in sample.file.labels}) == (260, {"b hears it"})


@pytest.mark.parametrize(
    "scores",
    [np.random.default_rng(0).lognormal(size=5000) - 1, np.repeat([1.0, 2, 5], 50), np.ones(3)],
    ids=["skewed", "tied", "equal"],
)
def test_thresholds_are_round_and_count_what_they_keep(scores):
    steps = thresholds_of(scores)
    assert [kept for _, kept in steps] == [(scores >= each).sum() for each, _ in steps]
    assert len({kept for _, kept in steps}) == min(96, len(set(scores)))
    assert steps[0][1] == len(scores)
    assert max(len(repr(each)) for each, _ in steps) <= 6


def test_kept_rows_are_whole_and_their_text_stays_text(tmp_path):
    rows = [row | {"notes": "=1+1"} for row in ROWS]
    rows[200]["clap"] = ""
    kept = [row for row in rows[50:] if row["clap"] != ""]

    def written(name, content):
        out, path = io.BytesIO(), saved(tmp_path, name, content)
        return write_kept(path, Reading(name), "clap", -0.5, out), out.getvalue()

    assert written("a.json", json.dumps(rows)) == ((209, "jsonl"), as_lines(kept).encode())
    escaped = as_csv([row | {"notes": "'=1+1"} for row in kept]).encode("utf-8-sig")
    assert written("a.tsv", as_csv(rows, "\t")) == ((209, "csv"), escaped)
