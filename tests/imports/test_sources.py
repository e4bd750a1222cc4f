import bz2

from facekeep.evaluation.datasets import open_dataset
from facekeep.imports.sources.opening import open_collection
from tests.support.photos import write_tree


def test_a_folder_that_links_back_to_itself_is_read_once(tmp_path):
    write_tree(tmp_path, {"A/1.jpg": b"1", "A/Thumbs.db": b""})
    (tmp_path / "A" / "loop").symlink_to(tmp_path)
    with open_collection(tmp_path, None) as collection:
        assert [entry.path for entry in collection.files] == ["A/1.jpg"]


def test_adience_is_read_in_its_own_layout(tmp_path):
    header = "user_id\toriginal_image\tface_id\tage\n"
    files = {
        "fold_0_data.txt": f"{header}7@N0\ta.jpg\t1\t\n7@N0\ta.jpg\t2\t\n".encode(),
        "fold_1_data.txt": f"{header}8@N0\tb.jpg\t3\t\n".encode(),
        "fold_frontal_0_data.txt": f"{header}7@N0\ta.jpg\t1\t\n".encode(),
        "faces/7@N0/coarse_tilt_aligned_face.1.a.jpg": b"x",
        "faces/7@N0/coarse_tilt_aligned_face.2.a.jpg": b"y",
        "faces/8@N0/coarse_tilt_aligned_face.3.b.jpg": b"z",
    }
    with open_dataset(write_tree(tmp_path, files)) as entries:
        assert [(e.person, e.read()) for e in entries] == [("1", b"x"), ("2", b"y"), ("3", b"z")]


def test_color_feret_is_read_in_its_own_layout(tmp_path):
    files = {
        "dvd1/data/images/00001/00001_930831_fa_a.ppm.bz2": bz2.compress(b"x"),
        "dvd1/data/smaller/00001/00001_930831_fb_a.ppm.bz2": bz2.compress(b"small"),
        "dvd1/data/ground_truths/name_value/00001/00001.txt": b"",
        "dvd2/data/images/00740/00740_941201_hl.ppm": b"y",
    }
    with open_dataset(write_tree(tmp_path, files)) as entries:
        assert [(entry.person, entry.read()) for entry in entries] == [
            ("00001", b"x"),
            ("00740", b"y"),
        ]
