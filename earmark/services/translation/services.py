"""The translation back ends that this installation offers.

Keys, addresses and models come from the environment alone; an admin only chooses among them.
"""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from earmark.errors import InputError
from earmark.services.translation import baidu
from earmark.services.translation.translator import ChatTranslator, Translator

BAIDU_URL = "https://fanyi-api.baidu.com/api/trans/vip/translate"
OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True, slots=True)
class Service:
    key: str  # Names it in commands, in the API and on each translation.
    label: str
    host: str  # Where the text is sent; empty if it stays on this machine.
    open: Callable[[], Translator]
    model: str = ""  # A local model's name or folder.


def services() -> dict[str, Service]:
    offered = []
    if _setting("BAIDU_APP_ID"):
        url = _setting("BAIDU_URL") or BAIDU_URL
        offered.append(Service("baidu", "Baidu Translate", _host(url), lambda: _baidu(url)))
    if model := _setting("OPENAI_MODEL"):
        base = _setting("OPENAI_URL") or OPENAI_URL
        offered.append(Service(f"openai:{model}", model, _host(base), lambda: _chat(model, base)))
    sources = (source.strip() for source in _setting("TRANSLATION_MODELS").split(","))
    offered += [local_service(source) for source in sources if source]
    return {service.key: service for service in offered}


def find_service(key: str) -> Service:
    """The service with this key, or the only one of this kind (`openai`, `local`)."""
    offered = services()
    of_kind = [service for name, service in offered.items() if name.partition(":")[0] == key]
    if key in offered:
        return offered[key]
    if len(of_kind) == 1:
        return of_kind[0]
    if not offered:
        raise InputError(
            "No translation service is set up. Set EARMARK_BAIDU_APP_ID, EARMARK_OPENAI_MODEL or "
            "EARMARK_TRANSLATION_MODELS in the environment."
        )
    raise InputError(
        "There is no translation service %(name)s. Choose one of: %(names)s.",
        name=key,
        names=", ".join(offered),
    )


def local_service(source: str) -> Service:
    if (folder := Path(source).expanduser()).is_dir():
        source = str(folder.resolve())  # A worker has another working directory than a command.
    name = Path(source).name  # Pages must not show the server's paths.
    return Service(f"local:{name}", name, "", functools.partial(_local, source), source)


def _baidu(url: str) -> Translator:
    plan = baidu.PLANS.get(_setting("BAIDU_PLAN").lower() or "standard")
    if plan is None:
        raise InputError("EARMARK_BAIDU_PLAN must be standard, advanced or premium.")
    if not _setting("BAIDU_KEY"):
        raise InputError("EARMARK_BAIDU_KEY is not set.")
    _require_address(url, "EARMARK_BAIDU_URL")
    return baidu.Baidu(_setting("BAIDU_APP_ID"), _setting("BAIDU_KEY"), plan, url)


def _chat(model: str, url: str) -> Translator:
    _require_address(url, "EARMARK_OPENAI_URL")
    return ChatTranslator(model, _setting("OPENAI_KEY"), url)


def _local(source: str) -> Translator:
    from earmark.services.translation.local import LocalModel  # Keeps torch out of the web process.

    return LocalModel(source)


def _require_address(url: str, variable: str) -> None:
    if not url.startswith(("http://", "https://")):
        raise InputError("%(variable)s must start with http:// or https://.", variable=variable)


def _host(url: str) -> str:
    return urlsplit(url).hostname or "?"


def _setting(name: str) -> str:
    return os.environ.get(f"EARMARK_{name}", "").strip()
