"""Finds the strings that people see. `python -m tests.catalogues [PATH...]` lists those that
still need Chinese, as entries for a file in webapp/locale/zh_Hans."""

import io
import sys
from pathlib import Path

import polib
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

from webapp.data_files import CATALOGUES

ROOT = Path(__file__).parents[1]
PACKAGES = ("annotation", "captioning", "evaluation", "earmark", "ml", "projects", "webapp")
# Only a terminal shows these, and commands speak English.
ENGLISH_ONLY = {"backups", "commands", "migrations", "site.py"}
KEYWORDS = DEFAULT_KEYWORDS | {
    **dict.fromkeys(
        [
            "gettext_lazy",
            "gettext_noop",
            "InputError",
            "Message",
            "ConflictError",
            "RefusedError",
            "FilteredError",
            "UnknownLimitError",
            "GarbledError",
            "ServerError",
            "progress",
            "phrase",
        ],
        (1,),
    ),
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}


def entries_in(path):
    source = path.read_text()
    if path.suffix != ".py":
        source = "\n".join(line.strip() for line in templatize(source).splitlines())
    for _line, text, _comments, context in extract("python", io.BytesIO(source.encode()), KEYWORDS):
        if isinstance(text, str):
            yield polib.POEntry(msgctxt=context, msgid=text)
        else:
            yield polib.POEntry(
                msgctxt=context, msgid=text[0], msgid_plural=text[1], msgstr_plural={0: ""}
            )


def used_entries(places=PACKAGES):
    paths = [
        path for place in places for path in [ROOT / place, *sorted((ROOT / place).rglob("*"))]
    ]
    return {
        (entry.msgctxt, entry.msgid): entry
        for path in paths
        if path.suffix in (".py", ".html") and not ENGLISH_ONLY & set(path.relative_to(ROOT).parts)
        for entry in entries_in(path)
    }


def translated_entries():
    return [entry for path in sorted(CATALOGUES.glob("*.po")) for entry in polib.pofile(str(path))]


def untranslated(places=PACKAGES):
    known = {(entry.msgctxt, entry.msgid) for entry in translated_entries() if entry.translated()}
    return [entry for key, entry in used_entries(places).items() if key not in known]


if __name__ == "__main__":
    for entry in untranslated(sys.argv[1:] or PACKAGES):
        print(entry.__unicode__(wrapwidth=0))
