"""Whose files are whose, in each layout that a download can have."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from arena.collecting.file_kinds import archive_stem, is_archive, is_code, is_unwanted
from arena.collecting.gradescope import METADATA, read_metadata
from arena.loading.archives import Member

_CANVAS = re.compile(
    r"""(?: (?P<hidden_late>late_)?anon_(?P<anonymous>[a-z\d]+)
          | (?P<quiz_name>.*?)(?P<quiz_id>\d+)_question_\d+
          | (?P<name>.*?  # A group may be called team_1.
                (?:_\d\d?(?=_\d{3,}_(?:\d{3,}_|(?:text|link)\.html)))? )
            (?P<late>_late)?_(?P<id>\d+) )
    _(?: (?P<file_id>\d+)_(?P<file>.+) | (?P<page>(?:text|link)\.html) )""",
    re.IGNORECASE | re.VERBOSE,
)
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z\d]+(?:_(?P<file>.*))?")
_GRADESCOPE = re.compile(r"submission_\d+")
_PART_OF_AN_ENTRY = re.compile(
    r"src|lib|data|docs?|tests?(_.*)?|bot|main|player|agent|utils?|helpers?", re.IGNORECASE
)
_MOST_WRAPPERS = 4
AND = " & "
"""Between the names of a group's members, and between their ids."""
BY_NAME = "folder "
"""Starts the key of a submission that has only the name of its file or folder."""

Items = dict[str, list[Member]]
"""What a folder directly holds: for each name, its members, whose paths begin with that name."""


@dataclass
class Submission:
    key: str
    """The same in every download of the class, whatever is corrected."""
    name: str
    id: str | None = None
    late: bool | None = None
    """None where the download does not say."""
    members: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    order: float | None = None
    """Greater for one that was submitted later, where the download shows that."""


@dataclass
class Download:
    layout: str
    submissions: list[Submission]
    strays: list[str]
    """Files and folders that are nobody's."""


def sort_out(members: list[Member], title: str, due: datetime | None) -> Download:
    """`title` is the name of the zip or folder."""
    strays = [str(each.path) for each in members if _starts_outside(each)]
    top = _items(each for each in members if not _starts_outside(each))
    levels, beside = [(title, top)], list(strays)
    for _ in range(_MOST_WRAPPERS):
        items = levels[-1][1]
        if download := _gradescope(items, due) or _moodle(items) or _canvas(items):
            download.strays += beside
            return download
        folders = [name for name in items if _is_folder(items[name])]
        if len(folders) != 1:
            break
        beside += [name for name in items if name != folders[0]]
        levels.append((folders[0], _items(_inside(items[folders[0]]))))
    while len(levels) > 1 and len(levels[0][1]) == 1 and _holds_several_entries(levels[1][1]):
        del levels[0]
    download = _folders(*levels[0])
    download.strays += strays
    return download


def _starts_outside(member: Member) -> bool:
    return member.at(member.path.parts[0]).escapes


def _items(members: Iterable[Member]) -> Items:
    items = defaultdict(list)
    for member in members:
        items[member.path.parts[0]].append(member)
    return {name: items[name] for name in sorted(items) if not is_unwanted(name)}


def _is_folder(item: list[Member]) -> bool:
    return any(each.kind == "folder" or len(each.path.parts) > 1 for each in item)


def _inside(item: list[Member]) -> list[Member]:
    return [each.at(*each.path.parts[1:]) for each in item if len(each.path.parts) > 1]


def _renamed(item: list[Member], name: str) -> list[Member]:
    return [each.at(name, *each.path.parts[1:]) for each in item]


def _contents(item: list[Member]) -> list[Member]:
    return _inside(item) if _is_folder(item) else item


def _grouped(
    layout: str, items: Items, read: Callable[[str, list[Member]], Submission | None]
) -> Download:
    """`read` gives the part of a submission that one item is."""
    submissions: dict[str, Submission] = {}
    strays = []
    for name, item in items.items():
        if (part := read(name, item)) is None:
            strays.append(name)
        elif (whole := submissions.setdefault(part.key, part)) is not part:
            paths = {each.path for each in whole.members if each.kind != "folder"}
            for path in sorted(paths.intersection(each.path for each in part.members)):
                whole.problems.append(f"{path} is there twice; the one in {name} was taken")
            whole.members += part.members
            whole.late = whole.late or part.late
            whole.order = max(whole.order or 0, part.order or 0) or None
    return Download(layout, list(submissions.values()), strays)


def _canvas_owner(found: re.Match[str]) -> tuple[str, str]:
    """The id and the name."""
    id_ = found["id"] or found["quiz_id"] or found["anonymous"]
    return id_, found["name"] or found["quiz_name"] or id_


