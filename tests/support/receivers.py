"""Real peers on loopback: a webhook's receiver, an MQTT broker, and cameras."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.processes import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def self_signed(folder):
    """A certificate for 127.0.0.1, with its key beside it."""
    file = folder / "camera.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=camera"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", file.with_suffix(".key")]
    subprocess.run([*command, "-out", file], check=True, capture_output=True)
    return file


class Listener(ThreadingHTTPServer):
    request_queue_size = 256


class Http:
    """Answers each request with `self.answer(handler)`."""

    def __init__(self, certificate=None):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with suppress(OSError):
                    outer.answer(self)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.closed = threading.Event()
        self._server = Listener(("127.0.0.1", 0), Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class Receiver(Http):
    """With a `status` of None it hangs."""

    def __init__(self, status=204, location=None, seconds=0, **headers):
        self.status, self.seconds, self.requests = status, seconds, []
        self.headers = {"Location": location} if location else headers
        self.times = []
        super().__init__()

    def answer(self, handler):
        body, status = handler.rfile.read(int(handler.headers["content-length"] or 0)), self.status
        self.requests.append((dict(handler.headers), body))
        self.times.append(time.monotonic())
        if status is None:
            self.closed.wait()
            return
        time.sleep(self.seconds)
        handler.send_response(status)
        for name, value in self.headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.requests]

    @property
    def events(self):
        return [(event["type"], event["data"]["person"]) for event in self.bodies]


class Program:
    """A server that listens on `port` once it is up, and can be restarted."""

    def __init__(self, name, folder, configuration, *options):
        if not (program := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip(f"needs {name} on PATH")
        self.port, file = free_port(), folder / f"{name}.yml"
        file.write_text(configuration.format(port=self.port))
        self._command, self._folder = [program, *options, file], folder

    def __enter__(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self._command, cwd=self._folder, **quiet)
        eventually(self._listens)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def _listens(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))


def mosquitto(folder):
    return Program("mosquitto", folder, "listener {port} 127.0.0.1\nallow_anonymous true\n", "-c")


class Subscriber:
    def __init__(self, port):
        self.messages, ready = [], threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, m: self.messages.append((m.topic, _read(m.payload)))
        client.on_subscribe = lambda *_: ready.set()
        client.connect("127.0.0.1", port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert ready.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def under(self, prefix, suffix=""):
        return [
            (at, body)
            for at, body in self.messages
            if at.startswith(prefix) and at.endswith(suffix)
        ]

    @property
    def events(self):
        return [body for _, body in self.under("facekeep/", "/event")]

    def last(self, topic):
        return dict(self.messages).get(topic)

    def say(self, status):
        """As Home Assistant does when it starts and stops."""
        self._client.publish("homeassistant/status", status, qos=1).wait_for_publish()


def _read(payload):
    return json.loads(payload) if payload.startswith(b"{") else payload


def ntfy(folder, attachments=True):
    settings = f"base-url: http://127.0.0.1:{{port}}\nattachment-cache-dir: {folder}/attachments\n"
    program = Program(
        "ntfy", folder, "listen-http: 127.0.0.1:{port}\n" + settings * attachments, "serve", "-c"
    )
    program.url = f"ntfy://127.0.0.1:{program.port}/s3cret-topic?mode=private"

    def messages():
        answer = httpx.get(f"http://127.0.0.1:{program.port}/s3cret-topic/json?poll=1")
        return [json.loads(line) for line in answer.text.splitlines()]

    program.messages = messages
    return program
