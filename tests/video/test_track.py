import socket
import tempfile

import numpy as np
import pytest
from PIL import Image, ImageFilter

from tests.support.client import ok, problem
from tests.support.clips import filmed, frame_at, shot
from tests.support.oracle import dump
from tests.support.photos import centre, orl, saved


def send(api, source, **fields):
    """A clip, or a list of frames."""
    is_clip = isinstance(source, bytes)
    files = [("video", source)] if is_clip else [("image", saved(frame)) for frame in source]
    return api.post("/track", files=files, data=fields)


def tracks(api, source, **fields):
    return ok(send(api, source, **fields))["tracks"]


def people(found):
    return [track["person"] for track in found]


@pytest.mark.parametrize(
    ("format", "codec", "rotation"),
    [
        ("mp4", "libx264", 0),
        ("mov", "libx264", 90),
        ("mp4", "libx265", -90),
        ("mov", "libx265", 180),
        ("webm", "libvpx", 0),
        ("webm", "libvpx-vp9", 0),
        ("matroska", "libx264", 0),
        ("mjpeg", "mjpeg", 0),
        ("mpjpeg", "mjpeg", 0),
        ("avi", "mjpeg", 0),
    ],
)
def test_every_kind_of_clip_gives_the_same_track(api, format, codec, rotation):
    api.enrol_orl([1, 2])
    frames = [shot((1, 300))] * 9
    [still] = api.identify(saved(frames[0]))
    [track] = tracks(api, filmed(frames, format, codec, 25, rotation))
    assert (track["person"], track["start"], track["end"]) == ("s1", 0, 0.32)
    assert abs(centre(track["box"]) - centre(still["box"])).max() < 5
    assert set(track) > set(still)
    assert track["score"] == pytest.approx(still["score"], abs=0.08)


def test_two_who_cross_are_not_swapped(api):
    api.enrol_orl([1])
    steps = np.linspace(0, 350, 33)
    walk = [shot((1, left), (2, 350 - left)) for left in steps]
    clip = filmed([*walk, *[shot((1, 350))] * 16])
    found = {track["person"]: track for track in tracks(api, clip)}
    assert len(tracks(api, clip)) == 2
    assert (found["s1"]["start"], found["s1"]["end"]) == (0, 6)
    assert (found[None]["start"], found[None]["end"]) == (0, 4)


def test_a_cut_does_not_join_two_people_in_the_same_place(api):
    api.enrol_orl([1, 3])
    everyone = range(1, 13)
    found = tracks(api, filmed([frame for p in everyone for frame in [shot((p, 200))] * 8]))
    assert people(found) == [f"s{p}" if p in (1, 3) else None for p in everyone]
    assert [track["start"] for track in found] == list(range(12))


@pytest.mark.parametrize("enrolled", [[1], [2]])
def test_someone_who_turns_away_and_back_is_one_track(api, enrolled):
    api.enrol_orl(enrolled)
    hidden = shot((1, 40)).filter(ImageFilter.GaussianBlur(4))
    away = [hidden] * 2 + [shot()] * 24
    [track] = tracks(api, filmed([*[shot((1, 40))] * 8, *away, *[shot((1, 320))] * 8]))
    assert [span["start"] for span in track["spans"]] == [0, 4.25]


def test_no_name_goes_to_two_faces_at_once(api):
    api.enrol_orl([1, 2])
    found = tracks(api, [shot((1, 20), (1, 300))] * 3)
    assert sorted(str(track["reason"]) for track in found) == ["None", "name_taken"]
    assert [track["frames"] for track in found] == [3, 3]


def test_poor_frames_do_not_count_beside_sound_ones(api):
    api.enrol_orl([1, 2])
    sharp = shot((1, 100))
    [track] = tracks(api, [*[sharp.filter(ImageFilter.GaussianBlur(3))] * 6, sharp])
    assert (track["person"], track["at"], track["flaws"]) == ("s1", 6, [])
    assert track["score"] == pytest.approx(api.identify(saved(sharp))[0]["score"], abs=1e-4)


