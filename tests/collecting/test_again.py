import itertools
import json
import os
import shutil
from pathlib import Path

import filelock
import pytest

import arena
from arena.loading.class_list import read_class_list


def statuses(result):
    return {each.label: each.status for each in result.entrants}


def correct(label, **changes):
    listed = json.loads(Path("class/entrants.json").read_text())
    next(row for row in listed["entrants"] if row["folder"] == label).update(changes)
    Path("class/entrants.json").write_text(json.dumps(listed))


def test_corrections_are_taken_in_and_fixes_are_kept(collect, make, held):
    first = {"ann_1_10_hw3.rar": "", "bob_2_11_a.py": make.bot(), "bob_2_12_old.txt": ""}
    collect({**first, "cy_3_13_bot.py": make.bot(), "dee_4_14_bot.py": make.bot()})
    make.folder("class", {"ann/bot.py": "# fixed", "bob/a.py": "# fixed too"})
    second = {"ann_1_10_hw3.rar": "", "bob_LATE_2_20_b.py": make.bot(1)}
    result = collect({**second, "dee_4_21_bot-1.py": make.bot(), "eve_5_22_bot.py": make.bot()})
    assert statuses(result) == {
        "ann": "unchanged",
        "bob": "changed",
        "cy": "kept",
        "dee": "unchanged",
        "eve": "new",
    }
    assert [(each.problem, each.late) for each in result.entrants[:2]] == [
        *((None, False), (None, True))
    ]
    assert (held(), held("class/bob")) == (["bot.py", "hw3.rar"], ["b.py", "bot.toml"])
    assert Path("class/.collect/replaced/bob.1/a.py").read_text() == "# fixed too"
    assert "with your changes" in str(result)
    assert "Not in this download, and kept: cy." in result.notes

    shutil.rmtree("class/cy")
    result = collect(second)
    assert "cy" not in statuses(result)
    assert "cy is no longer listed, since its folder was deleted." in result.notes


def test_labels_outlast_namesakes_and_new_names(collect, make):
    def labels(*people):
        result = collect({f"{each}_assignsubmission_file/bot.py": make.bot() for each in people})
        return {each.id: each.label for each in result.entrants}

    assert labels("Ann Lee_5") == {"5": "Ann-Lee"}
    assert labels("ANN LEE_1", "Ann Lee_5") == {"5": "Ann-Lee", "1": "ANN-LEE-2"}
    assert labels("Ann Ray_5", "Ann Lee_2") == {"5": "Ann-Lee", "1": "ANN-LEE-2", "2": "Ann-Lee-3"}
    odd = labels("_6", ".a=b: c?._7", f"{'李' * 80}_8", "Nul_9", "pool_10")
    assert [odd[str(n)] for n in range(6, 11)] == ["entrant", "a-b-c", "李" * 20, "Nul-2", "pool-2"]


def test_a_gradescope_correction_has_a_new_number_and_the_old_deadline(collect, make):
    def export(number, day):
        listed = (
            f"submission_{number}:\n  :submitters:\n  - :name: Ann\n    :email: a@example.com\n"
        )
        listed += f"  :created_at: 2025-03-{day} 12:00:00.000000000 Z\n"
        return {"submission_metadata.yml": listed, f"submission_{number}/bot.py": make.bot(number)}

    assert not collect(export(1, 10), due="2025-03-12").entrants[0].late
    (ann,) = collect(export(2, 15)).entrants
    assert (ann.label, ann.status, ann.late) == ("Ann", "changed", True)


def export(make, *submissions):
    """Each is a day of March and its submitters' names. A name's length serves as its id."""
    files, listed = {}, ""
    for number, (day, *names) in enumerate(submissions):
        files[f"submission_{number}/bot.py"] = make.bot(day)
        listed += f"submission_{number}:\n  :created_at: 2025-03-{day} 12:00:00 Z\n  :submitters:\n"
        listed += "".join(f"  - {{name: {n}, sid: {len(n)}, email: {n}@x.test}}\n" for n in names)
    return {**files, "submission_metadata.yml": listed}


def test_students_who_regroup_play_only_their_new_entry(collect, make):
    collect(export(make, (10, "Al"), (11, "Bob"), (12, "Cleo", "Deniz"), (13, "Eunice", "Fiorell")))
    result = collect(export(make, (14, "Al", "Bob"), (12, "Cleo"), (15, "Deniz"), (16, "Eunice")))
    assert list(statuses(result)) == ["Al-Bob", "Cleo", "Deniz", "Eunice", "Eunice-Fiorell"]
    assert "These have the id 6: Eunice-Fiorell, Eunice." in result.notes
    assert Path("class/.collect/replaced/Al.1/bot.py").read_text() == make.bot(10)
    assert not Path("class/Al").exists()


