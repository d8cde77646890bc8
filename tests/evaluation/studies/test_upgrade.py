"""A study that release 1.0.0 stored becomes a Scale study with the same numbers."""

import pytest

from earmark.progress import no_progress
from earmark.tables import as_latex
from evaluation.models import Study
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
