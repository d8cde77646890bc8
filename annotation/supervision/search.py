"""Finds clips and captions by what they say and by what is known of them."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db import models
from django.db.models import Count, Q, QuerySet
from django.utils.html import escape, format_html_join
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from annotation.models import Caption, Flag
from annotation.models.captions import folded
from annotation.supervision.parameters import IdField
from earmark.errors import InputError
from projects.models import Clip, Project

MAX_TERMS = 40
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|([^\s|"“”]+)|\|')


class Only(models.TextChoices):
    FLAGGED = "flagged", _("Flagged")
    SILENT = "silent", _("Silent")
    DUPLICATE = "duplicate", _("Duplicates")
    NO_MEDIA = "no_media", _("Without media")
    UNCAPTIONED = "uncaptioned", _("Without captions")
    EXAMPLE = "example", _("Examples")
    FIRST = "first", _("Those put first")
    NOT_FIRST = "not_first", _("Those not put first")
    DRAFTED = "drafted", _("With a draft")


class CaptionFilter(serializers.Serializer):
    q = serializers.CharField(
        required=False,
        max_length=1000,
        help_text='All words must occur in one caption, anywhere. "A phrase"; this | that.',
    )
    language = serializers.CharField(required=False)
    rater = IdField(required=False, help_text="A member's id.")


class ClipFilter(CaptionFilter):
    scene = serializers.CharField(required=False)
    split = serializers.CharField(required=False)
    state = serializers.ChoiceField(Clip.State.choices, required=False)
    only = serializers.ChoiceField(Only.choices, required=False)


@dataclass(frozen=True)
class Search:
    """What was typed into the box: alternatives, each a list of terms that must all occur."""

    alternatives: list[list[str]]

    @classmethod
    def parse(cls, typed: str) -> "Search":
        alternatives: list[list[str]] = [[]]
        for match in _TERM.finditer(folded(typed)):
            if match[0] == "|":
                alternatives.append([])
            elif term := (match[1] or match[2] or "").strip():
                alternatives[-1].append(term)
        if sum(map(len, alternatives)) > MAX_TERMS:
            raise InputError("A search can have at most %(limit)s words.", limit=MAX_TERMS)
        return cls([terms for terms in alternatives if terms])

    def __bool__(self) -> bool:
        return bool(self.alternatives)

    def condition(self, lookup: str) -> Q:
        each = (reduce(and_, (Q((lookup, term)) for term in terms)) for terms in self.alternatives)
        return reduce(or_, each, Q())

    def is_in(self, text: str) -> bool:
        return any(all(term in text for term in terms) for terms in self.alternatives)

    def marked(self, text: str) -> str:
        """`text` as HTML, with the terms highlighted."""
        terms = sorted({term for terms in self.alternatives for term in terms}, key=len)[::-1]
        if not terms:
            return escape(text)
        *pieces, rest = re.split(f"({'|'.join(map(re.escape, terms))})", text, flags=re.IGNORECASE)
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        return format_html_join("", "{}<mark>{}</mark>", pairs) + escape(rest)


def find_captions(
    project: Project, *, q: str = "", language: str = "", rater: int | None = None
) -> QuerySet[Caption]:
    captions = project.captions.filter(Search.parse(q).condition("searchable__contains"))
    return captions.filter(**_given(language=language, member_id=rater))


def find_clips(
    project: Project,
    *,
    q: str = "",
    language: str = "",
    rater: int | None = None,
    scene: str = "",
    split: str = "",
    state: str = "",
    only: str = "",
) -> QuerySet[Clip]:
    """The clips that match the values of a `ClipFilter`."""
    clips = project.clips.filter(**_given(scene__name=scene, split=split, state=state))
    if only:
        clips = clips.filter(_condition_for(project, Only(only)))
    search = Search.parse(q)
    if search or language or rater:
        captions = find_captions(project, q=q, language=language, rater=rater)
        found: QuerySet[Any, Any] = captions.values("clip_id").distinct()
        if not (language or rater):  # A union reads the index of names, and an OR every clip.
            named = project.clips.filter(search.condition("name__icontains"))
            found = found.union(named.values("id"), all=True)
        clips = clips.filter(pk__in=found)
    return clips.order_by("content_hash", "id") if only == Only.DUPLICATE else clips.order_by("id")


def open_flags(project: Project) -> QuerySet[Flag]:
    return Flag.objects.filter(member__project=project, resolved_at=None)


def _condition_for(project: Project, only: Only) -> Q:
    hashes = project.clips.exclude(content_hash="").values("content_hash")
    repeated = hashes.annotate(copies=Count("*")).filter(copies__gt=1).values("content_hash")
    # Given the project too, SQLite would read all of its captions for every clip.
    counted = Caption.objects.filter(state__in=Caption.COUNTED)
    return {
        Only.FLAGGED: Q(pk__in=open_flags(project).values("clip_id")),
        Only.SILENT: Q(is_silent=True),
        Only.DUPLICATE: Q(content_hash__in=repeated),
        Only.NO_MEDIA: Q(audio=""),
        Only.UNCAPTIONED: ~Q(models.Exists(counted.filter(clip=models.OuterRef("pk")))),
        Only.EXAMPLE: Q(example__isnull=False),
        Only.FIRST: Q(is_first=True),
        Only.NOT_FIRST: Q(is_first=False),
        Only.DRAFTED: Q(draft__isnull=False),
    }[only]


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
