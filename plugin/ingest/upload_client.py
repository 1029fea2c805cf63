"""Sends a chair's files to a service on another machine, for `chairside upload`."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import requests
from urllib3 import encode_multipart_formdata

from ...core.errors import ChairsideError, InputError
from ..webhooks import signed_headers

_TIMEOUT_SECONDS = (10, 600)


def upload_exports(
    url: str, secret: str, fields: Mapping[str, str], files: Sequence[Path], before: Path | None
) -> tuple[int, list[str]]:
    """Send files to a service. Return how many submissions changed, and the service's notices."""
    named = [("file", path) for path in files] + ([("before", before)] if before else [])
    parts = [(role, _upload_part(path)) for role, path in named]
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


def _upload_part(path: Path) -> tuple[str, bytes]:
    """Return a file's name and content. A folder is zipped, since its paths name the papers."""
    try:
        if not path.is_dir():
            return path.name, path.read_bytes()
        with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
            for file in sorted(filter(Path.is_file, path.rglob("*"))):
                packed.writestr(file.relative_to(path).as_posix(), file.read_bytes())
        return f"{path.resolve().name}.zip", archive.getvalue()
    except OSError as error:
        raise InputError(path, error.strerror or "can't be read", "Check the path.") from error
