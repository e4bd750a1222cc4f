import base64
import http.server
import json
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import pytest

from facekeep.api.compreface import collection, recognition
from tests.support.client import ok
from tests.support.photos import opened, orl, saved, scene, write_tree
from tests.support.processes import run

SUPPORT = Path(__file__).parents[1] / "support"
BASE = "/api/v1/recognition"


def jpeg(person, photo=1):
    return saved(scene((320, 240), (orl(person, photo), 90, 40, 1.4)), "JPEG", quality=90)


def upload(api, path, photo, **options):
    return api.post(f"{BASE}{path}", files={"file": ("image.jpg", photo)}, **options)


def fault(response):
    assert set(response.json()) == {"message", "code"}
    return response.status_code, response.json()["code"]


def python_client(folder):
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", folder]
    subprocess.run(
        [*install, "compreface-sdk==0.6.0", "urllib3<2"], check=True, capture_output=True
    )
    return [sys.executable, "-S", shutil.copy(SUPPORT / "compreface_sdk.py", folder)]


def javascript_client(folder):
    if not shutil.which("npm"):
        pytest.skip("needs Node")
    install = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", folder]
    subprocess.run([*install, "@exadel/compreface-js-sdk@1.0.0"], check=True, capture_output=True)
    return ["node", shutil.copy(SUPPORT / "compreface_sdk.mjs", folder)]


