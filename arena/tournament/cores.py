"""How this machine's cores are shared out: one to each process that plays."""

import loky

# Libraries that spread over all the cores would fight for those of the other workers.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def all_cores() -> int:
    """Those that this process may use, which in a container can be fewer than there are."""
    return int(loky.cpu_count())
