"""A caption's text and answers in the one form that every database searches alike.

SQLite keeps JSON with its non-ASCII characters escaped, and knows the case of ASCII letters only.
"""

import unicodedata
from collections.abc import Mapping
from typing import Any

from django.db import models
from django.db.models.lookups import Contains


def folded(text: str) -> str:
    """Without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def searchable_text(text: str, answers: Mapping[str, str]) -> str:
    return "\n".join(map(folded, [text, *answers.values()]))


class SearchableField(models.TextField):
    """Fills itself from its row's `text` and `answers`, in `bulk_create` as in `save`."""

    def pre_save(self, model_instance: Any, add: bool) -> str:
        value = searchable_text(model_instance.text, model_instance.answers)
        setattr(model_instance, self.attname, value)
        return value


@SearchableField.register_lookup
class Holds(Contains):
    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        """Uses `instr`: SQLite's LIKE ignores case, which is needless here and a third slower."""
        column, values = self.process_lhs(compiler, connection)
        return f"instr({column}, %s) > 0", [*values, self.rhs]
