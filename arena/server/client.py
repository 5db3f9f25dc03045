"""Talks to a ladder's server, for `arena submit`. It needs only the standard library."""

import http.client
import io
import json
import re
import time
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

from arena.collecting.file_kinds import is_unwanted, without_clutter
from arena.errors import InputError
from arena.files import read_bytes
from arena.loading.archives import folder_members

_TIMEOUT_SECONDS, _PATIENCE_SECONDS, _POLL_SECONDS = 60, 60, 0.5


class Unreachable(InputError):
    """No ladder answered."""


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        """An invitation link may be given as the `url` or as the `token`."""
        parts = urllib.parse.urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError("the ladder's address should be like https://ladder.example.org")
        self._url = f"{parts.scheme}://{parts.netloc}"
        self._token = (token or parts.fragment).rpartition("#")[2].strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("give --token: it is what follows the # in your invitation link")

    def upload(self, path: Path) -> dict[str, Any]:
        """Asks for the limits first: a refused upload is cut off, which can lose the reason."""
        me = self._ask("/api/me")
        if me["closed"]:
            raise InputError(me["closed"])
        name, most = path.resolve().name, me["max_upload"]
        if path.is_dir():
            name, content = f"{name}.zip", _zipped(path, most, me["max_unpacked"])
        else:
            content = read_bytes(path, most)
        return self._ask(f"/api/uploads?name={urllib.parse.quote(name, errors='replace')}", content)

    def await_check(self, upload: dict[str, Any]) -> dict[str, Any]:
        """It outlasts a restart of the server."""
        answered = time.monotonic()
        while upload["status"] == "waiting":
            time.sleep(_POLL_SECONDS)
            try:
                upload, answered = self._ask(f"/api/uploads/{upload['version']}"), time.monotonic()
            except Unreachable as error:
                if time.monotonic() - answered > _PATIENCE_SECONDS:
                    taken = f"version {upload['version']} was accepted, but its result is not known"
                    raise Unreachable(f"{taken}: {error}") from error
        return upload

    def _ask(self, path: str, content: bytes | None = None) -> Any:
        request = urllib.request.Request(self._url + path, content)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        request.add_header("Content-Type", "application/octet-stream")
        try:
            with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.headers.get_content_type() == "application/json":
                raise InputError(json.load(error).get("error", error.reason)) from error
            raise Unreachable(f"{self._url} answers {error.code}, {error.reason}") from error
        except (OSError, http.client.HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise Unreachable(f"no ladder answers at {self._url}: {reason}") from error


def _zipped(folder: Path, most: int, most_unpacked: int) -> bytes:
    """The same files give the same bytes, so the server can tell a repeat."""
    members = without_clutter(folder_members(folder, lambda path: not is_unwanted(path.name)))
    paths = [folder / each.path for each in members if ".arena" not in each.path.parts]
    files, packed = sorted(filter(Path.is_file, paths)), io.BytesIO()
    if sum(file.stat().st_size for file in files) > most_unpacked:
        raise InputError(f"{folder} holds more than the limit of {most_unpacked / 2**20:g} MB")
    with zipfile.ZipFile(packed, "w") as archive:
        for file in files:
            info = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            info.external_attr = (file.stat().st_mode & 0o100777) << 16
            archive.writestr(info, read_bytes(file, most_unpacked), zipfile.ZIP_DEFLATED)
    if packed.tell() > most:
        raise InputError(f"{folder}, zipped, is larger than the limit of {most / 2**20:g} MB")
    return packed.getvalue()
