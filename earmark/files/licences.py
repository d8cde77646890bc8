"""The licence and citation sections of dataset and model cards."""

import re
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime

# By the identifiers that the Hugging Face Hub takes.
LICENCES = {
    "cc0-1.0": "CC0 1.0",
    "cc-by-4.0": "CC BY 4.0",
    "cc-by-sa-4.0": "CC BY-SA 4.0",
    "cc-by-nc-4.0": "CC BY-NC 4.0",
    "cc-by-nc-sa-4.0": "CC BY-NC-SA 4.0",
    "mit": "MIT",
    "apache-2.0": "Apache 2.0",
}
METHOD = 'Wu, Dinkel and Yu, "Audio Caption: Listen and Tell" (ICASSP 2019)'

_BIBTEX = re.compile(r"[\\{}$&#%_^~]")


@dataclass(frozen=True)
class Terms:
    licence: str = ""  # A key of `LICENCES`, or empty if none is stated.
    citation: str = ""  # As the publisher typed it.

    @property
    def front_matter(self) -> dict[str, str]:
        return {"license": self.licence or "unknown"}

    def licence_of(self, subject: str) -> str:
        if name := LICENCES.get(self.licence):
            return f"Licence of {subject}: {name}."
        return f"Licence of {subject}: not stated. Ask the publisher before you use them."

    def citation_section(self, title: str, note: str) -> list[str]:
        """Markdown blocks. Without the publisher's citation, a BibTeX entry for the title."""
        fields = {"title": title, "year": str(datetime.now(UTC).year), "note": note}
        lines = (f"  {name} = {{{_BIBTEX.sub(' ', text)}}},\n" for name, text in fields.items())
        entry = self.citation.strip() or f"@misc{{earmark,\n{''.join(lines)}}}"
        # Indented, so that nothing in it can end the block of code.
        code = textwrap.indent("\n".join(entry.splitlines()), "    ")
        return ["## Citation", code, f"The method is that of {METHOD}."]
