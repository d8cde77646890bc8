import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import earmark
from earmark.metrics.registry import WORD_METRICS
from tests.earmark.metrics.captions import LISTENS, REFERENCES
from tests.ml.sounds import write_sound

ROOT = Path(__file__).parents[2]
TRUTH = {clip: [each.text for each in own] for clip, own in REFERENCES.items()}
MINE = {clip: caption.text for clip, caption in LISTENS.items()}
TRUTH_ROWS = [{"file_name": clip, "caption": text} for clip, own in TRUTH.items() for text in own]


def test_the_examples_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/releases/1.0.0/gru", "model")
    write_sound(tmp_path / "street.wav", "hum")
    page = (ROOT / "docs/python.md").read_text("utf-8")
    source = "\n".join(re.findall(r"```pycon\n(.*?)```", page, re.S))
    examples = doctest.DocTestParser().get_doctest(source, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, tried) == (0, page.count("\n>>> "))


@pytest.mark.parametrize(
    ("candidates", "references"),
    [
        (list(MINE.values()), list(TRUTH.values())),
        (list(MINE.values()), TRUTH),
        ({clip: [caption] for clip, caption in MINE.items()}, TRUTH_ROWS),
        (pd.Series(MINE), pd.DataFrame(TRUTH_ROWS)),
        (
            pd.DataFrame({"caption_predicted": MINE}).rename_axis("file_name"),
            pd.DataFrame(TRUTH_ROWS).to_dict("list"),
        ),
    ],
)
def test_lists_dicts_and_data_frames_give_the_same_scores(candidates, references):
    expected = pytest.approx(earmark.score(MINE, TRUTH).scores)
    assert earmark.score(candidates, references).scores == expected
    assert earmark.Scorer(references)(candidates).scores == expected


def test_a_list_may_name_any_kind_of_file_that_is_read(tmp_path):
    table = pd.DataFrame({"file_name": [*MINE], "caption": [*MINE.values()]})
    table.to_csv(tmp_path / "a.csv.gz", index=False)
    table.to_parquet(tmp_path / "b.parquet")
    found = earmark.score([str(path) for path in sorted(tmp_path.glob("[ab].*"))], TRUTH)
    assert [*found.systems.values()] == [earmark.score(MINE, TRUTH).scores] * 2


def test_a_scorer_gives_a_few_clips_the_scores_that_they_have_among_all():
    among_all = earmark.score(MINE, TRUTH, protocol="coco").per_clip
    clips = ["rain falls nearby", "dog barks outside", "rain falls nearby"]
    batch = earmark.Scorer(TRUTH, protocol="coco")([MINE[clip] for clip in clips], clips)
    for column, values in batch.per_clip.items():
        assert values == pytest.approx([among_all[column][clip] for clip in clips])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: earmark.score(["a dog"], TRUTH), "1 captions for 18 clips"),
        (
            lambda: earmark.score({"a": ["x", "y"], "b": ["y", "z"]}, {"a": "x", "b": "y"}),
            "a second",
        ),
        (lambda: earmark.score(MINE, TRUTH, protocol="COCO"), "Choose from paper, coco"),
        (lambda: earmark.score(MINE, TRUTH, metrics=["cider"]), "not a list of metrics"),
        (lambda: earmark.score({"a": 3}, {"a": ["a dog"]}), "not text but int"),
        (lambda: earmark.Scorer(TRUTH)({"elsewhere": "a dog"}), "no clip elsewhere"),
        (lambda: earmark.Scorer(TRUTH)(["a dog"]), "1 captions for 18 clips"),
        (lambda: earmark.load_model(ROOT), "model"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(earmark.InputError, match=cause):
        call()


def test_results_show_as_tables_in_which_text_stays_text():
    result = earmark.score({"<b>mine": MINE, "none": dict.fromkeys(MINE, "")}, TRUTH)
    assert "<td>&lt;b&gt;mine</td>" in result._repr_html_()
    assert "<th>CIDEr-D</th>" in earmark.Scorer(TRUTH, metrics=WORD_METRICS)(MINE)._repr_html_()
    assert "<td>a dog barks outside</td>" in earmark.read_labels(TRUTH_ROWS)._repr_html_()


def run_in(folder, source):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", source]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_it_works_beside_modules_named_like_the_apps_and_imports_nothing_heavy(tmp_path):
    (tmp_path / "evaluation.py").write_text("OWN = True")
    (tmp_path / "captioning").mkdir()
    for name in ("__init__", "standings"):
        (tmp_path / "captioning" / f"{name}.py").write_text("OWN = True")
    done = run_in(
        tmp_path,
        "import sys, earmark\n"
        "assert 'numpy' not in sys.modules\n"
        "[getattr(earmark, name) for name in earmark.__all__]\n"
        "earmark.score(['a dog', 'rain'], [['a dog', 'dogs'], ['rain', 'a rain']])\n"
        "heavy = {'django', 'torch', 'annotation', 'captioning', 'evaluation', 'projects'}\n"
        "assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()\n"
        "import evaluation, captioning.standings\n"
        "assert evaluation.OWN and captioning.standings.OWN\n",
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_all_but_load_model_works_beside_another_ml(tmp_path):
    (tmp_path / "ml.py").write_text("OWN = True")
    (tmp_path / "r.csv").write_text("file_name,caption\na,a dog\na,dogs\nb,rain\nb,a rain\n")
    done = run_in(
        tmp_path,
        "import ml, earmark\n"
        "labels, mine = earmark.read_labels('r.csv'), {'a': 'a dog', 'b': 'rain'}\n"
        "scores = earmark.score(mine, labels, metrics=['semantic', 'support']).scores\n"
        "again = earmark.Scorer(labels, metrics=['semantic'])(mine).scores\n"
        "assert abs(scores['semantic'] - again['semantic']) < 1e-5 < scores['support']\n"
        "rows = [dict(clip=c, system='s', evaluator=e, score=3) for c in 'ab' for e in 'xy']\n"
        "assert earmark.agreement(rows).systems['s'].mean == 3 and ml.OWN\n",
    )
    if "could not be loaded" in done.stderr:
        pytest.skip("needs the sentence model")
    assert done.returncode == 0, done.stderr


def test_a_clash_with_another_ml_is_named(tmp_path):
    (tmp_path / "ml.py").touch()
    assert (
        f"{tmp_path / 'ml.py'} hides it"
        in run_in(tmp_path, "import earmark; earmark.load_model('.')").stderr
    )
