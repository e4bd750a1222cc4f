"""A client with the calls that most tests make."""

from urllib.parse import quote

from fastapi.testclient import TestClient

from facekeep import background
from facekeep.api.application import create_app
from facekeep.cameras.supervisor import Supervisor
from facekeep.events.recorder import Recorder
from tests.support.photos import orl

KEY = "test-admin-key"


class Api:
    def __init__(self, http, service=None, recorder=None, supervisor=None):
        self.http, self.service, self.recorder = http, service, recorder
        self.supervisor = supervisor

    @classmethod
    def in_process(cls, service):
        recorder = Recorder(service.settings, service.database)
        supervisor = Supervisor(service, recorder)
        app = create_app(service, recorder, supervisor, KEY)
        return cls(TestClient(app, headers={"X-API-Key": KEY}), service, recorder, supervisor)

    def step(self):
        """Does one step of one job, and says whether there was any."""
        return background.job_runner(self.service).step()

    def in_background(self):
        return background.running(self.service, self.recorder, self.supervisor)

    def __getattr__(self, name):
        return getattr(self.http, name)

    def send(self, path, image, **fields):
        return self.http.post(path, files={"image": ("photo", image)}, data=fields)

    def read(self, path, **query):
        return ok(self.http.get(path, params=query))

    def enrol(self, person, image, **fields):
        return ok(self.send("/faces", image, person=person, **fields), 201)

    def enrol_orl(self, people, photos=(1,), **fields):
        return [self.enrol(f"s{p}", orl(p, photo), **fields) for p in people for photo in photos]

    def enrol_embedding(self, person, embedding, **fields):
        body = {
            "person": person,
            "embedding": embedding.tolist(),
            "model": self.read("/me")["model"],
        }
        return ok(self.http.post("/faces", json=body | fields), 201)

    def identify(self, image, **fields):
        return ok(self.send("/identify", image, **fields))["faces"]

    def who(self, image, **fields):
        [face] = self.identify(image, **fields)
        return face["person"]

    def names(self, **query):
        return [person["name"] for person in self.read("/people", limit=1000, **query)["items"]]

    def new_key(self, role, *galleries):
        return ok(self.http.post("/keys", json={"role": role, "galleries": galleries}), 201)

    def start_import(self, archive, **fields):
        return ok(self.http.post("/imports", files={"archive": archive}, data=fields), 202)

    def finish(self, job):
        while self.step():
            pass
        return self.read(f"/jobs/{job['id']}", gallery=job["gallery"])


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def problem(response, status, code):
    body = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (body["status"], body["code"]) == (status, code), body
    return body


def person_path(name):
    return f"/people/{quote(name, safe='')}"
