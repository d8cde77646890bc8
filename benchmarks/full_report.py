"""Times the full report at the paper's size, on a real server's workers, without `semantic`.

The references and the training captions are the hospital data. The three systems and the eight
evaluators' ratings are generated.
"""

import argparse
import os
import random
import tempfile
import time
from dataclasses import asdict
from importlib import import_module

from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from benchmarks.study_analysis import fill_study
from earmark.metrics.registry import WORD_METRICS
from earmark.text.tokens import words
from tests.shared import SHARED
from tests.sites import Site, wait_until

SYSTEMS = {"careful": 300, "hasty": 8, "random": 1}  # How many training captions each looks at.


def fill_project(clips):
    from annotation.importing.pipeline import import_paths
    from captioning.snapshots.freezing import take_snapshot
    from evaluation.scoring.leaderboards import score_snapshot
    from projects.files import scratch_folder
    from projects.media.recordings import store_recording
    from projects.models import Role
    from tests.evaluation.scoring.boards import add
    from tests.evaluation.studies.judging import make_evaluators, make_study
    from tests.factories import make_member, make_project, write_tone

    admin = make_member(project := make_project("hospital", "zh"), Role.ADMIN)
    for split in ("train", "dev"):
        import_paths(actor=admin, paths=[SHARED / f"data/hospital/{split}_cn.json"], split=split)
    unwanted = project.clips.filter(split="dev").order_by("id").values_list("pk", flat=True)[clips:]
    project.clips.filter(pk__in=list(unwanted)).delete()
    with scratch_folder() as folder:  # A study only takes clips that can be heard.
        project.clips.update(**asdict(store_recording(project, write_tone(folder / "tone.wav"))))

    snapshot = take_snapshot(actor=admin)
    leaderboard = score_snapshot(actor=admin, snapshot=snapshot)
    train = [caption for clip in snapshot.corpus("train").clips for caption in clip.captions]
    chance = random.Random(0)

    def nearest(clip, tries):
        heard = set(chance.choice(clip.captions).words)
        best = max(
            chance.sample(train, tries),
            key=lambda each: len(heard.intersection(each.words)) / len(heard.union(each.words)),
        )
        return best.text

    dev = snapshot.corpus("dev").clips
    systems = [
        add(admin, name, {clip.name: nearest(clip, tries) for clip in dev})
        for name, tries in SYSTEMS.items()
    ]
    study = make_study(admin, systems, evaluators_per_clip=8)
    fill_study(study, make_evaluators(project, 8))
    return admin, leaderboard, study


def plain_bleu(leaderboard):
    """Table 5 alone, as a script would compute it with nltk: no control, interval or test."""
    weights = [[1 / order] * order for order in (1, 2, 3, 4)]
    generated = [dict(each.captions.values_list("clip", "text")) for each in leaderboard.systems]
    for clip in leaderboard.snapshot.corpus("dev").clips:
        references = [caption.words for caption in clip.captions]
        for turn, human in enumerate(references):
            others = references[:turn] + references[turn + 1 :]
            for caption in [human, *(words(texts[clip.id]) for texts in generated)]:
                sentence_bleu(others, caption, weights, SmoothingFunction().method1)


def measure(site, clips):
    from evaluation.reports.actions import start_report
    from evaluation.scoring.leaderboards import score_snapshot
    from evaluation.studies.jobs import start_analysis
    from projects.jobs.inline import jobs_run_here
    from projects.models import Worker

    with jobs_run_here():
        admin, leaderboard, study = fill_project(clips)
    site.serve()
    wait_until(Worker.alive().filter(queue="short").exists)

    def seconds(start):
        began, job = time.perf_counter(), start()
        wait_until(lambda: job.refresh_from_db() or job.is_finished, seconds=300, every=0.05)
        assert job.state == "done", job.error
        return time.perf_counter() - began

    times = {
        "Automatic scores, with controls, intervals and tests": seconds(
            lambda: score_snapshot(actor=admin, snapshot=leaderboard.snapshot).job
        ),
        "Analysis of the study": seconds(lambda: start_analysis(actor=admin, study=study)),
        "Writing the report": seconds(
            lambda: start_report(actor=admin, leaderboard=leaderboard).job
        ),
    }
    times["**All three, one after the other**"] = sum(times.values())
    began = time.perf_counter()
    plain_bleu(leaderboard)
    times["Baseline: only Table 5's BLEU, with nltk already loaded"] = time.perf_counter() - began

    print(f"| {clips} clips, 8 evaluators, 3 systems | Seconds |\n|---|---|")
    for step, taken in times.items():
        print(f"| {step} | {taken:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=371)
    size = parser.parse_args().clips
    metrics = ",".join(WORD_METRICS)
    with tempfile.TemporaryDirectory() as home, Site(home, EARMARK_METRICS=metrics) as site:
        os.environ.update(site.env)
        import_module("webapp.site").open_site()
        measure(site, size)
