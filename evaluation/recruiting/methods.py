"""What a study's methods paragraph says about recruitment, the headphone check and practice."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import HeadphoneCheck, Participant
from annotation.models.crowds import ParticipantQuerySet
from evaluation.models import PracticeAnswer, Study
from evaluation.studies.progress import counted_sheets
from projects.models import Member, Role


def recruitment_methods(study: Study) -> Iterator[str]:
    evaluators = Member.objects.filter(pk__in=counted_sheets(study).values("evaluator"))
    participants = Participant.objects.filter(link__study_link__study=study)
    yield _recruitment(evaluators, participants)
    if study.require_headphones:
        yield _(
            "Listeners first had to pass a headphone check by Huggins pitch (Milne et al., 2021; "
            "all of six trials correct)."
        )
        excluded = _failed_headphones(study, participants).exclude(pk__in=evaluators).count()
        yield _exclusions(excluded)
    answers = PracticeAnswer.objects.filter(sheet__study=study, evaluator__in=evaluators)
    if (answers := answers.exclude(scores={})).exists():
        yield _practice(answers, evaluators.count())


def _recruitment(evaluators: QuerySet[Member], participants: ParticipantQuerySet) -> str:
    everyone, crowd, by_link = (
        evaluators.count(),
        evaluators.filter(pk__in=participants.from_prolific().values("member")).count(),
        evaluators.filter(pk__in=participants.by_name().values("member")).count(),
    )
    if by_link == everyone > 0:
        return _("The listeners came through a shared link, and their identity was not checked.")
    if by_link:
        return _(
            "Of the listeners, %(link)s came through a shared link, %(crowd)s from Prolific and "
            "%(invited)s by invitation."
        ) % {"link": by_link, "crowd": crowd, "invited": everyone - crowd - by_link}
    if not crowd:
        return _("The listeners took part by invitation.")
    if crowd == everyone:
        return _("The listeners were recruited on Prolific.")
    return _("Of the listeners, %(crowd)s came from Prolific and %(invited)s by invitation.") % {
        "crowd": crowd,
        "invited": everyone - crowd,
    }


def _failed_headphones(study: Study, participants: QuerySet[Participant]) -> QuerySet[Member]:
    """Its screened-out participants, and invited evaluators who failed before its last sheet."""
    screened_out = participants.filter(outcome=Participant.Outcome.SCREENED_OUT)
    failed = HeadphoneCheck.objects.filter(
        state=HeadphoneCheck.State.FAILED, member__is_evaluator=True
    ).exclude(member__participations__link__role=Role.EVALUATOR)
    if last_sheet := counted_sheets(study).order_by("submitted_at").last():
        failed = failed.filter(updated_at__lt=last_sheet.submitted_at)
    return study.project.members.filter(
        Q(pk__in=screened_out.values("member")) | Q(pk__in=failed.values("member"))
    )


def _exclusions(count: int) -> str:
    if not count:
        return _("It screened out no one.")
    return ngettext(
        "It screened out %(count)s person before their first sheet.",
        "It screened out %(count)s people before their first sheet.",
        count,
    ) % {"count": count}


def _practice(answers: QuerySet[PracticeAnswer], evaluators: int) -> str:
    sheets = answers.values("sheet").distinct().count()
    by_everyone = ngettext(
        "Each listener began with %(sheets)s practice sheet with feedback, which is not part of "
        "the results.",
        "Each listener began with %(sheets)s practice sheets with feedback, which are not part of "
        "the results.",
        sheets,
    )
    by_some = _(
        "Of the listeners, %(evaluators)s began with practice sheets with feedback, which are not "
        "part of the results."
    )
    counts = {"sheets": sheets, "evaluators": answers.values("evaluator").distinct().count()}
    return (by_everyone if answers.count() == sheets * evaluators else by_some) % counts
