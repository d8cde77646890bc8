"""The chooser with which an admin says what a table's columns hold, and a form that has one."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from django import forms
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.upload_jobs import UploadRefusedError, waiting_folder
from earmark.errors import InputError
from earmark.files.headings import is_caption
from projects.errors import BusyError
from projects.files import store, stored_names
from projects.models import Member

COLUMNS_SHOWN = 60  # A browser may send a thousand fields.
KEPT_FOR, MAX_KEPT_BYTES = timedelta(hours=1), 20_000_000
ROLE_NAMES = {
    "": _("Leave out"),
    "file_name": _("File name"),
    "caption": _("Caption"),
    "caption:zh": _("Caption in Chinese"),
    "caption:en": _("Caption in English"),
    "caption_predicted": _("Caption by a machine"),
    "tokens": _("Tokens"),
    "language": _("Language"),
    "rater": _("Rater"),
    "origin": _("Origin"),
    "draft": _("Draft"),
    "drafted_by": _("Drafted by"),
    "split": _("Split"),
    "scene": _("Scene"),
    "duration": _("Duration"),
    "source": _("Source recording"),
    "offset": _("Start"),
    "end": _("End"),
    "licence": _("Licence"),
    "author": _("Author"),
}
# A column that is in doubt or as the reader found it is no answer, so that the reader still asks
# about whatever the admin has not decided.
_IN_DOUBT, _AS_FOUND = "?", "="


class Answers(NamedTuple):
    """What an admin has said about one file, as the reader takes it."""

    mapping: dict[str, str]  # Roles by heading.
    where: dict[str, list[str]]  # By heading, the values of the rows to read.


class ColumnChooser(forms.Widget):
    """A table of a file's columns, each with its first values and a list of roles."""

    template_name = "uploads/chooser.html"

    def __init__(
        self,
        roles: Mapping[str, Any],
        columns: Sequence[Mapping[str, Any]] = (),
        doubts: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """`columns` and `doubts` are the reader's `ColumnPreview`s and `Doubt`s, as dicts."""
        super().__init__()
        self.roles, self.columns, self.doubts = roles, columns, doubts

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Answers:
        roles = {heading: data[key] for heading, key in _sent(data, f"{name}-role-")}
        mapping = {h: role for h, role in roles.items() if role[:1] not in (_IN_DOUBT, _AS_FOUND)}
        if mapping:  # Naming one column of captions would otherwise displace the others.
            found = {heading: role.removeprefix(_AS_FOUND) for heading, role in roles.items()}
            mapping |= {heading: role for heading, role in found.items() if is_caption(role)}
        chosen = _sent(data, f"{name}-where-")
        return Answers(mapping, {h: [*map(unquote, data.getlist(key))] for h, key in chosen})

    def get_context(self, name: str, value: Answers | None, attrs: Any) -> dict[str, Any]:
        mapping, where = value or Answers({}, {})
        in_doubt = self._in_doubt()
        # If there are too many to show, those that matter come first.
        by_need = sorted(self.columns, key=lambda c: not (c["role"] or c["heading"] in in_doubt))
        columns = self.columns if len(self.columns) <= COLUMNS_SHOWN else by_need[:COLUMNS_SHOWN]
        offered = where | {h: values for d in self.doubts for h, values in d["where"].items()}
        return {
            "columns": [
                {
                    **column,
                    **self._select(column, in_doubt, answered=mapping),
                    "name": f"{name}-role-{quote(column['heading'])}",
                    "id": f"{name}-{place}",
                }
                for place, column in enumerate(columns)
            ],
            "filters": [
                {
                    "heading": heading,
                    "name": f"{name}-where-{quote(heading)}",
                    "values": [(text, quote(text), text in where.get(heading, ())) for text in own],
                }
                for heading, own in offered.items()
            ],
        }

    def _in_doubt(self) -> dict[str, str]:
        """The headings in doubt, each with the role that the file suggests, or with `_IN_DOUBT`."""
        headings = [heading for doubt in self.doubts for heading in doubt["headings"]]
        if any(doubt["role"] and not doubt["headings"] for doubt in self.doubts):
            headings += [column["heading"] for column in self.columns if not column["role"]]
        suggested = {h: role for doubt in self.doubts for h, role in doubt["suggested"].items()}
        return dict.fromkeys(headings, _IN_DOUBT) | suggested

    def _select(
        self, column: Mapping[str, Any], in_doubt: Mapping[str, str], answered: Collection[str]
    ) -> dict[str, Any]:
        """A column's options, and the value of the selected one."""
        heading = column["heading"]
        role = in_doubt.get(heading, column["role"])
        names = dict(self.roles)
        names.setdefault(role, _("Choose…") if role == _IN_DOUBT else ROLE_NAMES.get(role, role))
        # Sending back a table that has no captions confirms what its other columns hold.
        is_confirmed = self.doubts and role not in ("", "file_name")
        is_answer = heading in in_doubt or heading in answered or is_confirmed
        selected = role if is_answer else _AS_FOUND + role
        options = [(selected if key == role else key, label) for key, label in names.items()]
        return {"options": options, "selected": selected, "is_in_doubt": heading in in_doubt}


def _sent(data: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """The heading and the name of each field that has this prefix."""
    return ((unquote(key.removeprefix(prefix)), key) for key in data if key.startswith(prefix))


class TableUploadForm(forms.Form):
    """Takes one table. If it comes back with an error or a question, it has the chooser.

    A browser does not send a file twice, so meanwhile the file waits in storage. Subclasses have a
    field `file`, and their template has `uploads/choose.html` after its main button.
    """

    template_name = "uploads/form.html"
    roles: Mapping[str, Any] = ROLE_NAMES

    def __init__(self, *args: Any, actor: Member, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.actor, self._folder = actor, waiting_folder(actor.project)
        self._key = secrets.token_hex(32)  # Of its own, since two tabs may send the same file.
        self._question: dict[str, Any] | None = None
        self._is_busy = False
        self._upload: UploadedFile | None = self.files.get("file")
        self.answers = Answers({}, {})
        if not self._upload and (kept := self._take_back(self.data.get("kept", ""))):
            self._upload, self.files = kept, {"file": kept}  # type: ignore[assignment]
            self.answers = ColumnChooser({}).value_from_datadict(self.data, None, "columns")

    def previews(self, file: UploadedFile) -> Sequence[Mapping[str, Any]]:
        """Has the file read with `self.answers`, and returns its `ColumnPreview`s as dicts."""
        raise NotImplementedError

    def is_valid(self) -> bool:
        """False if the admin only asked to see the columns."""
        return self.data.get("upload") != "choose" and super().is_valid()

    @contextmanager
    def noting_question(self) -> Iterator[None]:
        """Keeps a question that the block raises, for the chooser to show."""
        try:
            yield
        except UploadRefusedError as error:
            self._question = error.question
            raise
        except BusyError:
            self._is_busy = True  # Asking for the columns would mean the same wait again.
            raise

    def get_context(self) -> dict[str, Any]:
        context = super().get_context()
        if self._upload and (self._upload.size or 0) <= MAX_KEPT_BYTES:
            chooser = self._chooser(self._upload)
            context["chooser"] = chooser.render("columns", self.answers, renderer=self.renderer)
            context["kept"], context["file_name"] = self._keep(self._upload), self._upload.name
            self.fields["file"].required = False
        return context

    def _chooser(self, file: UploadedFile) -> ColumnChooser:
        columns: Sequence[Mapping[str, Any]] = ()
        if not (self._question or self._is_busy):
            with suppress(InputError), self.noting_question():
                columns = self.previews(file)
        return ColumnChooser(self.roles, **(self._question or {"columns": columns}))

    def _keep(self, file: UploadedFile) -> str:
        """Stores the file, removes those that nobody came back for, and returns its key."""
        for name in list(stored_names(self._folder)):
            if default_storage.get_modified_time(name) < timezone.now() - KEPT_FOR:
                default_storage.delete(name)
        store(f"{self._folder}/{self._key}", file)
        return f"{self._key}/{file.name}"

    def _take_back(self, kept: str) -> UploadedFile | None:
        key, _slash, name = kept.partition("/")
        stored = f"{self._folder}/{key}"
        if not (name and key.isalnum() and len(key) == 64 and default_storage.exists(stored)):
            return None
        self._key = key  # So that going back to an earlier page still finds it.
        with default_storage.open(stored) as content:
            file = SimpleUploadedFile(name, content.read())
        default_storage.delete(stored)
        return file