def _canvas(items: Items) -> Download | None:
    owners = {_canvas_owner(found) for found in map(_CANVAS.fullmatch, items) if found}
    names_of_id = Counter(id_ for id_, _ in owners)
    # As in ann_2025_01_bot.py and bob_2025_01_bot.py, whose numbers are a date.
    if len(names_of_id) * 2 <= len(owners):
        return None

    def read(name: str, item: list[Member]) -> Submission | None:
        if (found := _CANVAS.fullmatch(name)) is None:
            return None
        id_, owner = _canvas_owner(found)
        key = f"Canvas {id_}" if names_of_id[id_] == 1 else f"Canvas {id_} {owner}"
        late = None if found["quiz_id"] else bool(found["late"] or found["hidden_late"])
        files = _renamed(item, found["file"] or found["page"])
        return Submission(key, owner, id_, late, files, order=float(found["file_id"] or 0) or None)

    # By file id, so that of two downloads unzipped into one folder, the later file is taken.
    ordered = sorted(items, key=lambda name: [int(each) for each in re.findall(r"_(\d+)", name)])
    download = _grouped("Canvas", {name: items[name] for name in ordered}, read)
    # A name like ann_2025_01_bot.py or net_64_32_best.pt can also turn up among plain files.
    others = [name for name in download.strays if _is_entry(name, items[name])]
    with_code = [s for s in download.submissions if any(_may_play(m.path.name) for m in s.members)]
    return download if len(with_code) >= len(others) else None


def _moodle(items: Items) -> Download | None:
    def read(name: str, item: list[Member]) -> Submission | None:
        if (found := _MOODLE.fullmatch(name)) is None:
            return None
        files = _renamed(item, found["file"]) if found["file"] else _contents(item)
        key = f"Moodle {found['id'] or found['name']}"
        return Submission(key, found["name"], found["id"], None, files)

    download = _grouped("Moodle", items, read)
    return download if download.submissions else None


def _gradescope(items: Items, due: datetime | None) -> Download | None:
    if METADATA not in items and not (items and all(map(_GRADESCOPE.fullmatch, items))):
        return None
    listed = read_metadata(items[METADATA][0]) if METADATA in items else {}
    submissions: dict[str, Submission] = {}
    for folder in sorted({*listed, *filter(_GRADESCOPE.fullmatch, items)}):
        each = Submission(f"Gradescope {folder}", folder, members=_contents(items.get(folder, [])))
        if (about := listed.get(folder)) and about.names:
            each.name, each.id = AND.join(about.names), AND.join(about.ids) or None
            # A submission's own number changes when it is corrected.
            key = f"Gradescope {' '.join(sorted(about.accounts))}"
            each.key = each.key if key in submissions else key
        else:
            each.problems.append(f"no {METADATA} says who submitted it")
        each.order = about.time.timestamp() if about and about.time else None
        if due and about and about.time:
            each.late = about.time > due
        elif due:
            each.problems.append("its time is not known, so it may be late")
        submissions[each.key] = each
    strays = [name for name in items if name not in (*listed, METADATA)]
    strays = [name for name in strays if not _GRADESCOPE.fullmatch(name)]
    return Download("Gradescope", list(submissions.values()), strays)


def entrants_named_in(names: Iterable[str]) -> int:
    """How many have code among these files and folders, named as a course's site names them."""
    owners = set()
    for name in names:
        if found := _MOODLE.fullmatch(name):
            owners.add(found["id"] or found["name"])
        elif _GRADESCOPE.fullmatch(name):
            owners.add(name)
        elif (found := _CANVAS.fullmatch(name)) and _may_play(name):
            owners.add(_canvas_owner(found)[1])
    return len(owners)


def _may_play(name: str) -> bool:
    return is_archive(name) or is_code(name)


def _is_entry(name: str, item: list[Member]) -> bool:
    return _is_folder(item) or item[0].kind == "link" or _may_play(name)


def _holds_several_entries(items: Items) -> bool:
    """As a class's folder does, unlike the one repository of a late entry."""
    entries = [name for name, item in items.items() if _is_entry(name, item)]
    parts = [name for name in entries if _PART_OF_AN_ENTRY.fullmatch(PurePosixPath(name).stem)]
    return len(entries) > 1 and len(parts) * 3 < len(entries)


def _folders(title: str, items: Items) -> Download:
    """GitHub Classroom clones into ASSIGNMENT-submissions/ASSIGNMENT-USER."""
    prefix = title.removesuffix("submissions") if title.endswith("-submissions") else ""

    def read(name: str, item: list[Member]) -> Submission | None:
        if not _is_entry(name, item):
            return None
        if not _is_folder(item):
            name = archive_stem(name) if is_archive(name) else PurePosixPath(name).stem
        short = name[len(prefix) :] if name.lower().startswith(prefix.lower()) else name
        return Submission(BY_NAME + name, short or name, members=_contents(item))

    return _grouped("folders", items, read)
