"""What a person does in the console, with Playwright."""

import base64
from contextlib import contextmanager

from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 700}


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def become(page, key):
    press(page, "Sign out")
    sign_in(page, key)
    visit(page, "Identify")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def dialog(page):
    return page.locator("dialog").last


def tray(page):
    return page.get_by_label("Activity")


def visit(page, name):
    link = page.get_by_role("navigation").get_by_role("link", name=name)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    expect(page.locator("main:not([inert]) h1")).to_be_visible()


def open_person(page, name):
    visit(page, "People")
    page.get_by_role("link", name=name).first.click()
    expect(page.locator("h1")).to_contain_text(name)


def choose(page, button, *files, name="photo"):
    """Several files are numbered after `name`."""
    names = [name] if len(files) == 1 else [f"{name}{n + 1}" for n in range(len(files))]
    with page.expect_file_chooser() as chooser:
        press(page, button)
    kind = "application/octet-stream"
    chooser.value.set_files(
        [{"name": n, "mimeType": kind, "buffer": d} for n, d in zip(names, files, strict=True)]
    )


def choose_folder(page, folder, button="Choose a folder"):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(folder)


def give(page, event, data):
    page.evaluate(
        """([kind, text]) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
            transfer.items.add(new File([bytes], "photo"));
            dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: transfer })
                                          : new ClipboardEvent(kind, { clipboardData: transfer }));
        }""",
        [event, base64.b64encode(data).decode()],
    )


def answer(page, name):
    dialog(page).get_by_role("combobox").or_(dialog(page).get_by_role("textbox")).first.fill(name)
    page.keyboard.press("Enter")


@contextmanager
def delayed(page, method, path, after=0):
    """Holds back a request, the first after so many, until the block ends.

    Gives a function that waits for it to be sent. The real service then answers it.
    """
    held, seen = [], []

    def hold(route):
        if route.request.method == method:
            seen.append(route)
        if route.request.method == method and len(seen) == after + 1:
            held.append(route)
        else:
            route.continue_()

    def sent():
        for _ in range(1200):
            if held:
                return
            page.wait_for_timeout(25)
        raise AssertionError(f"{method} {path} was never sent")

    page.route(lambda url: f"/{path}" in url and "/console/" not in url, hold)
    yield sent
    held[0].continue_()


def warns_before_unload(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")
