"""How this machine's cores are shared out: one to each process that plays."""

import loky


def all_cores() -> int:
    """Those that this process may use, which in a container can be fewer than there are."""
    return int(loky.cpu_count())
