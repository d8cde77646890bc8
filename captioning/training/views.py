from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_list_or_404, get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from captioning.models import Run
from captioning.systems import scores_of
from captioning.training import results
from captioning.training.jobs import (
    default_splits,
    delete_run,
    offered_features,
    pop_recipe,
    start_experiment,
    start_run,
    trainable_languages,
)
from captioning.training.model_files import model_download, upload_model
from ml.training.recipe import DEFAULT_EPOCHS, MAX_EPOCHS, MAX_SEED, model_for_features
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.languages import language_name
from projects.models import Member, Project
from projects.pages import page_of

TOKENIZERS = [("word", _("Words")), ("char", _("Characters")), ("given", _("As in the label file"))]


class RunForm(forms.Form):
    features = forms.ChoiceField(
        label=_("Model"),
        help_text=_("Attention writes better captions, in minutes. The GRU is the baseline."),
    )
    language = forms.ChoiceField(label=_("Language"))
    epochs = forms.IntegerField(
        label=_("Epochs"),
        help_text=_("If empty: up to %(attention)s for attention, and %(gru)s for the GRU."),
        min_value=1,
        max_value=MAX_EPOCHS,
        required=False,
    )
    snapshot: forms.Field = forms.ModelChoiceField(
        None, label=_("Data"), empty_label=_("The current data"), required=False
    )
    train_split = forms.ChoiceField(label=_("Learn from"), required=False)
    dev_split = forms.ChoiceField(label=_("Score on"), required=False)
    tokenizer = forms.ChoiceField(label=_("Tokens"), choices=TOKENIZERS, required=False)
    seed = forms.IntegerField(
        label=_("Seed"), initial=0, min_value=0, max_value=MAX_SEED, required=False
    )
    plain_loop = forms.BooleanField(
        label=_("Plain training loop"),
        help_text=_("For the GRU: as in the paper, and slower."),
        required=False,
    )

    RARE = ("snapshot", "train_split", "dev_split", "tokenizer", "seed", "plain_loop")

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self.languages = trainable_languages(project)
        given = project.clips.exclude(split="").order_by("split").values_list("split", flat=True)
        splits = [(split, split) for split in dict.fromkeys(["train", "dev", *given.distinct()])]
        fields: dict[str, Any] = self.fields
        fields["features"].choices = [
            (name, f"{Run.Model(model_for_features(name)).label} · {name}")
            for name in offered_features()
        ]
        fields["language"].choices = [
            (code, language_name(code)) for code in self.languages or [project.language]
        ]
        fields["epochs"].help_text %= DEFAULT_EPOCHS
        fields["snapshot"].queryset = project.snapshots.all()
        fields["train_split"].choices = fields["dev_split"].choices = splits
        fields["train_split"].initial, fields["dev_split"].initial = default_splits(project)

    def start(self, actor: Member) -> Run:
        choices = {key: value for key, value in self.cleaned_data.items() if value}
        recipe = pop_recipe(choices)
        return start_run(actor=actor, recipe=recipe, **choices)


class ModelUploadForm(forms.Form):
    archive = forms.FileField(
        label=_("Model as a zip"), widget=forms.FileInput(attrs={"accept": ".zip"})
    )


MOST_COMPARED = 6


@for_admins
def run_list(request: HttpRequest, actor: Member) -> HttpResponse:
    form = RunForm(actor.project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(form.start(actor))
    context = {"form": form, "page": page_of(request, _runs(actor))}
    return render(request, "training/list.html", context)


@for_admins
def run_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(actor), pk=pk)
    result = scores_of(run.system)
    context = {"scoring": result and result.job, "tables": results.score_tables([run])}
    return render(request, "training/run.html", context | _learning_curves(run))


@for_admins
def run_learning(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(actor), pk=pk)
    return render(request, "training/learning.html", _learning_curves(run))


@for_admins
def run_download(request: HttpRequest, actor: Member, pk: int) -> FileResponse:
    return model_download(get_object_or_404(_runs(actor), pk=pk, provenance__isnull=False))


@for_admins
def run_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(actor), pk=pk)
    return confirm_deletion(
        request, actor, run, then="training:list", action=lambda: delete_run(actor=actor, run=run)
    )


@for_admins
def model_upload(request: HttpRequest, actor: Member) -> HttpResponse:
    posted = request.method == "POST"
    form = ModelUploadForm(request.POST, request.FILES) if posted else ModelUploadForm()
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(upload_model(actor=actor, archive=form.cleaned_data["archive"]))
    return render(request, "training/upload.html", {"form": form})


@for_admins
def comparison(request: HttpRequest, actor: Member) -> HttpResponse:
    asked = [pk for pk in request.GET.getlist("run") if pk.isdecimal() and len(pk) < 10]
    runs = list(_runs(actor).filter(pk__in=asked).order_by("pk")[: MOST_COMPARED + 1])
    context: dict[str, Any] = {"most": MOST_COMPARED}
    if 2 <= len(runs) <= MOST_COMPARED:
        context |= _side_by_side(runs) | {"tables": results.score_tables(runs)}
    return render(request, "training/comparison.html", context)


@for_admins
@require_POST
def experiment_start(request: HttpRequest, actor: Member) -> HttpResponse:
    runs = start_experiment(actor=actor)
    return redirect("training:experiment", actor.project.slug, runs[0].experiment)


@for_admins
def experiment(request: HttpRequest, actor: Member, number: int) -> HttpResponse:
    runs = get_list_or_404(_runs(actor).order_by("pk"), experiment=number)
    context = _experiment_scores(runs) | _side_by_side(runs)
    return render(request, "training/experiment.html", context)


@for_admins
def experiment_table(request: HttpRequest, actor: Member, number: int) -> HttpResponse:
    runs = get_list_or_404(_runs(actor).order_by("pk"), experiment=number)
    return render(request, "training/experiment_scores.html", _experiment_scores(runs))


def _runs(actor: Member) -> QuerySet[Run]:
    return actor.project.runs.select_related("job", "snapshot", "system")


def _learning_curves(run: Run) -> dict[str, Any]:
    return {
        "run": run,
        "curves": results.loss_curves([run]),
        "samples": results.samples_over_time(run),
    }


def _side_by_side(runs: list[Run]) -> dict[str, Any]:
    samples = results.samples_side_by_side(runs)
    return {"runs": runs, "curves": results.loss_curves(runs), "samples": samples}


def _experiment_scores(runs: list[Run]) -> dict[str, Any]:
    return {
        "number": runs[0].experiment,
        "tables": results.score_tables(runs),
        "is_finished": all(map(results.is_finished, runs)),
    }
