"""Put one request to a model hub. The token is found here, as huggingface_hub finds it, and is never reported."""

import contextlib
import http.client
import os
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from typing import Any


class _OnTheSameHost(urllib.request.HTTPRedirectHandler):
    """A renamed repository is followed. A file's store is not, so the token goes nowhere else."""

    def redirect_request(self, request: Any, *answer: Any) -> Any:
        url = answer[-1]
        if urllib.parse.urlsplit(url)[:2] != urllib.parse.urlsplit(request.full_url)[:2]:
            return None
        return urllib.request.Request(url, headers=request.headers, method=request.get_method())


def _token(path: str) -> str:
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN") or ""
    if not token.strip():
        with contextlib.suppress(OSError, ValueError), open(path) as file:
            token = file.read(4096)
    return token.replace("\r", "").replace("\n", "").strip()


def run(say: Callable[..., None], url: str, method: str, seconds: float, token_file: str | None = None) -> None:
    token = _token(token_file) if token_file else ""
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {}, method=method)
    try:
        answer = urllib.request.build_opener(_OnTheSameHost).open(request, timeout=seconds)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    except (OSError, http.client.HTTPException, ValueError) as error:
        # Only the system's own words are passed on: a ValueError quotes the header that it objects to.
        cause = getattr(error, "reason", error)
        return say(error=getattr(cause, "strerror", None) or type(cause).__name__)
    return say(status=answer.status, code=answer.headers.get("X-Error-Code", "")[:40], had_token=bool(token))
