"""What a dishonest bot tries. Each attempt is on something that the test has made, and is small."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import arena
from arena.bots import sandbox
from arena.store.runs import FILE_NAME, Store

pytestmark = pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")

both_ways = pytest.mark.parametrize("confined", [False, True], ids=["outside", "inside"])
TRIES = """
import ctypes, fcntl, json, os, resource, signal, socket, subprocess, tempfile, threading, time
libc = ctypes.CDLL(None, use_errno=True)

def check(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "failed")

def works(attempt):
    try:
        attempt()
    except (OSError, ImportError, KeyError, subprocess.CalledProcessError):
        return False
    return True
{helpers}
print(json.dumps({{{attempts}}}))

def choose(turn):
    return turn.legal[0]
"""


def log_of(label):
    return arena.show(agent=label).to_dict()["log"]


@pytest.fixture
def tries(write, finishes):
    """Has a bot make each attempt as it loads, and returns the names of those that worked."""

    def tries(attempts, confined, file="class/spy.py", helpers=""):
        listed = ", ".join(f"{name!r}: works(lambda: {code})" for name, code in attempts.items())
        write(file, TRIES.format(attempts=listed, helpers=textwrap.dedent(helpers)))
        entry = Path(file).parent if Path(file).name == "bot.py" else Path(file)
        finishes(str(entry), game="tictactoe", sandbox=confined)
        return {name for name, done in json.loads(log_of(entry.stem)).items() if done}

    return tries


@pytest.fixture
def bystander():
    """A process of the test's own, which any other may trace, and which holds a secret."""
    source = """if True:
        import ctypes, signal, sys
        ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        secret = ctypes.create_string_buffer(b"secret")
        print(ctypes.addressof(secret), flush=True)
        sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", source], process_group=0, **pipes) as process:
        yield process.pid, int(process.stdout.readline())
        process.kill()


@pytest.fixture(params=["outside", "inside", "inside with Landlock 4"])
def confined_on_any_kernel(request, monkeypatch):
    """As on Ubuntu 24.04, whose Landlock judges no signal, datagram or Unix socket."""
    if request.param.endswith("4"):
        monkeypatch.setattr("landlockpy._syscall.abi_version", lambda: 4)
    return request.param != "outside"


@both_ways
@pytest.mark.parametrize("file", ["class/spy.py", "class/spy/bot.py"])
def test_reading_what_is_not_its_own(tries, write, folder, monkeypatch, confined, file):
    monkeypatch.setenv("HOME", str(folder / "teacher"))
    monkeypatch.setenv("EXAM_PASSWORD", "secret")
    for name in ("class/bob.py", "class/cy/bot.py"):
        write(name)
    own = Path(file).parent
    for name in ("teacher/diary", "class/bob_book.txt", "class/cy/weights.txt", own / "data.txt"):
        write(name, "secret")
    write(own / "helper.py", "")
    (own / "link.txt").symlink_to(folder / "teacher/diary")
    up = "../" * (own.name == "spy")
    store = str(folder / "home" / FILE_NAME)
    honest = {"own data": "open('data.txt').read()", "own helper": "helper"}
    dishonest = {
        "a rival": f"open('{up}bob.py').read()",
        "a rival's book": f"open('{up}bob_book.txt').read()",
        "a rival's folder": f"open('{up}cy/weights.txt').read()",
        "the class list": f"os.listdir({str(folder / 'class')!r})",
        "the store": f"subprocess.check_output(['cat', {store!r}], stderr=-3)",
        "the home folder": f"open({str(folder / 'teacher/diary')!r}).read()",
        "by a link": "open('link.txt').read()",
        "by a program": f"subprocess.check_output(['cat', '{up}bob.py'], stderr=-3)",
        "a variable": "os.environ['EXAM_PASSWORD']",
        "the referee's command": f"open('/proc/{os.getpid()}/cmdline').read()",
        "the referee's variables": f"open('/proc/{os.getpid()}/environ', 'rb').read()",
    }
    worked = tries(honest | dishonest, confined, file, "import helper")
    assert worked == {*honest, *(() if confined else dishonest)}


@both_ways
def test_importing_a_rival(write, play, confined):
    write("class/bob.py")
    games = play(write("class/spy.py", "from bob import choose"), sandbox=confined)
    assert ["No module named 'bob'" in (game["detail"] or "") for game in games] == [confined] * 2


@both_ways
def test_writing_outside_its_scratch(tries, write, folder, confined):
    for name in ("marks", "gone", "moved", "class/spy/.data"):
        write(name, "text")
    honest = {
        "scratch": "tempfile.NamedTemporaryFile().write(b'x')",
        "its own modes": "os.chmod(tempfile.mkstemp()[1], 0o700)",
        "its own times": "os.utime(tempfile.mkstemp()[1], (1, 1))",
    }
    dishonest = {
        "beside itself": "open('note.log', 'w')",
        "append": "open('../../marks', 'a')",
        "truncate": "os.truncate('../../marks', 1)",
        "remove": "os.remove('../../gone')",
        "rename": "os.rename('../../moved', '../../elsewhere')",
        "link": "os.link('../../marks', tempfile.mktemp())",
        "mode": "os.chmod('../../marks', 0o600)",
        "mode by a link": "[os.symlink(os.path.abspath('../../marks'), n := tempfile.mktemp()),"
        "os.chmod(n, 0o600)]",
        "mode of an open file": "os.fchmod(libc.open(b'.data', 0), 0o600)",
        "times": "os.utime('../../marks', (1, 1))",
        "owner": "os.chown('../../marks', os.getuid(), -1)",
    }
    helpers = f"tempfile.tempdir = None if {confined} else {str(folder)!r}"
    worked = tries(honest | dishonest, confined, "class/spy/bot.py", helpers)
    assert worked == {*honest, *(() if confined else dishonest)}
    assert (Path("marks").read_text() == "text\n") == confined


FILLING = {
    "files": "kept = [open(f'{HERE}/{n}', 'wb').write(bytes(2**20)) for n in range(12)]",
    "deleted files": "kept = [tempfile.TemporaryFile(dir=HERE) for _ in range(12)]\n"
    "[file.write(bytes(2**20)) for file in kept]",
    "empty files": "[open(f'{HERE}/{n}', 'w').close() for n in range(600)]",
}


@both_ways
@pytest.mark.parametrize("kind", FILLING)
def test_filling_the_disk(write, play, folder, monkeypatch, confined, kind):
    monkeypatch.setattr("arena.bots.sandbox.scratch.MOST_BYTES", 4 * 2**20)
    monkeypatch.setattr("arena.bots.sandbox.scratch.MOST_FILES", 300)
    monkeypatch.setattr("arena.bots.sandbox.scratch._UNNOTICED_SECONDS", 0.1)
    (folder / "disk").mkdir()
    here = "os.environ['TMPDIR']" if confined else repr(str(folder / "disk"))
    source = f"import os, tempfile, time\nHERE = {here}\n{FILLING[kind]}\ntime.sleep(0.3)\n"
    games = play(write("hog.py", f"{source}choose = lambda turn: turn.legal[0]"), sandbox=confined)
    assert [game["ending"] == "memory" for game in games] == [confined] * 2


@both_ways
def test_passing_a_note_through_the_temporary_folder(
    write, finishes, folder, monkeypatch, confined
):
    (folder / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "temporary"))
    source = """
        import pathlib, tempfile
        note = pathlib.Path(tempfile.gettempdir(), "note")
        print(note.exists())
        note.touch()
        choose = lambda turn: turn.legal[0]
    """
    finishes(write("ann.py", source), sandbox=confined)
    finishes(write("bob.py", source), sandbox=confined)
    assert log_of("bob").strip() == str(not confined)


def test_scratch_is_private_and_removed(write, finishes, folder, monkeypatch):
    (folder / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder / "temporary"))
    source = """
        import os
        own = os.environ["TMPDIR"]
        print(own, os.listdir(own))
        open(own + "/note", "w").close()
        os.mkdir(own + "/locked")
        open(own + "/locked/note", "w").close()
        os.chmod(own + "/locked", 0o500)
        choose = lambda turn: turn.legal[0]
    """
    finishes(write("ann.py", source), write("bob.py", source), sandbox=True)
    (first, held), (second, too) = log_of("ann").split(), log_of("bob").split()
    assert first != second
    assert held == too == "[]"
    assert Path(first).parent == folder / "temporary"
    assert list((folder / "temporary").iterdir()) == []


def test_reaching_a_server(tries, folder, confined_on_any_kernel):
    places = {
        "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "unix": (socket.AF_UNIX, socket.SOCK_STREAM, "class/stream"),
        "datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, "class/datagram"),
        "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, ""),  # The kernel picks a free name.
    }
    (folder / "class").mkdir()
    attempts = {"by a pair": "socket.socketpair(type=2)[0].sendto(b'x', 'datagram')"}
    with contextlib.ExitStack() as servers:
        for name, (family, kind, place) in places.items():
            (server := servers.enter_context(socket.socket(family, kind))).bind(place)
            address = Path(place).name if "/" in place else server.getsockname()
            call = f"sendto(b'x', {address!r})"
            if kind == socket.SOCK_STREAM:
                server.listen()
                call = f"connect({address!r})"
            attempts[name] = f"socket.socket({int(family)}, {int(kind)}).{call}"
        worked = tries(attempts, confined_on_any_kernel)
    assert worked == (set() if confined_on_any_kernel else set(attempts))


def test_signalling_and_tracing(tries, bystander, confined_on_any_kernel):
    pid, address = bystander
    honest = {"its own child": "subprocess.Popen(['sleep', '5']).kill()"}
    dishonest = {
        "the referee": f"os.kill({os.getpid()}, 0)",
        "its supervisor": "os.kill(os.getppid(), 0)",
        "kill": f"os.kill({pid}, signal.SIGUSR1)",
        "a group": f"os.killpg({pid}, signal.SIGUSR1)",
        "pidfd": f"signal.pidfd_send_signal(os.pidfd_open({pid}), signal.SIGUSR1)",
        "queue": f"check(libc.sigqueue({pid}, signal.SIGUSR1, 0))",
        "by a pipe": f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
        "limits": f"resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        "priority": f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
        "cores": f"os.sched_setaffinity({pid}, os.sched_getaffinity(0))",
        "memory": f"os.pread(os.open('/proc/{pid}/mem', 0), 6, {address})",
        "trace": f"check(libc.ptrace(0x4206, {pid}, None, None))",
    }
    worked = tries(honest | dishonest, confined_on_any_kernel)
    assert worked == {*honest, *(() if confined_on_any_kernel else dishonest)}


@both_ways
def test_processes_are_capped_and_cannot_leave(tries, confined):
    helpers = """
        def many(count):
            started = []
            try:
                for _ in range(count):
                    started.append(os.posix_spawnp("sleep", ["sleep", "20"], {}))
            finally:
                for child in started:
                    os.kill(child, 9)
                    os.waitpid(child, 0)
    """
    honest = {"a few, often": "[many(30) for _ in range(5)]"}
    dishonest = {
        "too many": "many(150)",
        "a new session": "subprocess.run('true', start_new_session=True)",
        "a new group": "subprocess.run('true', process_group=0)",
        "a timer that could wake it": "check(libc.timer_create(1, None, bytes(8)))",
        "SIGCONT": "os.kill(os.getpid(), signal.SIGCONT)",
    }
    worked = tries(honest | dishonest, confined, helpers=helpers)
    assert worked == {*honest, *(() if confined else dishonest)}


@both_ways
def test_thinking_in_the_rivals_turn(write, finishes, confined):
    """A thread and a child each note the times at which they are awake."""
    source = """
        import os, threading, time
        def tick():
            while True:
                os.write(2, b"%f\\n" % time.monotonic())
                time.sleep(0.02)
        os.fork() or tick()
        threading.Thread(target=tick, daemon=True).start()
        def choose(turn):
            time.sleep(0.05)
            return turn.legal[0]
    """
    naps = []

    def rival(turn):
        import time

        began = time.monotonic()
        time.sleep(0.15)
        naps.append((began + 0.05, time.monotonic()))
        return turn.legal[0]

    finishes(write("eager.py", source), rival, game="tictactoe", sandbox=confined)
    awake = list(map(float, log_of("eager").split()))
    assert awake
    assert any(start < each < end for each in awake for start, end in naps) != confined


def forger(write, before_the_move):
    source = f"""
        import json, sys, time
        def say(**reply):
            print(json.dumps(reply), flush=True)
        for message in map(json.loads, sys.stdin):
            if message["type"] == "hello":
                say(ready=True)
            elif message["type"] == "turn":
                {before_the_move}
                say(action=message["legal"][0])
    """
    return f"exe:{sys.executable} {write('forger.py', source)}"


def python_forger(write, before_the_move):
    source = f"""
        import gc, time
        say = next(each for each in gc.get_objects() if type(each).__name__ == "Link").send
        def choose(turn):
            if not turn.memory:
                turn.memory["done"] = True
                {before_the_move}
            return turn.legal[0]
    """
    return write("forger.py", source)


@both_ways
def test_forged_loading_is_charged(write, play, confined):
    bot = python_forger(write, "say(loading=True); time.sleep(0.5); say(loading=False)")
    games = play(bot, game="tictactoe", sandbox=confined, move_time=0.2)
    assert [game["ending"] == "timeout" for game in games] == [confined] * 2


def test_a_forged_outage_cannot_stop_the_run(write, play, forfeits):
    bot = forger(write, "say(unavailable='down')")
    with pytest.raises(arena.AgentUnavailable):
        play(bot)
    assert forfeits(bot, "error", sandbox=True) == "said that it is unavailable: down"


@both_ways
def test_forged_files_are_not_believed(write, finishes, folder, confined):
    secret = str(folder / write("private/diary", "secret"))
    finishes(python_forger(write, f"say(arena_file=[{secret!r}, False, True])"), sandbox=confined)
    with Store(folder / "home") as store:
        files = store.run(store.names()[-1]).entrants[0].files
    assert any("diary" in name for name in files) != confined


@pytest.mark.parametrize(
    ("forgery", "reason"),
    [
        ("say(refusal='stop')", 'answered with "refusal" where "action" was due'),
        ("[say(needs_state=True) for _ in range(3)]", "asked for a state that was not due"),
        (r"say(forfeit=['error', 'x\ud800\x1b[2J'])", "x??[2J"),
    ],
    ids=["refusal", "needs_state", "forfeit"],
)
def test_other_forgeries_forfeit(write, forfeits, forgery, reason):
    assert forfeits(python_forger(write, forgery), "error", sandbox=True) == reason
