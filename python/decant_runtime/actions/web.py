"""HTTP requests. Messages name only the host, as the rest of an address may hold a key."""

import base64
import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlencode, urlsplit

from ..errors import JobError
from ..files import charsets
from ..job import Job
from .transfers import as_failure, real_path

# Names and values in turn.
Pairs = Sequence[str | None] | None


def _paired(items: Pairs) -> list[tuple[str, str]]:
    texts = [item or "" for item in items or []]
    return list(zip(texts[::2], texts[1::2], strict=True))


@dataclass
class _Response:
    status: int
    headers: Message
    body: bytes


def _send(
    job: Job[Any],
    url: str,
    method: str,
    headers: Pairs,
    body: bytes | None,
    login: tuple[str | None, str | None],
    proxy: str | None = None,
    timeout: float | None = None,
) -> _Response:
    if not job.platform.reaches("an HTTP request"):
        return _Response(200, Message(), b"{}")
    host = "the address"
    try:
        if urlsplit(url).scheme not in ("http", "https"):
            raise JobError("request", "the address is not an HTTP one")
        host = urlsplit(url).hostname or host
        request = urllib.request.Request(url, body, method=method)
        pairs = _paired(headers)
        if login[0]:
            token = base64.b64encode(f"{login[0]}:{login[1] or ''}".encode()).decode()
            pairs.insert(0, ("Authorization", f"Basic {token}"))
        for name, value in pairs:
            # A redirect may lead to another host, which is not to get a key.
            is_harmless = name.lower().startswith(("accept", "user-agent"))
            (request.add_header if is_harmless else request.add_unredirected_header)(name, value)
        proxies = {"http": proxy, "https": proxy} if proxy else None
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
        try:
            response = opener.open(request, timeout=timeout)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return _Response(response.status, response.headers, response.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = error if isinstance(error, OSError) else type(error).__name__
        raise JobError("request", f"no answer from {host}: {reason}") from None


def http_request(
    job: Job[Any],
    url: str | None,
    *,
    method: str | None = "GET",
    query: Pairs = None,
    headers: Pairs = None,
    body: str | None = None,
    form: Pairs = None,
    body_file: str | None = None,
    body_encoding: str | None = None,
    encoding: str | None = None,
    user: str | None = None,
    password: str | None = None,
    proxy: str | None = None,
    timeout: float | None = None,
    fail_unauthorized: bool = False,
) -> list[str]:
    """The response's text, its status, the milliseconds that it took, and its headers as JSON.

    `encoding` is for a response that names none.
    """
    address = (url or "").partition("#")[0]
    if query:
        address += ("&" if "?" in address else "?") + urlencode(_paired(query))
    text = urlencode(_paired(form)) if form else body
    content = None if text is None else text.encode(charsets.codec(body_encoding), "replace")
    if body_file and not job.platform.is_trial:
        with as_failure("request"):
            content = real_path(job, body_file).read_bytes()
    started = time.monotonic()
    response = _send(job, address, method or "", headers, content, (user, password), proxy, timeout)
    if fail_unauthorized and response.status == http.HTTPStatus.UNAUTHORIZED:
        raise JobError("request", "the server wants a login")
    every = {name: response.headers.get_all(name, []) for name in response.headers}
    named = {name: values[0] if len(values) == 1 else values for name, values in every.items()}
    is_json = response.headers.get_content_type() == "application/json"
    charset = response.headers.get_content_charset() or ("UTF-8" if is_json else encoding)
    return [
        response.body.decode(charsets.codec(charset), "replace"),
        str(response.status),
        str(round((time.monotonic() - started) * 1000)),
        json.dumps(named, separators=(",", ":"), ensure_ascii=False).replace("/", "\\/"),
    ]


def download(
    job: Job[Any],
    url: str | None,
    path: str | None,
    *,
    append: bool = False,
    headers: Pairs = None,
    user: str | None = None,
    password: str | None = None,
    proxy: str | None = None,
) -> None:
    response = _send(job, url or "", "GET", headers, None, (user, password), proxy)
    if response.status != http.HTTPStatus.OK:
        raise JobError("download", f"the server answers with the status {response.status}")
    real = real_path(job, path, output=True)
    with as_failure("download"), real.open("ab" if append else "wb") as file:
        file.write(response.body)
