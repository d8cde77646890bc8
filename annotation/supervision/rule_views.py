"""The setup page, with the questions, rules, guidelines and qualification, and its forms."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from rest_framework import serializers

from annotation.models import Example
from annotation.questions import (
    add_question,
    move_question,
    remove_question,
    reword_question,
)
from annotation.supervision.forms import (
    ChecksForm,
    ExampleForm,
    NewQuestionForm,
    QuestionForm,
    TextsForm,
)
from annotation.supervision.parameters import parsed
from annotation.supervision.qualification import candidates
from annotation.supervision.rules import change_rules, describe_example, remove_example
from projects.access import for_admins
from projects.errors import errors_shown_on
from projects.models import Member
from projects.versions import require_current


class Move(serializers.Serializer):
    position = serializers.IntegerField()


@for_admins
def question_form(request: HttpRequest, actor: Member, pk: int | None = None) -> HttpResponse:
    question = None if pk is None else get_object_or_404(actor.project.questions, pk=pk)
    if question:
        initial = {"prompt": question.prompt, "hint": question.hint}
        form = QuestionForm(request.POST or None, initial=initial)
        require_current(request, form)
    else:
        form = NewQuestionForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            if question:
                reword_question(actor=actor, question=question, **form.cleaned_data)
            else:
                add_question(actor=actor, **form.cleaned_data)
            messages.success(request, _("The question is saved."))
            return redirect("supervision:setup", actor.project.slug)
    return render(request, "supervision/question.html", {"question": question, "form": form})


@require_POST
@for_admins
def question_move(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    question = get_object_or_404(actor.project.questions, pk=pk)
    move_question(actor=actor, question=question, **parsed(Move, request.POST))
    return redirect("supervision:setup", actor.project.slug)


@for_admins
def question_remove(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    question = get_object_or_404(actor.project.questions, pk=pk)
    if request.method != "POST":
        return render(request, "supervision/remove_question.html", {"question": question})
    remove_question(actor=actor, question=question)
    messages.success(request, _("The question is no longer asked."))
    return redirect("supervision:setup", actor.project.slug)


@for_admins
def setup(request: HttpRequest, actor: Member) -> HttpResponse:
    """All rules and texts are one form, so that saving some never loses the others."""
    data, current = request.POST or None, actor.project.rules
    checks = ChecksForm(data, instance=current)
    texts = TextsForm(data, initial={"guidelines": current.guidelines, "consent": current.consent})
    examples = [
        (example, ExampleForm(data, prefix=f"example-{example.pk}", initial={"text": example.text}))
        for example in Example.objects.filter(clip__project=actor.project).select_related("clip")
    ]
    require_current(request, checks, texts)
    if all(form.is_valid() for form in (checks, texts, *(form for _example, form in examples))):
        with errors_shown_on(checks), transaction.atomic():
            change_rules(actor=actor, **checks.cleaned_data, **texts.cleaned_data)
            _save_examples(actor, examples, request.POST)
            messages.success(request, _("The rules are saved."))
            return redirect("supervision:setup", actor.project.slug)
    context = {
        "questions": actor.project.questions.all(),
        "checks": checks,
        "texts": texts,
        "examples": examples,
        **candidates(request, actor.project),
    }
    return render(request, "supervision/setup.html", context)


def _save_examples(actor: Member, examples: list[tuple[Example, ExampleForm]], data: Any) -> None:
    for example, form in examples:
        if str(example.pk) in data.getlist("remove"):
            remove_example(actor=actor, example=example)
        # An example that was added in another tab is not on this form.
        elif str(example.pk) in data.getlist("shown") and form.has_changed():
            describe_example(actor=actor, example=example, **form.cleaned_data)
