"""Records how each participant's batch goes, and tells them how it ended.

A code is stored when it is given. After that, nothing changes it or the outcome that earned it.
"""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.crowds.places import current_participation, keep_place
from annotation.crowds.tasks import Work, task_of
from annotation.models import Participant
from annotation.models.crowds import ParticipantQuerySet
from annotation.rating.skipping import is_stopped
from earmark.errors import InputError
from projects.models import Member, Role

Outcome = Participant.Outcome

COMPLETION_PAGE = "https://app.prolific.com/submissions/complete"


@dataclass(frozen=True)
class Ending:
    """What someone is told once there is no more for them to do."""

    closing: str = ""
    completion_code: str = ""

    @property
    def completion_url(self) -> str:
        code = self.completion_code
        return code and f"{COMPLETION_PAGE}?{urlencode({'cc': code})}"


def record_activity(member: Member, role: Role, *, has_work: bool) -> None:
    """Counts what a participant has done when they ask for work. Without any, their batch ends."""
    participation = current_participation(member, role)
    if participation is None or participation.outcome != Outcome.WORKING:
        return
    link, now = participation.link, timezone.now()
    work = task_of(link).work_of(participation)
    # Work on a study or a clip that has been deleted since is still to be paid.
    work = work._replace(done=max(work.done, participation.done))
    outcome = Outcome.WORKING if has_work else _outcome_at_the_end(participation, work)
    changes = {"done": work.done, "active_at": now, "outcome": outcome}
    if outcome == Outcome.FINISHED:
        changes |= {"finished_at": now, "code_given": link.completion_code}
    _row(participation).at_work().update(**changes)


def _outcome_at_the_end(participation: Participant, work: Work) -> Outcome:
    """Work may run out before the batch is done. Then they are paid if they did what there was."""
    if work.done >= participation.link.batch_size:
        return Outcome.FINISHED
    if is_stopped(participation.member) or work.skipped > work.done + work.flagged:
        return Outcome.SKIPPED
    return Outcome.FINISHED if work.done or work.flagged else Outcome.NO_WORK


def record_refusal(member: Member) -> None:
    """Frees the place of a participant who does not consent. They may still change their mind."""
    participation = current_participation(member)
    if participation and not participation.has_ended:
        _row(participation).update(outcome=Outcome.DECLINED)


def require_place(member: Member) -> None:
    """Refuses a participant whose batch is still to be done, and who cannot get a place for it."""
    participation = current_participation(member)
    if participation and not participation.has_ended and not keep_place(member):
        raise InputError("This study has no places left. Please return it on Prolific.")


def record_screening_out(member: Member) -> None:
    """Ends the batch of a participant who has failed a headphone check that their task requires."""
    participation = current_participation(member)
    if participation and task_of(participation.link).requires_headphones:
        _row(participation).at_work().update(
            outcome=Outcome.SCREENED_OUT,
            active_at=timezone.now(),
            code_given=participation.link.screen_out_code,
        )


def has_left_with_screen_out_code(member: Member) -> bool:
    participation = current_participation(member)
    return bool(
        participation and participation.outcome == Outcome.SCREENED_OUT and participation.code_given
    )


def undo_screening_out(member: Member) -> None:
    """Lets a participant who was given no code come back, like one who has been away."""
    if has_left_with_screen_out_code(member):
        raise InputError(
            "This participant was given the code for a failed check, and is to be paid for that. "
            "They can take the check again through a new link."
        )
    if participation := current_participation(member):
        _row(participation).filter(outcome=Outcome.SCREENED_OUT).update(outcome=Outcome.DROPPED_OUT)


def ending_of(member: Member, role: Role | None = None) -> Ending:
    """How the member's batch ended. It is empty for one at work, and for an invited member."""
    participation = current_participation(member, role)
    if participation is None:
        return Ending()
    if code := participation.code_given:
        return Ending(_("Thank you. Return to Prolific to record that you have finished."), code)
    closings: dict[str, str] = {
        Outcome.SCREENED_OUT: _("Please return the study on Prolific."),
        Outcome.SKIPPED: _(
            "You skipped more than you answered, so there is no completion code. "
            "Please return the study on Prolific."
        ),
        Outcome.NO_WORK: _("Sorry, no work is left for you. Please return the study on Prolific."),
        Outcome.DECLINED: _("This study has no places left. Please return it on Prolific."),
        Outcome.DROPPED_OUT: _(
            "Your place went to someone else while you were away. Reload this page in three "
            "minutes. If there is still none, write to the researcher on Prolific."
        ),
    }
    return Ending(closings.get(participation.outcome, ""))


def _row(participation: Participant) -> ParticipantQuerySet:
    return Participant.objects.filter(pk=participation.pk)
