"""Against a real ntfy, and an SMTP server."""

import email
import email.policy
from types import SimpleNamespace

import httpx
import pytest
from aiosmtpd.controller import Controller

from tests.support.client import ok, problem
from tests.support.photos import orl
from tests.support.receivers import free_port, ntfy
from tests.support.visits import deliver, waiting

NAME = "<b>Zoë</b> *&* :smile:"


@pytest.fixture
def api(api):
    api.enrol(NAME, orl(1))
    ok(api.patch("/galleries/default", json={"event_pictures": True}))
    return api


def test_a_visit_reaches_ntfy_with_its_picture_even_after_an_outage(api, tmp_path):
    server = ntfy(tmp_path)
    added = api.post("/notifiers", json={"url": server.url})
    api.identify(orl(1, 3), camera="front door")
    deliver(api, lambda: api.read("/notifiers")["items"][0]["last_error"])
    listed = api.get("/notifiers")
    with server:
        deliver(api, lambda: waiting(api, "notifiers") == [0])
        [message] = server.messages()
        picture = httpx.get(message["attachment"]["url"]).content
    assert (message["message"], api.who(picture)) == (f"{NAME} is at the front door", NAME)
    assert "icon" not in message
    assert "cannot be reached" in listed.text
    assert "s3cret" not in added.text + listed.text + api.get("/deliveries").text


def test_a_server_that_takes_no_picture_still_gets_the_alert(api, tmp_path):
    with ntfy(tmp_path, attachments=False) as server:
        ok(api.post("/notifiers", json={"url": server.url}), 201)
        api.identify(orl(1, 3), camera="gate")
        deliver(api, lambda: waiting(api, "notifiers") == [0])
        [message] = server.messages()
    assert message["message"].endswith("is at the gate (the picture was refused)")


def test_a_name_stays_text_in_an_e_mail(api):
    mails = []

    async def keep(server, session, envelope):
        mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    smtp = Controller(
        SimpleNamespace(handle_DATA=keep), "127.0.0.1", free_port(), server_hostname="x"
    )
    smtp.start()
    try:
        url = f"mailto://127.0.0.1:{smtp.port}?from=door@example.com&to=me@example.com&format=html"
        ok(api.post("/notifiers", json={"url": url}), 201)
        api.identify(orl(1, 3), camera="gate")
        deliver(api, lambda: mails)
    finally:
        smtp.stop()
    html = mails[0].get_body(["html"]).get_content()
    assert ("&lt;b&gt;Zoë" in html, "<b>" in html) == (True, False)
    [picture] = (part for part in mails[0].walk() if part.get_content_type() == "image/jpeg")
    assert api.who(picture.get_content()) == NAME


@pytest.mark.parametrize(
    "url",
    [
        "",
        "s3cret",
        "nothing://s3cret",
        "tgram://s3cret",
        "ntfy://a/\0",
        "ntfy://127.0.0.1:9/s3cret/b?mode=private",
    ],
)
def test_a_wrong_address_is_refused_without_being_quoted(api, url):
    assert "s3cret" not in str(
        problem(api.post("/notifiers", json={"url": url}), 422, "invalid_input")
    )


def test_only_an_admin_has_to_do_with_notifiers(api):
    manager = {"X-API-Key": api.new_key("manage", "default")["key"]}
    for method, path in (("POST", "/notifiers"), ("GET", "/notifiers"), ("GET", "/deliveries")):
        problem(api.request(method, path, headers=manager), 403, "forbidden")
