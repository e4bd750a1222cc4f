"""Drives CompreFace's own Python client, in its own environment: URL KEY PHOTO_FOLDER."""

import json
import sys

from compreface import CompreFace

host, _, port = sys.argv[1].rpartition(":")
key, folder = sys.argv[2:]
client = CompreFace(host, port, {"det_prob_threshold": 0.8, "limit": 0, "status": False})
recognition = client.init_face_recognition(key)
faces, subjects = recognition.get_face_collection(), recognition.get_subjects()
known, again, stranger = (f"{folder}/{name}.jpg" for name in ("known", "again", "stranger"))
out = {"added": faces.add(known, "Ada Lovelace")}
out["known"] = recognition.recognize(again, {"face_plugins": "landmarks,calculator,age"})
out["stranger"] = recognition.recognize(stranger)
out["verified"] = faces.verify(again, out["added"]["image_id"])
out["compared"] = client.init_face_verification(key).verify(known, stranger)
out["detected"] = client.init_face_detection(key).detect(known)
out["faces"] = faces.list()
subjects.add("Bo")
out["renamed"] = subjects.update("Bo", "Cy")
out["subjects"] = subjects.list()
out["deleted"] = faces.delete(out["added"]["image_id"])
subjects.delete("Cy")
out["cleared"] = subjects.delete_all()
print(json.dumps(out))
