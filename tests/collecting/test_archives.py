import io
import os
import stat
import tarfile
import unicodedata
import zipfile
from pathlib import Path

import pytest

import arena
from arena.collecting import unpacking

BOT = "def choose(turn):\n    return 0\n"


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    "name", ["../out", "a/../../out", "..\\out", "C:/out", ".git/../../out", ""]
)
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_path_that_escapes_is_refused(entry, make, held, folder, kind, name):
    archive = getattr(make, kind)({"bot.py": BOT, name or str(folder / "out"): "x"})
    assert "leaves its folder" in entry({f"a.{kind}": archive})
    assert (held(), list(folder.rglob("out"))) == ([f"a.{kind}"], [])


def test_links_never_bring_in_or_change_an_outside_file(entry, make, held, folder):
    (secret := folder / "secret").write_text("kept")
    archives = [
        make.tar({"bot.py": BOT}, data=(tarfile.SYMTYPE, str(secret))),
        make.tar({"bot.py": BOT}, data=(tarfile.LNKTYPE, str(secret))),
        make.tar({"up/secret": "changed"}, up=(tarfile.SYMTYPE, str(folder))),
        make.tar({"bot.py": BOT}, pipe=(tarfile.FIFOTYPE, "")),
        make.zip({"bot.py": BOT, link("data"): "../../secret"}),
    ]
    for archive in archives:
        assert entry({"a.zip": archive}).startswith("a.zip ")
        assert (held(), secret.read_text()) == (["a.zip"], "kept")


def test_a_link_within_the_entry_becomes_a_copy(entry, make, held):
    soft = {"latest": "v2", "v2": "data/w", "all": "data", "loop": "loop"}
    links = {name: (tarfile.SYMTYPE, target) for name, target in soft.items()}
    links |= {"hard": (tarfile.LNKTYPE, "data/w"), ".venv/python": (tarfile.SYMTYPE, "/python")}
    assert entry({"a.tgz": make.tar({"bot.py": BOT, "data/w": "7"}, **links)}) is None
    copies = ["all/w", "data/w", "hard", "latest", "v2"]
    assert held() == sorted([*copies, "bot.py"])
    assert {Path("class/ann", name).read_text() for name in copies} == {"7"}
    assert not any(path.is_symlink() for path in Path("class").rglob("*"))


def test_a_fault_in_the_download_itself_costs_one_entrant(collect, make):
    files = {"ann/bot.py": BOT, "bob/../ann/bot.py": "", link("cy/bot.py"): "../ann/bot.py"}
    files |= {"dee/bot.py": " " * 2**21, "eve/a": "", "eve/a/b": "", f"fay/{'a/' * 40}b": ""}
    result = collect({**files, "../out.py": ""}, max_size=1)
    reasons = ["path that leaves", "link that leaves", "more than 1 MB", "cannot be used", "deep"]
    sound, *refused = result.entrants
    assert (sound.problem, Path("class/ann/bot.py").read_text()) == (None, BOT)
    assert all(reason in each.problem for reason, each in zip(reasons, refused, strict=True))
    assert "Left out ../out.py, which fits no entrant." in result.notes


@pytest.mark.skipif(os.name == "nt", reason="Windows makes links only for administrators")
def test_a_repository_cannot_link_to_a_rival(make):
    make.folder("repos", {"ann/bot.py": BOT, "bob/README": ""})
    Path("repos/bob/bot.py").symlink_to("../ann/bot.py")
    for _ in range(2):  # The second time, the class's folder is among the repositories.
        ann, bob = arena.collect("repos", "repos/class").entrants
        assert (ann.problem, "link that leaves" in bob.problem) == (None, True)


def test_the_limits_cover_all_of_an_entrants_archives(entry, make, monkeypatch):
    halves = {f"{n}.zip": make.zip({f"{n}.bin": " " * 600_000}) for n in "ab"}
    assert entry({"bot.py": BOT, **halves}, max_size="1MB").startswith("b.zip holds more than 1 MB")
    monkeypatch.setattr(unpacking, "MAX_FILES", 20)
    assert "or 20 files" in entry({"a.zip": make.zip({f"{n}.py": "" for n in range(21)})})


def test_a_zip_that_lies_about_its_size_or_is_corrupt_is_refused(entry, make, held):
    lying = bytearray(make.zip({"bot.py": " " * 2**21}))
    size = lying.index(b"PK\x01\x02") + 24
    lying[size : size + 4] = (10).to_bytes(4, "little")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("bot.py", BOT)
    for each in (bytes(lying), packed.getvalue(), make.tar({"bot.py": os.urandom(9999)})[:5000]):
        assert entry({"a.zip": each}).startswith("a.zip ")
        assert held() == ["a.zip"]


def test_an_archive_is_data_only_if_the_code_names_it(entry, make, held):
    archives = {name: make.zip({f"{name}.bin": ""}) for name in ("model.zip", "weights.zip")}
    assert entry({"bot.py": f"{BOT}load('model.zip')\n", **archives}) is None
    assert held() == ["bot.py", "model.zip", "weights.zip.bin"]


def test_an_archive_replaces_no_file_beside_it(entry, make):
    problem = entry({"bot.py": BOT, "old.zip": make.zip({"bot.py": make.bot(1)})})
    assert problem == "bot.py was chosen to play, but it could be old/bot.py"


@pytest.mark.parametrize(
    ("name", "stored", "flag"),
    [
        ("Zoë", "Zoë".encode("cp437"), None),
        ("Zoë", unicodedata.normalize("NFD", "Zoë").encode(), None),
        ("表示", "表示".encode("cp932"), "cp932"),  # Its second byte is a backslash.
    ],
)
def test_names_in_a_zip_that_does_not_say_its_encoding(make, name, stored, flag):
    stand_in = "Q" * len(stored)
    Path("a.zip").write_bytes(make.zip({f"{stand_in}.py": BOT}).replace(stand_in.encode(), stored))
    (entrant,) = arena.collect("a.zip", "class", encoding=flag).entrants
    assert (entrant.name, entrant.label, entrant.problem) == (name, name, None)


def test_windows_gets_names_that_it_can_have(entry, held, monkeypatch):
    monkeypatch.setattr("arena.loading.archives.sys", type("sys", (), {"platform": "win32"}))
    entry({"bot.py": BOT, "aux.txt": "", "log:1?": "", "end.": ""})
    assert held() == ["_aux.txt", "bot.py", "end_", "log_1_"]
