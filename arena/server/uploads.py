"""Takes in an upload, and turns it into an entrant."""

import hashlib
import io
import re
import tempfile
import time
from pathlib import Path, PurePosixPath

from arena.collecting.choosing import Chooser
from arena.collecting.entry_folder import EntryFolder
from arena.collecting.unpacking import Unpacker
from arena.engine.chance import text_key
from arena.errors import InputError
from arena.loading.archives import Member
from arena.loading.bots import BotFinder
from arena.loading.class_list import Collected
from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.loading.screening import screened
from arena.server.ladder import Ladder
from arena.server.records import Account, Records, Upload
from arena.store.run import EntrantVersion
from arena.terminal import printable

UPLOADS_AN_HOUR = 30
UNPACKED_TIMES, KEPT_TIMES = 5, 25
"""Multiples of the limit on an upload: what one may unpack to, and what an account may keep."""
_RETRY_SECONDS = 60


class TooOften(InputError):
    """The same request would be taken later."""


def is_past_deadline(records: Records) -> bool:
    deadline = records.setting("deadline")
    return bool(deadline and time.time() > deadline)


def why_closed(ladder: Ladder, records: Records, account: Account) -> str | None:
    if not ladder.takes_uploads:
        return "this ladder takes no uploads: it has no sandbox, and was not started with --trusted"
    if is_past_deadline(records) and not account.house:
        return "the deadline has passed"
    return None


def accept(ladder: Ladder, records: Records, account: Account, name: str, content: bytes) -> Upload:
    """Sending the latest upload again adds nothing, so a client can safely retry."""
    if reason := why_closed(ladder, records, account):
        raise InputError(reason)
    name = printable(re.split(r"[/\\]", name)[-1].strip())[-200:]
    if not (content and name.strip(".")):
        raise InputError(f"{name} is empty" if name.strip(".") else "choose a file to upload")
    if len(content) > ladder.max_upload:
        raise InputError(too_large(ladder))
    earlier, now = records.uploads(label=account.label), time.time()
    digest, latest = hashlib.sha256(content).hexdigest(), earlier[-1] if earlier else None
    if latest and (latest.digest, latest.file_name) == (digest, name):
        if latest.status == "passed":
            records.update(account, playing=latest.number)
        if latest.status != "failed" or now - latest.time < _RETRY_SECONDS:
            return latest
    if latest and latest.status == "waiting":
        raise TooOften(f"version {latest.number} is still being checked; wait for its result")
    if sum(now - each.time < 3600 for each in earlier) >= UPLOADS_AN_HOUR:
        raise TooOften(f"the limit is {UPLOADS_AN_HOUR} uploads in an hour; try again later")
    if sum(each.size for each in earlier) + len(content) > KEPT_TIMES * ladder.max_upload:
        limit = megabytes(KEPT_TIMES * ladder.max_upload)
        raise InputError(f"an entrant's uploads may come to {limit} in all")
    upload = Upload(None, account.label, len(earlier) + 1, now, name, len(content), digest)
    return records.add_upload(upload, content)


def choose_version(ladder: Ladder, records: Records, account: Account, number: int) -> None:
    if reason := why_closed(ladder, records, account):
        raise InputError(reason)
    upload = records.upload(account.label, number)
    if upload is None or upload.status != "passed":
        raise InputError(f"you have no version {number} that passed its check")
    records.update(account, playing=number)


def megabytes(size: int) -> str:
    return f"{size / 2**20:,.4g} MB"


def too_large(ladder: Ladder) -> str:
    return f"an upload may be at most {megabytes(ladder.max_upload)}"


def folder_of(ladder: Ladder, upload: Upload) -> Path:
    return ladder.folder / "unpacked" / str(upload.id)


def unpack(ladder: Ladder, upload: Upload) -> list[str]:
    """Its folder appears whole or not at all. Returns what its author should know."""
    with ladder.records() as records:
        content = records.content(upload)
    name, folder = PurePosixPath(upload.file_name), folder_of(ladder, upload)
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        place = Path(scratch, "entry")
        unpacker = Unpacker(place, Path(scratch), UNPACKED_TIMES * ladder.max_upload, None)
        member = Member(name, "file", len(content), False, lambda: io.BytesIO(content))
        unpacker.unpack([member], from_canvas=False)
        entry = EntryFolder(place, unpacker.problems, converts=True)
        problems = Chooser([entry]).choose(entry)
        if not folder.exists():
            place.rename(folder)
    return [problem.replace(str(entry.folder), "") for problem in problems]


def _spec(label: str, number: int) -> str:
    return f"{label}, version {number}"


def is_uploaded(version: EntrantVersion) -> bool:
    """If it is, its `serial` is the upload's number."""
    return version.spec == _spec(version.label, version.serial)


def entrant_of(ladder: Ladder, context: Context, upload: Upload, problem: str = "") -> Entrant:
    """`problem` is why it cannot play, should its folder hold no bot."""
    if not (folder := folder_of(ladder, upload)).exists():  # A backup need not hold these.
        unpack(ladder, upload)
    listed = Collected(name=upload.label, id=None, late=False, folder=folder.name, problem=problem)
    bot = BotFinder(context.game, context.roster.adapter).bot_at(folder, None, listed)
    identity = f"{text_key(upload.digest, upload.number, bot.identity):016x}"
    info = EntrantVersion(
        label=upload.label,
        spec=_spec(upload.label, upload.number),
        content_hash=identity,
        identity=identity,
        serial=upload.number,
    )
    entrant = Entrant(info, bot.recipe)
    return screened(entrant, (), context.game) if ladder.run.limits.sandbox else entrant
