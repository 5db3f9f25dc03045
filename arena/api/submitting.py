"""`submit`."""

import os
from dataclasses import dataclass
from typing import Any

from arena.checks.steps import CheckReport, Outcome
from arena.files import typed_path
from arena.server.client import Client
from arena.terminal import notice


@dataclass(frozen=True, repr=False)
class Submission:
    version: int
    check: CheckReport
    playing: int | None
    """The version that plays now, which after a failed check is an earlier one, or none."""

    @property
    def passed(self) -> bool:
        return self.check.passed

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"version": self.version, "playing": self.playing, **self.check.to_dict()}

    def __repr__(self) -> str:
        if self.passed:
            return f"{self.check}\nVersion {self.version} has entered."
        rest = f" Version {self.playing} plays on." if self.playing else ""
        return f"{self.check}\nVersion {self.version} has not entered.{rest}"


def submit(url: str, path: str | os.PathLike[str], *, token: str | None = None) -> Submission:
    """Upload a bot to a ladder, and wait for its check. A refusal raises `InputError`."""
    client = Client(url, token)
    upload = client.upload(typed_path(path))
    notice(f"Uploaded as version {upload['version']}. Waiting for its check.")
    upload = client.await_check(upload)
    found = upload["check"]
    steps = [Outcome(step["name"], step["status"], step["detail"]) for step in found["steps"]]
    check = CheckReport(found["game"], found["agent"], steps, found["log"])
    return Submission(upload["version"], check, upload["playing"])
