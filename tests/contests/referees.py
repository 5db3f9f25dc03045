"""What the tests of outside referees share."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

BIDDING = Path(__file__).with_name("bidding")
PYTHON = f"{shlex.quote(sys.executable)} -S"


def needs(*programs):
    missing = [program for program in programs if shutil.which(program) is None]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755 if text.startswith("#!") else 0o644)


def cpp_bot(margin):
    return f"#define MARGIN {margin}\n{(BIDDING / 'bot.cpp').read_text()}"


def table(result):
    return [(each.agent, each.wins, each.forfeits) for each in result.standings]
