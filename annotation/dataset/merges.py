"""The merge table: which tags an admin has declared to be synonyms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.dataset.tags import Merges
from annotation.models import TagMerge
from annotation.upload_jobs import local_upload
from earmark.errors import InputError
from earmark.files.choosing import Chooser, Record, read_table
from earmark.messages import Message
from earmark.text.tags import MAX_LENGTH, read_tag
from projects.bulk import insert_rows
from projects.errors import explain_first
from projects.languages import validate_language
from projects.models import Member, Project, Role, audit
from projects.transactions import short_transaction

COLUMNS = ("language", "question", "tag", "into")
MAX_ROWS = 20_000


def merge_table(project: Project, language: str) -> Merges:
    table: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for merge in project.tag_merges.filter(language=language):
        table[merge.question][merge.tag] = merge.into
    return dict(table)


def merge_tags(
    *, actor: Member, language: str, question: str, tags: Sequence[str], into: str
) -> list[TagMerge]:
    """Counts `tags` as `into`, which may be a new name. A tag's earlier merge is replaced."""
    actor.require(Role.ADMIN)
    questions = _questions(actor.project)
    merges = [_build_merge(questions, language, question, tag, into) for tag in tags]
    if not merges:
        raise InputError("Tick at least one tag.")
    return list(_store(actor, merges, gettext_noop("Merged tags"), f"{', '.join(tags)} → {into}"))


@transaction.atomic
def undo_merges(*, actor: Member, merges: QuerySet[TagMerge]) -> int:
    actor.require(Role.ADMIN)
    merges = merges.filter(project=actor.project)
    if tags := list(merges.values_list("tag", flat=True)):
        audit(actor, gettext_noop("Undid tag merges"), ", ".join(tags))
    return merges.delete()[0]


def latest_merges_into(
    project: Project, language: str, question: str, tag: str
) -> QuerySet[TagMerge]:
    """The merges straight into `tag` that were made last, and together."""
    merges = project.tag_merges.filter(language=language, question=question)
    key = read_tag(tag, question).key
    merges = merges.filter(pk__in=[m.pk for m in merges if read_tag(m.into, question).key == key])
    return merges.filter(created_at=merges.aggregate(last=Max("created_at"))["last"])


def export_merges(project: Project) -> list[tuple[str, ...]]:
    """The project's merges, as rows of `COLUMNS`."""
    return list(project.tag_merges.values_list(*COLUMNS))


def read_merges(
    path: Path, name: str, mapping: Mapping[str, str] | None
) -> tuple[list[Record], Chooser]:
    headings = {"language": "", "question": "", "tag": "variant", "into": "merged_into"}
    return read_table(path, headings, name, mapping or {}, optional=["language"])


def import_merges(
    *,
    actor: Member,
    path: Path,
    name: str = "",
    mapping: Mapping[str, str] | None = None,
    warn: Callable[[Message], object] = lambda warning: None,
) -> int:
    """Adds a table's merges to the project's: all of them, or none if a row is at fault."""
    actor.require(Role.ADMIN)
    name = name or path.name
    records, chooser = read_merges(path, name, mapping)
    for warning in chooser.grid.all_warnings():
        warn(warning)
    if len(records) > MAX_ROWS:
        raise InputError("%(name)s has more than %(limit)s merges.", name=name, limit=MAX_ROWS)
    questions, merges = _questions(actor.project), []
    for record in records:
        language = record["language"].lower() or actor.project.language
        try:
            merges.append(
                _build_merge(questions, language, record["question"], record["tag"], record["into"])
            )
        except InputError as error:
            raise InputError(
                "%(name)s, row %(row)s: %(cause)s", name=name, row=record.row, cause=error
            ) from error
    return _store(actor, merges, gettext_noop("Imported tag merges"), name).count()


def read_upload(
    *, actor: Member, file: File, mapping: Mapping[str, str], only_columns: bool = False
) -> dict[str, Any]:
    """Imports an uploaded table, and returns the `count` and `warnings`, or only its `columns`."""
    name, warnings = file.name or "", list[Message]()
    with local_upload(file) as path:
        if only_columns:
            previews = read_merges(path, name, mapping)[1].previews()
            return {"columns": [column._asdict() for column in previews]}
        count = import_merges(
            actor=actor, path=path, name=name, mapping=mapping, warn=warnings.append
        )
    return {"count": count, "warnings": explain_first(warnings)}


def _questions(project: Project) -> dict[str, str]:
    return {key.lower(): key for key in project.questions.values_list("key", flat=True)}


def _build_merge(
    questions: dict[str, str], language: str, question: str, tag: str, into: str
) -> TagMerge:
    try:
        validate_language(language)
    except ValidationError as error:
        raise InputError(
            "%(code)s is not a language code such as zh or en.", code=language
        ) from error
    if question.lower() not in questions:
        raise InputError(
            "There is no question %(name)s. The questions are: %(names)s.",
            name=question,
            names=", ".join(questions.values()),
        )
    question = questions[question.lower()]
    tag, into = (" ".join(text.split()) for text in (tag, into))
    for text in (tag, into):
        if len(text) > MAX_LENGTH:
            raise InputError("A tag has at most %(limit)s characters.", limit=MAX_LENGTH)
        if not any(map(str.isalnum, read_tag(text, question).key)):
            raise InputError("A merge needs both a tag and the name to merge it into.")
    return TagMerge(language=language, question=question, tag=tag, into=into)


def _store(
    actor: Member, merges: Sequence[TagMerge], action: str, subject: str
) -> QuerySet[TagMerge]:
    """Saves the merges all at once, and logs the `action`.

    Parsing tags is too slow for the transaction, so it starts again if the table changes meanwhile.
    """
    project, now = actor.project, timezone.now()
    for merge in merges:
        merge.project, merge.created_at = project, now
    while True:
        stored = list(project.tag_merges.all())
        keys, kept = {row.pk for row in stored}, _combined(stored, merges)
        with short_transaction():
            project.lock()
            if keys == set(project.tag_merges.values_list("pk", flat=True)):
                project.tag_merges.filter(pk__in=keys - {merge.pk for merge in kept}).delete()
                insert_rows([merge for merge in kept if merge.pk is None])
                audit(actor, action, subject)
                return project.tag_merges.filter(created_at=now)


def _combined(stored: Iterable[TagMerge], merges: Iterable[TagMerge]) -> list[TagMerge]:
    """Keeps the latest merge for each tag and its variants, and breaks any cycle."""
    table = {_key(merge, merge.tag): merge for merge in stored}
    for merge in merges:
        start, step = _key(merge, merge.tag), _key(merge, merge.into)
        if merge.tag == merge.into:
            continue
        visited = set()
        while step != start and step in table and step not in visited:
            visited.add(step)
            step = _key(merge, table[step].into)
        if step == start and visited:  # The opposite of an earlier merge, which is dropped.
            del table[_key(merge, merge.into)]
        table[start] = merge
    return list(table.values())


def _key(merge: TagMerge, tag: str) -> tuple[str, str, str]:
    return merge.language, merge.question, read_tag(tag, merge.question).key
