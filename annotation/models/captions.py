"""Captions, their earlier wordings, and the form in which they are searched."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import models, transaction
from django.db.models.lookups import Contains
from django.utils.translation import gettext_lazy as _

from earmark.text.tokens import spaced_words
from projects.models import Clip, Member, Project


def folded(text: str) -> str:
    """Without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def summary_of(text: str, events: Sequence[Mapping[str, Any]]) -> str:
    """A caption on one line of a list: its text or, without one, its events' sentences."""
    return text or " · ".join(event["caption"] for event in events)


class SearchableField(models.TextField):
    """Its row's text, answers and events in the one form that every database searches alike.

    SQLite keeps JSON with non-ASCII characters escaped, and knows the case of ASCII letters only.
    The field fills itself, in `bulk_create` as in `save`.
    """

    def pre_save(self, model_instance: Any, add: bool) -> str:
        # A migration's model may be from before there were events.
        sentences = [event["caption"] for event in getattr(model_instance, "events", ())]
        texts = [model_instance.text, *model_instance.answers.values(), *sentences]
        value = "\n".join(map(folded, texts))
        setattr(model_instance, self.attname, value)
        return value


@SearchableField.register_lookup
class Holds(Contains):
    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        """Uses `instr`: SQLite's LIKE ignores case, which is needless here and a third slower."""
        column, values = self.process_lhs(compiler, connection)
        return f"instr({column}, %s) > 0", [*values, self.rhs]


class Caption(models.Model):
    """A sentence about a clip, with the answers that led to it, wherever it came from.

    In a timed project it has events too. One that came from a file may have events and no text.
    """

    class Origin(models.TextChoices):
        RATER = "rater", _("Written here")
        IMPORTED = "imported", _("Imported")
        TRANSLATED = "translated", _("Machine-translated")
        GENERATED = "generated", _("Generated")

    class State(models.TextChoices):
        UNREVIEWED = "unreviewed", _("Not reviewed")
        ACCEPTED = "accepted", _("Accepted")
        RETURNED = "returned", _("Sent back")
        REJECTED = "rejected", _("Rejected")
        SURPLUS = "surplus", _("Surplus")  # It arrived late, for a clip that was full by then.
        PRACTICE = "practice", _("Practice")
        DECOY = "decoy", _("Began as another clip's draft")

    COUNTED = (State.UNREVIEWED, State.ACCEPTED)  # The captions that make up the dataset.
    DISCARDED = (State.REJECTED, State.DECOY)  # No other caption is compared with these.

    project = models.ForeignKey(Project, models.CASCADE, related_name="captions")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="captions")
    language = models.CharField(max_length=16)
    text = models.TextField()
    words = models.TextField()  # Derived from the text; jieba is too slow to run for every page.
    given_tokens = models.JSONField(null=True, blank=True)
    answers = models.JSONField(default=dict, blank=True)
    events = models.JSONField(default=list, blank=True)  # In the JSON form of `earmark.events`.
    # What the rater was asked. None where no rater answered here.
    asked = models.ForeignKey(
        "QuestionSet", models.RESTRICT, null=True, related_name="+", db_index=False
    )
    searchable = SearchableField()
    origin = models.CharField(max_length=16, choices=Origin)
    state = models.CharField(max_length=16, choices=State, default=State.UNREVIEWED)
    # The draft that its writer was shown, and the captioner or file that it came from.
    draft = models.TextField(blank=True)
    drafted_by = models.CharField(max_length=200, blank=True)

    member = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="captions")
    given_rater = models.CharField(max_length=200, blank=True)  # The id that a file gave.
    imported_by = models.ForeignKey("Import", models.RESTRICT, null=True, related_name="captions")
    translation_of = models.ForeignKey(
        "self", models.CASCADE, null=True, related_name="translations"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("caption")
        verbose_name_plural = _("captions")
        indexes = [
            # Or deleting a project would read every caption on the site, while it holds the lock.
            models.Index(
                fields=["asked"],
                condition=models.Q(asked__isnull=False),
                name="captions_by_questions",
            ),
            # Or PostgreSQL would sort all of a rater's captions at each submit, to find the latest.
            models.Index(
                fields=["member", "id"],
                condition=models.Q(member__isnull=False),
                name="captions_by_rater",
            ),
        ]

    @property
    def version(self) -> int:
        """A number that grows with each edit and review. A page that saw no caption sends 0."""
        return 1 + len(self.revisions.all()) + len(self.reviews.all())

    @property
    def summary(self) -> str:
        return summary_of(self.text, self.events)

    @property
    def wording_digest(self) -> str:
        """Events count only where there are some, so that other captions keep their digests."""
        parts = [self.text, self.answers, *filter(None, [self.events])]
        wording = json.dumps(parts, sort_keys=True)
        return hashlib.sha256(wording.encode()).hexdigest()

    @transaction.atomic
    def revise(
        self,
        *,
        text: str,
        answers: Mapping[str, str],
        events: Sequence[Mapping[str, Any]] | None = None,
        by: Member | None,
    ) -> None:
        """Edits the caption and keeps the old wording as a revision. Edit in no other way.

        Without `events`, they stay as they are.
        """
        events = self.events if events is None else list(events)
        if (text, answers, events) == (self.text, self.answers, self.events):
            return
        self.revisions.create(
            text=self.text,
            answers=self.answers,
            events=self.events,
            given_tokens=self.given_tokens,
            replaced_by=by,
        )
        if text != self.text:
            self.text, self.words, self.given_tokens = text, spaced_words(text), None
        self.answers, self.events = dict(answers), events
        self.save(
            update_fields=["text", "words", "given_tokens", "answers", "events", "searchable"]
        )


class Revision(models.Model):
    """An earlier wording of a caption. The first is what its author typed."""

    caption = models.ForeignKey(Caption, models.CASCADE, related_name="revisions")
    text = models.TextField()
    answers = models.JSONField(default=dict)
    events = models.JSONField(default=list)
    given_tokens = models.JSONField(null=True)
    replaced_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    replaced_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = _("edits of captions")
        ordering = ["id"]
