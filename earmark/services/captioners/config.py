"""Reads captioners.toml, the only source of captioners' addresses, commands and keys."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from earmark.errors import InputError
from earmark.files.cues import MAX_WINDOW
from earmark.files.opening import detect_encoding
from earmark.runtime.folders import data_folder
from earmark.services.captioners.base import USUAL_SECONDS, BaseCaptioner
from earmark.services.captioners.command import CommandCaptioner, CommandConfig
from earmark.services.captioners.service import ServiceCaptioner, ServiceConfig
from earmark.services.captioners.timed import WINDOW, TimedCaptioner

_NAME = re.compile(r"\w[\w .+-]{0,99}")
_SITE_SECRETS = re.compile(r"EARMARK_\w*KEY|DATABASE_URL|REDIS_URL|AWS_SECRET_ACCESS_KEY")


Config = ServiceConfig | CommandConfig


def config_path() -> Path:
    named = os.environ.get("EARMARK_CAPTIONERS")
    return Path(named).expanduser().absolute() if named else data_folder() / "captioners.toml"


def read_config() -> dict[str, Config]:
    """The captioners by name. The file is read each time, so an edit needs no restart."""
    path = config_path()
    if not os.environ.get("EARMARK_CAPTIONERS") and not path.exists():
        return {}
    try:
        data = path.read_bytes()
        tables = tomllib.loads(data.decode(detect_encoding(data)).removeprefix("\ufeff"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            "%(file)s cannot be read: %(cause)s.", file=path.name, cause=cause
        ) from None
    configs = {}
    for name, table in tables.items():
        try:
            configs[name] = _parse(name, table)
        except InputError as error:
            raise InputError(
                "%(file)s, [%(name)s]: %(cause)s", file=path.name, name=name, cause=error
            ) from None
    return configs


def find_config(name: str) -> Config:
    configs = read_config()
    if name not in configs:
        raise InputError(
            "%(file)s has no captioner named %(name)s. It has: %(names)s.",
            file=config_path().name,
            name=name,
            names=", ".join(configs) or "–",
        )
    return configs[name]


def make_captioner(
    config: Config, language: str, prompt: str = "", *, is_timed: bool = False
) -> BaseCaptioner:
    """`prompt` replaces a service's own for the language, if it takes one.

    With `is_timed` its answers have events. A service that takes a prompt is asked for their times.
    """
    captioner: BaseCaptioner
    if isinstance(config, CommandConfig):
        tells_times, heard = bool(config.tells_times), float(MAX_WINDOW)
        captioner = CommandCaptioner(config, config_path().parent, _secret_variables())
    else:
        tells_times = config.takes_text if config.tells_times is None else config.tells_times
        heard = min(config.max_seconds or USUAL_SECONDS, MAX_WINDOW)
        own = config.prompt_for(language, for_times=is_timed and tells_times)
        captioner = ServiceCaptioner(config, own and (prompt or own))
    if not is_timed:
        return captioner
    window = config.window or (heard if tells_times else min(WINDOW, heard))
    return TimedCaptioner(captioner, window, tells_times=tells_times)


def _secret_variables() -> set[str]:
    """The environment variables that hold services' keys and the site's own secrets."""
    keys = {each.key_env for each in read_config().values() if isinstance(each, ServiceConfig)}
    return keys | set(filter(_SITE_SECRETS.fullmatch, os.environ))


def _parse(name: str, table: Any) -> Config:
    if not _NAME.fullmatch(name):
        raise InputError("A name has up to 100 letters, digits, spaces, dots and hyphens.")
    if not isinstance(table, dict) or ("url" in table) == ("command" in table):
        raise InputError(
            "A captioner is a [table] with either a url or a command. A name with a dot needs "
            "quotes."
        )
    kind = ServiceConfig if "url" in table else CommandConfig
    if kind is ServiceConfig and not table.get("model"):
        raise InputError("A service needs a model.")
    try:
        return kind.model_validate(table | {"name": name})
    except ValidationError as error:
        raise _mistake(kind, table, str(error.errors()[0]["loc"][0])) from None


def _mistake(kind: type[Config], table: dict[str, Any], setting: str) -> InputError:
    """Says what is wrong with a setting, without its value, which may be a key."""
    examples = {name: each.examples[0] for name, each in kind.model_fields.items() if each.examples}
    if setting not in examples:
        return InputError(
            "There is no setting %(setting)s. There are: %(known)s.",
            setting=setting,
            known=", ".join(examples),
        )
    if isinstance(table[setting], str) and '"' not in examples[setting]:
        return InputError("Write %(setting)s without quotation marks.", setting=setting)
    return InputError(
        "%(setting)s must be like this: %(example)s", setting=setting, example=examples[setting]
    )
