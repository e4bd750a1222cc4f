"""A Python client for a running Facekeep service. It loads no NumPy, OpenCV or ONNX.

from facekeep.client import Client

client = Client("http://127.0.0.1:8000", key)
client.enrol("Grace Hopper", "grace.jpg")
print(client.identify("party.jpg").faces[0].person)
"""

from facekeep.client.client import Client
from facekeep.client.errors import ApiError
from facekeep.client.events import Stream, verified_event

__all__ = ["ApiError", "Client", "Stream", "verified_event"]
