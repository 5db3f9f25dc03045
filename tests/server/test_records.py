import pytest

import arena
from arena.server.accounts import invite, read_names
from arena.server.records import open_records


@pytest.mark.parametrize(
    ("line", "person"),
    [
        ("\ufeff  Ann\u00a0 Lee \r", ("Ann Lee", None)),
        ("Zoe\u0308", ("Zoë", None)),
        ("Lee, Ann", ("Lee, Ann", None)),
        ("Team 7", ("Team 7", None)),
        ("Team 7\t0012", ("Team 7", "0012")),
        ("0012\tAnn\tLee\t", ("Ann Lee", "0012")),
        ("Ann\tann@example.org", ("Ann", "ann@example.org")),
        ("0012\tTeam 7", ("Team 7", "0012")),
        ("ann@example.org\tR2D2", ("R2D2", "ann@example.org")),
        ("Ann Lee <ann@example.org>", ("Ann Lee", "ann@example.org")),
        ("Ann,ann@example.org", ("Ann", "ann@example.org")),
        ('"Lee, Ann",s0012,ann@example.org', ("Lee, Ann", "s0012 ann@example.org")),
        ("0012;Ann", ("Ann", "0012")),
        ("HAL 9000", ("HAL 9000", None)),
        ("2048", ("2048", None)),
    ],
)
def test_names_as_they_are_pasted(line, person):
    assert read_names(["", line, " \t"]) == [person]


def test_namesakes_need_an_id_and_a_bad_list_invites_nobody(folder):
    def invited(*lines):
        with open_records(folder, writing=True) as records:
            return [each.label for each in invite(records, lines)]

    assert invited("Ann\t1", "ann\t2", "random") == ["Ann", "ann-2", "random-2"]
    for lines in (["Bob", "ANN"], ["Bob", "bob"], ["Bob", "x" * 101], [" "]):
        with pytest.raises(arena.InputError):
            invited(*lines)
    assert invited("Bob") == ["Bob"]


def test_a_damaged_file_is_named(folder):
    (folder / "ladder.sqlite").write_text("not a database" * 100)
    with pytest.raises(arena.ArenaError, match=r"ladder\.sqlite"), open_records(folder):
        pass
