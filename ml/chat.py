"""The client for every service that offers OpenAI's chat completions API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import openai
from openai.types.chat import ChatCompletionMessageParam

from ml.errors import InputError
from ml.translation.http import unavailable

RETRIES = 12  # The library waits up to 8 s between tries, so these outlast a limit per minute.
TIMEOUT = openai.Timeout(180, connect=15)

# Status 429 means either "slow down" or "no credit".
_NO_CREDIT = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
}


class RefusedError(InputError):
    """The service refuses this request, and may answer others.

    Services share no code for a content filter, so this is every error that is not known to be
    about the account, the address or the load.
    """


@dataclass
class ChatClient:
    model: str
    key: str = field(repr=False)
    url: str

    def complete(self, messages: Sequence[ChatCompletionMessageParam]) -> str:
        """The model's reply. Raises `RefusedError`, or `InputError` if no request can succeed."""
        # Errors are not chained: the library's can quote the key.
        try:
            # No temperature or response_format: some models and servers refuse each of them.
            reply = self._openai.chat.completions.create(model=self.model, messages=messages)
        except openai.APIStatusError as error:
            raise self._error_for(error.status_code, error.body) from None
        except openai.APIConnectionError as error:
            raise unavailable(self.model, type(error).__name__) from None
        except ValueError:  # The body is not the JSON that its header announces.
            raise _not_a_completion() from None
        match reply.to_dict(warnings=False) if isinstance(reply, openai.BaseModel) else None:
            case {"error": cause} | {"choices": [{"error": cause}]} if cause:
                raise self._error_for(200, cause)
            case {"choices": [{"finish_reason": "content_filter" as reason}]}:
                raise self._error_for(200, reason)
            case {"choices": [{"message": {"refusal": str(reason)}}]} if reason:
                raise self._error_for(200, reason)
            case {"choices": [{"message": {"content": str() | None as content}}]}:
                return content or ""
        raise _not_a_completion()

    @cached_property
    def _openai(self) -> openai.OpenAI:
        # Given no key, the library would send OPENAI_API_KEY to whichever address this is.
        return openai.OpenAI(
            api_key=self.key or "none", base_url=self.url, timeout=TIMEOUT, max_retries=RETRIES
        )

    def _error_for(self, status: int, body: object) -> InputError:
        error: Mapping[str, Any] = body if isinstance(body, dict) else {}
        if status == 402 or _NO_CREDIT & {str(error.get("code")), str(error.get("type"))}:
            return InputError(
                "The account for %(model)s has run out of credit. Top it up and start the "
                "translation again: what was translated is kept.",
                model=self.model,
            )
        if status in (408, 409, 429) or status >= 500:
            return unavailable(self.model, f"HTTP {status}")
        if status == 401:  # The service's own message quotes part of the key.
            return InputError("The service rejects the key. Check EARMARK_OPENAI_KEY.")
        if status == 404:
            return InputError(
                "The service has no model %(model)s at this address. Check EARMARK_OPENAI_MODEL "
                "and EARMARK_OPENAI_URL, which usually ends in /v1.",
                model=self.model,
            )
        message = str(error.get("message") or body or "")
        return RefusedError(
            "The service refuses the request (HTTP %(status)s): %(message)s",
            status=status,
            message=(message.replace(self.key, "…") if self.key else message)[:300],
        )


def _not_a_completion() -> InputError:
    return InputError("The answer is not a chat completion. Check EARMARK_OPENAI_URL.")
