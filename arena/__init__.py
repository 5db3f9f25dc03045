"""Train game-playing agents, pit them against each other, and trust the table.

`__init__.pyi` lists the public API; every submodule but `testing` and `gym` is internal. Each name
is imported on first use, so that listing plugins loads neither NumPy nor Numba.
"""

import os

import lazy_loader

# Whichever plugin imports pygame first, its banner must stay out of the results.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Or, once anything has been drawn, SDL would turn SIGTERM into an event that nobody reads.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
