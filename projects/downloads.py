"""Responses that carry files."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.translation import get_language

from earmark.tables import ENCODING, FORMATS, Table, csv_text
from projects.versions import digest_of

# A stalled player must not hold a server thread while a long file trickles out.
MAX_RANGE = 2 * 1024 * 1024

_RANGE = re.compile(r"bytes=(?:(?P<first>\d{1,18})-(?P<last>\d{0,18})|-(?P<tail>\d{1,18}))")


def download(file_name: str, content: bytes | str | IO[bytes]) -> FileResponse:
    data = content.encode() if isinstance(content, str) else content
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    return FileResponse(file, as_attachment=True, filename=file_name)


def csv_download(
    file_name: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    encoding: str = ENCODING,
) -> FileResponse:
    return download(file_name, csv_text(header, rows).encode(encoding))


def table_download(
    tables: Iterable[Table], name: str, suffix: str, prefix: str = ""
) -> FileResponse:
    table = next((table for table in tables if table.name == name), None)
    if table is None or suffix not in FORMATS:
        raise Http404
    return download(f"{prefix}{name}.{suffix}", FORMATS[suffix](table))


def chart_image(drawn_from: object, draw: Callable[[], str]) -> HttpResponse:
    """An SVG for an `<img>`. It is drawn again when `drawn_from` changes, or the language."""
    svg = cache.get_or_set(f"chart:{digest_of([drawn_from, get_language()])}", draw, 3600)
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return HttpResponse(svg, "image/svg+xml", headers=policy)


def stored_download(file_name: str, name: str) -> FileResponse:
    return FileResponse(default_storage.open(name), as_attachment=True, filename=file_name)


def seekable(request: HttpRequest, name: str, content_type: str) -> HttpResponseBase:
    """Serves a stored file with Range support, without which browsers cannot seek."""
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=3600"}
    asked = _RANGE.fullmatch(request.headers.get("Range", ""))
    if asked is None:
        return FileResponse(default_storage.open(name), content_type=content_type, headers=headers)
    storage: Any = default_storage
    first = int(asked["first"] or max(0, storage.size(name) - int(asked["tail"])))
    length = min(int(asked["last"] or first + MAX_RANGE) - first + 1, MAX_RANGE)
    content, size = storage.read_range(name, first, max(length, 1))
    if length < 1 or not content:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {first}-{first + len(content) - 1}/{size}"
    return HttpResponse(content, status=206, content_type=content_type, headers=headers)
