"""A bot's clock, kept from outside its process."""

import time

from arena.bots.usage import Activity

TICK_SECONDS = 0.02
_MOST_STRETCH = 10  # However busy the machine, a wait ends after this many times its limit.
_LONGEST_LAP = 0.25  # A referee that wakes later was held up, and so most likely was the bot.


def tick_for(seconds: float) -> float:
    """The time between readings of a clock that allows `seconds`."""
    return min(TICK_SECONDS, seconds / 10)


class Clock:
    """Counts down real time, except while the bot is ready to run and waiting for a core."""

    def __init__(self, seconds: float, complaint: str) -> None:
        self.left = seconds
        self.complaint = complaint
        self._real_left = _MOST_STRETCH * seconds + 1
        self._tick = tick_for(seconds)
        self.start()

    @property
    def expired(self) -> bool:
        return self.left <= 0 or self._real_left <= 0

    def start(self, since: float | None = None) -> None:
        self._read_at = since or time.monotonic()
        self._before: Activity | None = None
        self._uncharged = 0.0

    def until_reading(self) -> float:
        return self._read_at + min(self._tick, self.left) - time.monotonic()

    def read(self, now: Activity) -> None:
        """Charge the time since the last reading."""
        elapsed, before, self._before = self._lap(), self._before, now
        if before is None:
            self.left -= min(elapsed, 2 * self._tick)
            return
        if now.runnable:
            asleep = 0.0
        elif before.runnable:  # It may have waited for a core until just now.
            asleep = min(elapsed, self._tick)
        else:
            asleep = min(elapsed, _LONGEST_LAP)
        # Several busy threads cost no more than real time. The system counts processor time in
        # steps, though, so a step may be charged to the readings just before it.
        most = elapsed + self._uncharged
        charge = min(max(asleep, now.cpu - before.cpu), most)
        self._uncharged = min(most - charge, TICK_SECONDS)
        self.left -= charge

    def stop(self) -> None:
        self.left -= min(self._lap(), 2 * self._tick)

    def _lap(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        elapsed = self._read_at - before
        self._real_left -= min(elapsed, 1.0)
        return elapsed