def test_a_shared_id_alone_takes_nobody_off_the_list(collect, make):
    collect(export(make, (10, "Ann")))
    assert statuses(collect(export(make, (11, "Bob")))) == {"Ann": "kept", "Bob": "new"}


@pytest.mark.parametrize("layout", ["Canvas", "Gradescope"])
def test_an_older_download_after_a_newer_one_gets_a_line(collect, make, layout):
    def problem(day):
        canvas = {f"ann_1_{day}_bot.py": make.bot(day)}
        files = canvas if layout == "Canvas" else export(make, (day, "Ann"))
        return collect(files).entrants[0].problem

    assert (problem(11), problem(12)) == (None, None)
    assert "it replaced a later submission" in problem(10)
    assert problem(12) is None


def test_an_id_that_passes_to_another_name_gets_a_line(collect, make):
    collect({"Bob Ray_12_assignsubmission_file/bot.py": make.bot()})
    result = collect({"Team X_12_assignsubmission_file/bot.py": make.bot(1)})
    assert "Bob-Ray was Bob Ray, and is now Team X." in result.notes


def test_a_repositorys_correction_may_come_under_either_name(collect, make):
    collect({f"hw3-submissions/hw3-{name}/bot.py": make.bot() for name in ("ann", "bob")})
    for number, name in enumerate(["hw3-ann/bot.py", "ann/bot.py"], 1):
        result = collect({name: make.bot(number)})
        assert [(each.name, each.status) for each in result.entrants] == [
            *(("ann", "changed"), ("bob", "kept"))
        ]
        assert Path("class/ann/bot.py").read_text() == make.bot(number)


def test_the_teachers_own_files_and_corrections_stay(collect, make):
    own = {"ann/bot.py": "mine", "Bob": "mine", "notes.txt": "mine"}
    make.folder("class", own)
    files = {"ann.py": make.bot(), "bob.py": make.bot()}
    assert list(statuses(collect(files))) == ["ann-2", "bob-2"]
    correct("ann-2", name="Ann Lee", late=True)
    ann, _ = collect({**files, "ann.py": make.bot(1)}).entrants
    assert (ann.name, ann.late, ann.status) == ("Ann Lee", True, "changed")
    assert {Path("class", name).read_text() for name in own} == {"mine"}

    Path("class/entrants.json").write_text("{oops")
    assert list(statuses(collect(files))) == ["ann-2", "bob-2"]
    assert Path("class/.collect/replaced/entrants.json.1").read_text() == "{oops"

    shutil.rmtree("class/.collect")
    with pytest.raises(arena.InputError, match="cannot be told from yours"):
        collect(files)


def test_two_commands_do_not_collect_at_once(collect, make):
    collect({"ann.py": make.bot()})
    lock = filelock.FileLock("class/.collect/lock")
    with lock, pytest.raises(arena.ArenaError, match="another command"):
        collect({"ann.py": make.bot(1)})


def test_a_kill_at_any_step_loses_nothing(collect, make, monkeypatch):
    """The folder is copied before each rename, which is what a kill there would leave."""
    collect({"ann.py": make.bot(), "bob.py": make.bot()})
    Path("class/ann/fix.txt").write_text("mine")
    numbers, moments = itertools.count(), []

    def watched(rename):
        def renamed(source, target):
            moments.append(Path(shutil.copytree("class", f"killed-{next(numbers)}")))
            return rename(source, target)

        return renamed

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(os, name, watched(getattr(os, name)))
        collect({"ann.py": make.bot(1), "cy.py": make.bot(2)})
    assert len(moments) >= 7
    for folder in moments:
        for row in read_class_list(folder).entrants:
            assert (folder / row.folder / "bot.toml").exists() or "interrupted" in row.problem
        result = arena.collect("download.zip", folder)
        assert [(each.label, each.problem) for each in result.entrants] == [
            *(("ann", None), ("bob", None), ("cy", None))
        ]
        assert (folder / "ann/ann.py").read_text() == make.bot(1)
        assert [path.read_text() for path in folder.rglob("fix.txt")] == ["mine"]
        assert not [*folder.rglob(".partial*"), *folder.rglob("scratch")]
