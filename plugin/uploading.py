"""The sender's side of the signed upload route."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import requests
from urllib3 import encode_multipart_formdata

from ..core.errors import ChairsideError, InputError
from .signatures import signed_headers

_TIMEOUT_SECONDS = (10, 600)


def upload_exports(
    url: str, secret: str, fields: Mapping[str, str], files: Sequence[Path], before: Path | None
) -> tuple[int, list[str]]:
    """Returns how many submissions changed, and what the service says of the files."""
    named = [("file", path) for path in files] + ([("before", before)] if before else [])
    parts = [(role, (path.name, _read(path))) for role, path in named]
    body, content_type = encode_multipart_formdata([*fields.items(), *parts])
    try:
        response = requests.post(
            f"{url.rstrip('/')}/webhooks/cmt",
            data=body,
            headers={"Content-Type": content_type, **signed_headers(secret, body)},
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
        )
        if response.status_code == 413:
            raise ChairsideError(
                "The upload is too large. Zip it, or raise CHAIRSIDE_MAX_UPLOAD_MB."
            )
        answer = response.json()
    except requests.RequestException as error:
        cause = f"No Chairside service answers at {url} ({type(error).__name__})."
        raise ChairsideError(f"{cause} Check the address.") from error
    if response.status_code != 202:
        raise ChairsideError(f"The service refused the upload. {answer.get('error', '')}")
    return answer["changed"], answer["notices"]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        cause = error.strerror or "can't be read"
        raise InputError(path, cause, "Name each file, or a zip of them.") from error
