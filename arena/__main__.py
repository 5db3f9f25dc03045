"""Imports the command line only once Ctrl-C is taken care of."""

import os
import sys


def main() -> None:
    try:
        from arena.interrupts import interruptible
        from arena.processes import collect_seldom

        collect_seldom()
        # Arena uses none, and looking for them reads a file of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        with interruptible():
            from arena.cli import main as command_line

            command_line.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
