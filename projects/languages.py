"""The languages of captions, which are data: any code such as `zh`, `en` or `pt-br` will do."""

from collections.abc import Mapping

from django.conf.locale import LANG_INFO
from django.core.validators import RegexValidator
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

validate_language = RegexValidator(
    r"^[a-z]{2,3}(-[a-z0-9]{2,8})?\Z", _("A language is a lower-case code, such as zh or en.")
)


def language_name(code: str) -> str:
    if code == "zh":
        return gettext("Chinese")
    name = LANG_INFO.get(code, {}).get("name")
    return gettext(str(name)) if name else code


def language_choices() -> list[tuple[str, str]]:
    others = [code for code in LANG_INFO if "-" not in code and code != "en"]
    return [
        (code, language_name(code)) for code in ["zh", "en", *sorted(others, key=language_name)]
    ]


def localized(texts: Mapping[str, str]) -> str:
    """From `{"en": ..., "zh": ...}`, the text in the reader's language, or else any that is set."""
    own = (get_language() or "en").partition("-")[0]
    return texts.get(own) or texts.get("en") or next(filter(None, texts.values()), "")
