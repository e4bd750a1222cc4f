"""The main journey in Firefox, through Selenium."""

import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.photos import orl, orl_tree, zipped

QUIET = {  # or else Firefox calls its makers as it starts
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


PICKER = "main:not([inert]) input[type=file][accept]"


class Firefox:
    def __init__(self, driver, folder):
        self.driver, self._folder = driver, folder

    def until(self, step):
        """Tries again while the page is being drawn."""
        waiting = WebDriverWait(self.driver, 30, 0.05, ignored_exceptions=[WebDriverException])
        return waiting.until(lambda _: step() is not False)

    def see(self, text):
        self.until(lambda: text in self.driver.find_element(By.TAG_NAME, "body").text)

    def press(self, text):
        xpath = f"(//button | //a | //label//span | //strong)[. = '{text}']"
        self.until(lambda: self.last(xpath).click())

    def type(self, text):
        xpath = "//form//input[not(@type) or @type = 'password']"
        self.until(lambda: self.last(xpath).send_keys(text + Keys.ENTER))

    def choose(self, name, data):
        (path := self._folder / name).write_bytes(data)
        self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, PICKER).send_keys(str(path)))

    def last(self, xpath):
        live = f"({xpath}[not(ancestor::*[@inert or @hidden])])[last()]"
        return self.driver.find_element(By.XPATH, live)


@pytest.fixture
def firefox(server, tmp_path):
    program, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.get(f"{server.url}/#/identify")
        yield Firefox(browser, tmp_path)


def test_enrol_correct_go_back_import_and_make_a_key(firefox, server):
    firefox.type(server.key)
    firefox.see("Drop or paste a photo")
    firefox.choose("one.pgm", orl(1))
    firefox.press("Enrol this face")
    firefox.type("Bob")
    firefox.press("Correct the name")
    firefox.press("Rename the person")
    firefox.type("Ada")
    firefox.see("This face is now Ada")
    firefox.until(lambda: firefox.last("//*[contains(@class, 'candidates')]/a").click())
    firefox.see("Add photos")
    firefox.choose("two.pgm", orl(1, 3))
    firefox.see("2 faces")
    firefox.press("Rename")
    firefox.driver.back()
    firefox.see("Recognised")
    assert firefox.driver.find_elements(By.TAG_NAME, "dialog") == []

    firefox.press("Import")
    firefox.see("Drop a folder")
    firefox.choose("staff.zip", zipped(orl_tree([2, 3], [1, 2])))
    firefox.see("This would make 2 new people")
    firefox.press("Import")
    firefox.see("4 added")
    firefox.press("Health")
    firefox.see("pass the cut")

    firefox.press("Admin")
    firefox.press("New key")
    firefox.press("default")
    firefox.press("Create")
    firefox.press("Copy")
    firefox.see("Copied.")
    assert server.api.names() == ["Ada", "s2", "s3"]
    assert len(server.api.read("/keys")["items"]) == 1