def test_one_clear_frame_among_very_poor_ones_names_the_whole_track(api):
    api.enrol_orl([1, 2])
    poor = shot((1, 100)).filter(ImageFilter.GaussianBlur(4.5))
    [track] = tracks(api, [poor, poor, shot((1, 100)), poor])
    assert (track["person"], track["start"], track["at"], track["end"]) == ("s1", 0, 2, 3)


def test_more_frames_never_score_a_stranger_higher_than_their_best_one(api):
    api.enrol_orl(range(1, 11))
    for person in range(11, 21):
        photos = [orl(person, photo) for photo in range(1, 6)]
        alone = [face["similarity"] for photo in photos for face in api.identify(photo)]
        found = ok(api.post("/track", files=[("image", photo) for photo in photos]))["tracks"]
        assert max(track["similarity"] for track in found) <= max(alone) + 0.01


@pytest.mark.parametrize("backend", ["facenet", "rsc"])
def test_the_papers_backends_track_too(api, backend):
    api.enrol_orl(range(1, 13), photos=(1, 3), backend=backend, force=True)
    answer = ok(send(api, filmed([shot((2, 20), (30, 300))] * 4)))
    assert answer["backend"] == backend
    assert sorted(people(answer["tracks"]), key=str) == [None, "s2"]


def test_an_identify_key_learns_nothing_of_a_stranger_and_nothing_is_kept(
    api, database, tmp_path, monkeypatch
):
    api.enrol_orl([1, 2])
    headers = {"X-API-Key": api.new_key("identify", "default")["key"], "Content-Type": "video/mp4"}
    clip = filmed([shot((5, 20))] * 4) + b"\0\x20\0\x08free" + bytes(2**21)
    api.identify(orl(1))
    before = dump(database)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))  # so that spooling fails
    [track] = ok(api.post("/track", content=clip, headers=headers))["tracks"]
    assert (track["candidates"], track["score"], track["crop"]) == ([], None, None)
    assert dump(database) == before


def test_a_playlist_opens_no_file_and_no_address(api, tmp_path):
    (clip := tmp_path / "clip.mp4").write_bytes(filmed([shot((1, 20))] * 4))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/clip.ts"
        for target in (clip, address):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"
            for playlist in (hls, f"ffconcat version 1.0\nfile '{target}'\n"):
                problem(send(api, playlist.encode()), 422, "bad_video")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_bad_clips_and_frames_get_clear_errors(api):
    whole = filmed([shot((1, 20))] * 8)
    for bad in (b"text", whole[: len(whole) // 2], filmed([shot()], "nut")):
        assert "not a video clip" in problem(send(api, bad), 422, "bad_video")["detail"]
    other = filmed([shot()], "matroska", "ffv1", rate=25)
    assert "codec" in problem(send(api, other), 422, "bad_video")["detail"]
    frames = [("image", orl(1)), ("image", b"text")]
    assert problem(api.post("/track", files=frames), 422, "bad_image")["image"] == 1
    assert "/track" in problem(api.send("/identify", whole), 422, "bad_image")["detail"]
    problem(api.post("/track", json={}), 422, "invalid_input")


def test_clips_past_a_limit_are_refused(api):
    tiny = Image.new("RGB", (16, 16))
    for clip, why in (
        (filmed([tiny] * 302, "webm", "libvpx", rate=1), "5 minutes"),
        (filmed([tiny] * 18_001, "avi", "mjpeg", rate=120), "18,000 frames"),
        (filmed([Image.new("RGB", (4352, 2304))], "avi", "mjpeg"), "4096×2304"),
        ([tiny] * 101, "100 frames"),
        ([tiny] * 200, "100 files"),
    ):
        assert why in problem(send(api, clip), 413, "too_large")["detail"]


@pytest.mark.slow
def test_each_signer_is_one_named_track_in_all_their_other_clips(api, shared):
    signers = {one.name: sorted(one.iterdir()) for one in (shared / "clips").glob("signer-*")}
    for name, (first, *_) in signers.items():
        api.enrol(name, saved(frame_at(first, 0)))
    for name, (_, *others) in signers.items():
        assert [people(tracks(api, clip.read_bytes())) for clip in others] == [[name]] * len(others)
    assert not any(people(tracks(api, (shared / "clips/backs-turned.mp4").read_bytes())))
