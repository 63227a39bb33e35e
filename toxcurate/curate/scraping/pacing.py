"""Asking a site no faster than it likes, retrying what may pass, and leaving it alone once it objects."""

import ipaddress
import random
import time
from collections.abc import Callable
from typing import TypeVar

from toxcurate.curate.scraping.failures import FetchError
from toxcurate.progress import say
from toxcurate.schemas.addresses import YOUTUBE

# YouTube is reported to allow a guest about 300 videos an hour.
YOUTUBE_PAUSE_SECONDS, OTHER_PAUSE_SECONDS = 15.0, 2.0
RETRY_WAITS_SECONDS = (1.0, 4.0)
_REQUEST_PAUSE_SHARE = 0.05  # 0.75 s between the requests that make up one YouTube video
# Sites also refuse without saying why, and every video would then fail in turn.
_MOST_FAILURES_IN_A_ROW = 5

Result = TypeVar("Result")


class Pacer:
    def __init__(self, pause: float | None) -> None:
        self._pause = pause
        self._next_turn: dict[str, float] = {}
        self._blocked: dict[str, str] = {}
        self._failures: dict[str, int] = {}

    def pause(self, site: str) -> float:
        if self._pause is not None:
            return self._pause
        if _is_this_machine(site):
            return 0.0
        return YOUTUBE_PAUSE_SECONDS if site == YOUTUBE else OTHER_PAUSE_SECONDS

    def request_pause(self, site: str) -> float:
        return min(self.pause(site), YOUTUBE_PAUSE_SECONDS) * _REQUEST_PAUSE_SHARE

    def wait_turn(self, site: str) -> None:
        """The time that the last video took counts towards the pause."""
        if (wait := self._next_turn.get(site, 0.0) - time.monotonic()) > 0:
            time.sleep(wait)
        self._next_turn[site] = time.monotonic() + self.pause(site) * random.uniform(2 / 3, 4 / 3)

    def give_turn_back(self, site: str) -> None:
        """Lets the next request go at once, because the last one turned out not to be for a video."""
        self._next_turn.pop(site, None)

    def is_blocked(self, site: str) -> bool:
        return site in self._blocked

    def note(self, site: str, error: FetchError) -> None:
        if error.nature == "passing":
            self._failures[site] = self._failures.get(site, 0) + 1
        if error.nature == "block" or self._failures.get(site, 0) >= _MOST_FAILURES_IN_A_ROW:
            self._blocked.setdefault(site, error.reason)

    def attempt(self, site: str, work: Callable[[], Result]) -> Result:
        if site in self._blocked:
            detail = f"Not tried, after {site} failed ({self._blocked[site]}). Run the command again later."
            raise FetchError("not-tried", "block", detail)
        waits = iter(RETRY_WAITS_SECONDS)
        while True:
            try:
                result = work()
            except FetchError as error:
                if error.nature != "passing" or (wait := next(waits, None)) is None:
                    self.note(site, error)
                    raise
                say(f"{site} failed ({error.reason}). Trying again in {wait:g} s.")
                time.sleep(wait)
            else:
                self._failures.pop(site, None)
                return result


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
