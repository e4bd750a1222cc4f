"""The console in a real browser. An action lasts until its last request has been answered."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.console import press, sign_in
from tests.support.processes import Server

QUIET_SECONDS = 0.7  # longer than the pause between two looks at a job


class Console:
    def __init__(self, page: Page, url: str) -> None:
        self._page, self._url, self._open, self._last = page, url, 0, 0.0
        page.on("request", lambda request: self._count(request, 1))
        for event in ("requestfinished", "requestfailed"):
            page.on(event, lambda request: self._count(request, -1))

    def _count(self, request, change: int) -> None:
        if request.url.startswith(self._url):
            self._open, self._last = self._open + change, time.perf_counter()

    def _seconds(self, action: Callable[[], object]) -> float:
        started = self._last = time.perf_counter()
        action()
        while self._open or time.perf_counter() - self._last < QUIET_SECONDS:
            self._page.wait_for_timeout(10)
        return self._last - started

    def show(self, gallery: str, page: str) -> float:
        self._seconds(lambda: self._page.goto(f"{self._url}/#/admin"))
        return self._seconds(lambda: self._page.goto(f"{self._url}/#/{page}?gallery={gallery}"))

    def choose(self, gallery: str, button: str, files: Path | list[Path]) -> float:
        self.show(gallery, "identify")
        with self._page.expect_file_chooser() as chooser:
            press(self._page, button)
        return self._seconds(lambda: chooser.value.set_files(files))


@contextmanager
def opened(server: Server) -> Iterator[Console]:
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(server.url)
        sign_in(page, server.key)
        page.get_by_role("navigation").wait_for()
        page.wait_for_load_state("networkidle")
        yield Console(page, server.url)
