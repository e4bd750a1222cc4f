import bz2
import io

import pytest

from facekeep.errors import InvalidInputError
from facekeep.evaluation.datasets import open_dataset
from facekeep.sources import zips
from facekeep.sources.entries import people_of
from facekeep.sources.opening import open_collection
from tests.support.photos import write_tree, zipped

CLEAN = 'path,person\nphotos/1.jpg,Zoë Müller\nphotos/2.jpg,"Curie, Marie"\n'
TABS = "path\tperson\r\nphotos/1.jpg\tZoë Müller\r\nphotos/2.jpg\tCurie, Marie"
SEMICOLONS = "sep=;\nName;File\nZoë Müller;photos\\1.jpg\nCurie, Marie;photos\\2.jpg\n"
WIDE = 'id, Person , Path\n1, Zoë Müller, photos/1.jpg\n2, "Curie, Marie", photos/2.jpg'
TABLES = {
    "clean": CLEAN.encode(),
    "excel utf-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel windows": CLEAN.encode("cp1252"),
    "excel unicode text": TABS.encode("utf-16"),
    "semicolons": SEMICOLONS.encode(),
    "title and blanks": f"Staff,\n,\n\n{CLEAN},\n\n".encode(),
    "no header": CLEAN.partition("\n")[2].encode(),
    "more columns": WIDE.encode(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, kind):
    write_tree(tmp_path, {"photos/1.jpg": b"1", "photos/2.jpg": b"2", "t.csv": TABLES[kind]})
    with open_collection(tmp_path / "t.csv") as entries:
        assert [(e.read(), e.person) for e in entries] == [
            (b"1", "Zoë Müller"),
            (b"2", "Curie, Marie"),
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("path,person\n1.jpg,Curie, Marie\n", "Row 2"), ("a,b,c\n1,2,3\n", "header")],
)
def test_an_ambiguous_csv_is_refused_rather_than_guessed(tmp_path, text, message):
    write_tree(tmp_path, {"t.csv": text.encode()})
    with pytest.raises(InvalidInputError, match=message), open_collection(tmp_path / "t.csv"):
        pass


@pytest.mark.parametrize(
    "people",
    [
        {"A/1.jpg": "A", "B/x/1.jpg": "B", "1.jpg": ""},
        {"w/w/A/1.jpg": "A", "w/w/B/1.jpg": "B", "w/w/1.jpg": "", "docs/read.txt": ""},
        {"A/1.jpg": "A", "A/old/1.jpg": "A"},
        {"w/A/1.JPG": "A"},
    ],
)
def test_a_photo_s_person_is_its_top_folder_below_any_wrapping(people):
    assert people_of(list(people)) == list(people.values())


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_names_in_a_zip_that_does_not_mark_its_encoding_stay_whole(encoding):
    name = "Zoë Müller".encode(encoding)
    archive = zipped({"x" * len(name) + "/1.jpg": b"1"}).replace(b"x" * len(name), name)
    assert [entry.person for entry in zips.entries(io.BytesIO(archive))] == ["Zoë Müller"]


def test_a_folder_that_links_back_to_itself_is_read_once(tmp_path):
    write_tree(tmp_path, {"A/1.jpg": b"1", "A/Thumbs.db": b""})
    (tmp_path / "A" / "loop").symlink_to(tmp_path)
    with open_collection(tmp_path) as entries:
        assert [entry.path for entry in entries] == ["A/1.jpg"]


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
