"""Studies that earlier releases stored keep their numbers."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from earmark.progress import no_progress
from earmark.tables import as_latex
from evaluation.models import Item, Leaderboard, Study
from evaluation.studies.analysing import update_analysis
from evaluation.studies.report import study_section
from tests.releases.test_releases import RELEASES, from_data_folder


def stored_and_recomputed():
    """Runs in the upgraded site."""
    study = Study.objects.get()
    shown = [study_section(study)]
    stored = study.analysis["all"]
    update_analysis(study, no_progress, with_metrics=False)
    shown.append(study_section(study))
    return {
        "wording": [study.kind, study.question["en"], study.scale[-1]["zh"], study.top_score],
        "events": list(study.events.values_list("type", "sheets")),
        "results": [stored, study.analysis["all"]],
        "shown": [[each["explanation"][0], *map(as_latex, each["tables"][:3])] for each in shown],
    }


@pytest.mark.slow
def test_the_first_releases_study(site):
    from_data_folder(site, RELEASES[0])
    found = site.call(f"{__name__}.stored_and_recomputed")
    question = "How useful is each caption as a description of the sound?"
    assert found["wording"] == ["scale", question, "最有用", 4]
    assert found["events"] == [["analysed", 6]] * 2
    stored, recomputed = found["results"]
    for name, system in stored["systems"].items():
        for key in (
            "mean",
            "ci95",
            "fleiss_kappa",
            "krippendorff_alpha",
            "distribution",
            "missing",
        ):
            assert recomputed["systems"][name][key] == pytest.approx(system[key])
    (figures, *tables), (new_figures, *new_tables) = found["shown"]
    assert new_figures.startswith(f"{figures} For these listeners") and new_tables == tables


def analyses_and_names():
    """Runs in the upgraded site."""
    shown = [study_section(study) for study in Study.objects.exclude(analysis=None)]
    return {
        "analyses": {study.pk: study.analysis for study in Study.objects.all()},
        "names": sorted(set(Item.objects.values_list("system", flat=True))),
        "text": str([[s["verdict"], s["methods"], *map(as_latex, s["tables"])] for s in shown]),
        "current": [each.is_current for each in Leaderboard.objects.all()],
    }


@pytest.mark.slow
def test_an_old_study_of_translated_references_keeps_its_numbers_and_is_not_human(site):
    from_data_folder(site, RELEASES[1])
    with closing(sqlite3.connect(site.home / "earmark.db")) as database, database:
        database.execute("UPDATE projects_project SET is_generated = 0")
        database.execute(
            "UPDATE captioning_snapshotclip SET captions ="
            " json_set(captions, '$[0].origin', 'translated', '$[1].origin', 'translated')"
        )
        before = dict(database.execute("SELECT id, analysis FROM evaluation_study"))
    found = site.call(f"{__name__}.analyses_and_names")
    assert "machine-references" in found["names"]
    assert "human" not in [*found["names"], *re.findall(r"\w+", found["text"].lower())]
    assert found["current"] == [True] * len(found["current"])
    for pk, stored in before.items():
        after = json.dumps(found["analyses"][str(pk)]).replace("machine-references", "human")
        assert json.loads(after) == json.loads(stored or "null")
