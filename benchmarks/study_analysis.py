"""Times a generated study of the paper's size: an evaluator's requests, the analysis, its page."""

import argparse
import os
import random
import resource
import tempfile
import time
from importlib import import_module
from statistics import median


def fill_study(study, evaluators):
    """Stores a generated sheet for every clip and evaluator, without going through requests."""
    from django.utils import timezone

    from evaluation.models import Rating, Sheet

    chance, now, sheets, ratings = random.Random(0), timezone.now(), [], []
    for clip in study.clips.prefetch_related("items"):
        merits = {
            i.pk: chance.gauss(3 if i.system == "human" else 2, 0.5) for i in clip.items.all()
        }
        for slot, evaluator in enumerate(evaluators):
            sheet = Sheet(
                study=study, study_clip=clip, evaluator=evaluator, slot=slot, state="submitted",
                order=[[str(item), item] for item in merits], seconds=20, expires_at=now,
                submitted_at=now,
            )  # fmt: skip
            sheets.append(sheet)
            ratings += [
                Rating(sheet=sheet, item_id=item, score=min(4, max(1, round(chance.gauss(m, 0.6)))))
                for item, m in merits.items()
            ]
    Sheet.objects.bulk_create(sheets, batch_size=1000)
    Rating.objects.bulk_create(ratings, batch_size=1000)
    study.clips.update(open_slots=study.evaluators_per_clip - len(evaluators))


def report(step, work, rounds=1):
    walls, cpus = [], []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"| {step} | {median(walls):.3f} | {median(cpus):.3f} |", flush=True)


def measure(clips):
    from evaluation.studies.jobs import start_analysis
    from projects.jobs.inline import jobs_run_here
    from projects.models import Role
    from tests.evaluation.studies.judging import make_evaluators, make_study, make_systems
    from tests.factories import api_of, client_of, make_member, make_project

    admin = make_member(make_project("ward", is_generated=True), Role.ADMIN)
    study = make_study(admin, make_systems(admin, clips, "abc"), evaluators_per_clip=9)
    *panel, latecomer = make_evaluators(admin.project, 9)
    fill_study(study, panel)
    api, client = api_of(latecomer), client_of(admin)

    def analyse():
        with jobs_run_here():
            start_analysis(actor=admin, study=study)

    def show():
        assert "verdict" in client.get(study.get_absolute_url()).text

    def judge():
        sheet = api.post("/api/v1/projects/ward/sheets/").json()
        scores = {caption["id"]: 2 for caption in sheet["captions"]}
        assert (
            api.put(sheet["ratings_url"], {"scores": scores}, "application/json").status_code == 201
        )

    print(f"| {clips} clips, 8 evaluators, 3 systems | Seconds | CPU seconds |\n|---|---|---|")
    report("Analysis job with its imports, without `semantic`", analyse)
    print(
        f"| Peak memory so far | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB | |"
    )
    report("The same, once they are loaded", analyse)
    report("Results page, first view (draws the plots)", show)
    report("Results page, later views", show, rounds=3)
    report("Next sheet plus submit, median, in process", judge, rounds=min(30, clips - 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=371)
    size = parser.parse_args().clips
    with tempfile.TemporaryDirectory() as home:
        os.environ["EARMARK_HOME"] = home
        import_module("webapp.site").open_site()
        import_module("django.conf").settings.ALLOWED_HOSTS.append("testserver")
        measure(size)