@pytest.mark.parametrize("client", [python_client, javascript_client])
def test_compreface_s_own_clients_work_unchanged(start_server, database_url, tmp_path, client):
    command = client(tmp_path / "client")
    server = start_server(database_url=database_url, backends="sface")
    write_tree(tmp_path, {"known.jpg": jpeg(1), "again.jpg": jpeg(1, 3), "stranger.jpg": jpeg(2)})
    key = server.api.new_key("manage", "home")["key"]
    done = subprocess.run(
        [*command, server.url, key, "."], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    out = json.loads(done.stdout.splitlines()[-1])  # the client prints lines of its own
    [known], [stranger] = out["known"]["result"], out["stranger"]["result"]
    assert set(known) == {"box", "landmarks", "embedding", "subjects"}
    assert known["subjects"][0]["subject"] == stranger["subjects"][0]["subject"] == "Ada Lovelace"
    assert known["subjects"][0]["similarity"] >= 0.9 > 0.4 > stranger["subjects"][0]["similarity"]
    assert out["verified"]["result"][0]["similarity"] >= 0.9
    assert out["compared"]["result"][0]["face_matches"][0]["similarity"] < 0.4
    assert out["detected"]["result"][0]["box"]["probability"] > 0.9
    assert out["faces"]["faces"] == [out["added"]] == [out["deleted"]]
    assert (out["renamed"], out["subjects"]) == (
        {"updated": True},
        {"subjects": ["Ada Lovelace", "Cy"]},
    )
    assert out["cleared"] == {"deleted": 1}
    assert [gallery["name"] for gallery in server.api.read("/galleries")["items"]] == ["home"]


def test_double_take_s_requests(api):
    recognize = "/recognize?face_plugins=undefined&det_prob_threshold=0.8"
    assert ok(upload(api, recognize, jpeg(1)))["result"][0]["subjects"] == []
    assert set(ok(upload(api, "/faces?subject=ada", jpeg(1)), 201)) == {"image_id", "subject"}
    [face], [native] = ok(upload(api, recognize, jpeg(1, 3)))["result"], api.identify(jpeg(1, 3))
    assert face["subjects"][0]["similarity"] >= 0.6
    assert face["box"]["x_max"] - face["box"]["x_min"] == pytest.approx(
        1.43 * native["box"]["width"], abs=2
    )
    empty = upload(api, recognize, saved(scene((99, 99))))
    assert ok(empty, 400) == {"message": "No face is found in the given image", "code": 28}
    assert [ok(api.delete(f"{BASE}/faces?subject=ADA"))["deleted"] for _ in range(2)] == [1, 0]


def test_viseron_s_requests_always_have_a_first_subject_even_with_an_identify_key(api):
    recognize = "/recognize?&limit=0&det_prob_threshold=0.8&prediction_count=1&status=False"
    api.enrol("Ada", jpeg(1))
    assert ok(api.get(f"{BASE}/subjects/", headers={"content-type": "application/json"})) == {
        "subjects": ["Ada"]
    }
    limited = {"x-api-key": api.new_key("identify", "default")["key"]}
    for headers, shown in (({}, "Ada"), (limited, "unknown")):
        [subject] = ok(upload(api, recognize, jpeg(2), headers=headers))["result"][0]["subjects"]
        assert (subject["subject"], subject["similarity"] < 0.4) == (shown, True)
    assert (
        ok(upload(api, recognize, jpeg(1, 3), headers=limited))["result"][0]["subjects"][0][
            "subject"
        ]
        == "Ada"
    )


def test_roles_apply_on_every_route(api):
    limited = api.new_key("identify", "default")["key"]
    for route in (*collection.router.routes, *recognition.router.routes):
        [method], url = route.methods, "/api/v1" + re.sub(r"\{.*\}", str(uuid4()), route.path)
        none, wrong, low = (
            fault(api.request(method, url, headers={"x-api-key": k})) for k in ("", "x", limited)
        )
        assert (none, wrong) == ((400, 20), (404, 10)), url
        managing = route in collection.router.routes or "embeddings/faces" in url
        assert (low == (404, 10)) is managing, url


def test_errors_have_compreface_s_codes(api):
    pair = saved(scene((500, 300), (orl(1), 20, 60, 1.5), (orl(2), 250, 80, 1.5)))
    ok(api.post(f"{BASE}/subjects", json={"subject": "Ada"}), 201)
    assert [
        fault(response)
        for response in (
            upload(api, "/faces?subject=x", pair),
            upload(api, "/faces", jpeg(1)),
            upload(api, "/recognize?limit=-1", jpeg(1)),
            upload(api, "/recognize?det_prob_threshold=2", jpeg(1)),
            api.post(f"{BASE}/recognize", json={"file": "not base64!"}),
            api.post(f"{BASE}/recognize", files={"other": b"x"}),
            api.post(f"{BASE}/subjects", json={"subject": "ada"}),
            api.post(f"{BASE}/subjects", json={"subject": "a/b"}),
            api.post(f"{BASE}/subjects", json={}),
            api.delete(f"{BASE}/subjects/nobody"),
            api.delete(f"{BASE}/faces/nothing"),
            api.delete(f"{BASE}/faces"),
            api.delete(f"{BASE}/subjects/#1"),
            api.get(f"{BASE}/recognize"),
        )
    ] == [
        *((400, code) for code in (31, 33, 26, 28, 21, 34, 43, 36, 5)),
        *((404, 42), (404, 44), (400, 26), (400, 26), (404, 0)),
    ]


def test_embeddings_pages_pictures_and_merging_renames(api):
    faces = api.enrol_orl([1, 2], photos=(1, 2))
    page = api.read(f"{BASE}/faces", page=1, size=3)
    assert (page["faces"], page["total_pages"]) == (
        [{"image_id": faces[3]["id"], "subject": "s2"}],
        2,
    )
    assert opened(api.get(f"{BASE}/faces/{faces[0]['id']}/img").content).size == (256, 256)
    body = {"file": base64.b64encode(orl(2, 3)).decode()}
    answer = ok(
        api.post(
            f"{BASE}/recognize?face_plugins=calculator&status=true&detect_faces=false", json=body
        )
    )
    [face] = answer["result"]
    assert (
        set(face["execution_time"]) == set(answer["plugins_versions"]) == {"detector", "calculator"}
    )
    probes = {"embeddings": [[1.0] * 128, face["embedding"]]}
    junk, real = ok(api.post(f"{BASE}/embeddings/recognize", json=probes))["result"]
    assert real["similarities"] == face["subjects"]
    assert junk["similarities"][0]["similarity"] < 0.4 < real["similarities"][0]["similarity"]
    ranked = ok(api.post(f"{BASE}/embeddings/faces/{faces[2]['id']}/verify", json=probes))["result"]
    assert ranked[0]["embedding"] == face["embedding"]
    ok(api.put(f"{BASE}/subjects/s1", json={"subject": "s2"}))
    assert api.read("/people/s2")["faces"] == 4


@pytest.fixture
def compreface():
    """Speaks the protocol, three examples to a page. One photo was not kept."""
    photos = {str(uuid4()): (f"Zoë {p}", jpeg(p, n)) for p in (1, 2) for n in (1, 2)} | {
        "lost": ("Zoë 1", b"")
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            url, status = urlsplit(self.path), 200
            if self.headers["x-api-key"] != "theirs":
                status, body = 404, b'{"message": "not found", "code": 10}'
            elif url.path.endswith("/img"):
                body = photos[url.path.split("/")[-2]][1]
            elif url.path == f"{BASE}/subjects":
                body = json.dumps({"subjects": ["Zoë 1", "Zoë 2", "No photo"]}).encode()
            else:
                start = 3 * int(parse_qs(url.query)["page"][0])
                faces = [{"image_id": id, "subject": name} for id, (name, _) in photos.items()]
                body = json.dumps(
                    {"faces": faces[start : start + 3], "total_pages": 2, "total_elements": 5}
                ).encode()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_running_compreface_is_copied_and_copying_again_is_safe(
    compreface, weights, database_url, api
):
    environment = weights | {"FACEKEEP_DATABASE_URL": database_url}
    assert (
        "recognition service"
        in run(environment, "from-compreface", compreface, "--key", "wrong").stderr
    )
    for summary in ("4 added, 0 already there, 1 skipped", "0 added, 4 already there, 1 skipped"):
        report = run(environment, "from-compreface", compreface, "--key", "theirs").stdout
        assert summary in report
        assert "Zoë 1/lost: CompreFace did not keep this photo" in report
    assert api.names() == ["No photo", "Zoë 1", "Zoë 2"]
    assert api.who(orl(2, 3)) == "Zoë 2"
