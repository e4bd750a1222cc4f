"""One real service and one Chromium serve all of the console's tests."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.client import ok
from tests.support.console import sign_in
from tests.support.photos import orl, saved, scene
from tests.support.processes import ONE_THREAD, Server

FLAGS = [
    "--disable-gpu",
    "--disable-background-networking",
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def database_url(new_database):
    return new_database()


@pytest.fixture(scope="package")
def running(weights, database_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    settings = {"FACEKEEP_DATA_DIR": str(folder / "data"), "FACEKEEP_DATABASE_URL": database_url}
    server = Server(weights | ONE_THREAD | settings, folder / "server.log")
    try:
        yield server.ready()
    finally:
        server.stop()


@pytest.fixture
def server(running):
    """Without any gallery or key."""
    yield running
    for name in {"default", *(one["name"] for one in running.api.read("/galleries")["items"])}:
        assert running.api.delete(f"/galleries/{name}").status_code in (204, 404)
    for key in running.api.read("/keys")["items"]:
        ok(running.api.delete(f"/keys/{key['id']}"), 204)


@pytest.fixture(scope="package")
def webcam(tmp_path_factory):
    file = tmp_path_factory.mktemp("webcam") / "camera.mjpeg"
    file.write_bytes(saved(scene((640, 480), (orl(1, 3), 200, 100, 2)), "JPEG", quality=95))
    return file


@pytest.fixture(scope="package")
def chromium(webcam):
    programs = ("chromium-headless-shell", "chromium", "google-chrome")  # the lightest first
    if not (program := next(filter(None, map(shutil.which, programs)), None)):
        pytest.skip("needs Chromium on PATH")
    flags = [*FLAGS, f"--use-file-for-fake-video-capture={webcam}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(server, chromium):
    """Signed in as the admin."""
    faults, urls = [], []
    page = chromium.new_page(has_touch=True, permissions=["clipboard-read", "clipboard-write"])
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    headers = page.goto(f"{server.url}/#/identify").headers
    assert "default-src 'none'" in headers["content-security-policy"]
    sign_in(page, server.key)
    expect(page.get_by_role("heading", name="Identify")).to_be_visible()
    yield page
    page.close()
    assert not faults
    assert all(url.removeprefix("blob:").startswith(server.url) for url in urls)
    assert server.key not in "".join(urls) + server.log.read_text()
