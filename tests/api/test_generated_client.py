import os
import subprocess
import sys

from tests.support import assets
from tests.support.photos import orl, write_tree

PROGRAM = """
import importlib, pkgutil, sys
import generated
for module in pkgutil.walk_packages(generated.__path__, "generated."):
    importlib.import_module(module.name)

from generated import AuthenticatedClient, models
from generated.api.faces import enrol, get_crop
from generated.api.recognition import identify
from generated.types import File

client = AuthenticatedClient(*sys.argv[1:])
photo = lambda name: File(open(name, "rb"), name)
form = models.EnrolFilesEnrolment(person="Ada", image=photo("1.pgm"))
face = enrol.sync(client=client, body=form)
answer = identify.sync(client=client, body=models.IdentifyFilesProbe(image=photo("2.pgm")))
print(answer.faces[0].person, get_crop.sync(face.id, client=client).payload.read(2).hex())
"""


def test_a_generated_client_enrols_identifies_and_gets_a_crop(start_server, database_url, tmp_path):
    server = start_server(database_url=database_url, backends="sface")
    tools = assets.installed("openapi-python-client==0.29.1")
    document = server.api.get("/openapi.json").content
    write_tree(tmp_path, {"api.json": document, "1.pgm": orl(1), "2.pgm": orl(1, 3)})
    environment = os.environ | {"PYTHONPATH": str(tools), "PATH": f"{tools / 'bin'}:{os.defpath}"}

    def python(*arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    options = ["--path=api.json", "--output-path=generated", "--meta=none"]
    assert "WARNING" not in python("-m", "openapi_python_client", "generate", *options)
    assert python("-c", PROGRAM, server.url, server.key) == "Ada ffd8\n"


def test_compreface_s_routes_allow_the_headers_that_browsers_clients_send(api):
    asked = "x-api-key, x-requested-with, cache-control, range"
    headers = {"Origin": "http://app.test", "Access-Control-Request-Method": "POST"}
    answer = api.options(
        "/api/v1/recognition/recognize", headers=headers | {"Access-Control-Request-Headers": asked}
    )
    assert (answer.status_code, answer.headers["access-control-allow-headers"]) == (200, asked)
