import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

import arena


class Make:
    """Builds the files of downloads. `files` maps names to text or bytes."""

    def bot(self, number=0):
        return f"def choose(turn):\n    return turn.legal[{number} % len(turn.legal)]\n"

    def zip(self, files):
        with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()

    def tar(self, files, **links):
        with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content := self.bytes(text))
                archive.addfile(member, io.BytesIO(content))
            for name, (kind, target) in links.items():
                member = tarfile.TarInfo(name)
                member.type, member.linkname = kind, target
                archive.addfile(member)
        return data.getvalue()

    def bytes(self, content):
        return content.encode() if isinstance(content, str) else content

    def folder(self, path, files):
        for name, content in files.items():
            Path(path, name).parent.mkdir(parents=True, exist_ok=True)
            Path(path, name).write_bytes(self.bytes(content))
        return path

    def notebook(self, *cells):
        code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
        return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Homework"}, *code]})


@pytest.fixture
def make():
    return Make()


@pytest.fixture
def collect(make):
    """Collects a zip of `files` into `class`."""

    def collected(files, **flags):
        Path("download.zip").write_bytes(make.zip(files))
        return arena.collect("download.zip", "class", **flags)

    return collected


@pytest.fixture
def entry(collect):
    """Collects one entrant's `files` into `class/ann`, and returns its problem."""

    def collected(files, **flags):
        named = {f"ann_1_assignsubmission_file/{name}": each for name, each in files.items()}
        return collect(named, **flags).entrants[0].problem

    return collected


@pytest.fixture
def held():
    def files(folder="class/ann"):
        found = (path for path in Path(folder).rglob("*") if path.is_file())
        return sorted(path.relative_to(folder).as_posix() for path in found)

    return files
