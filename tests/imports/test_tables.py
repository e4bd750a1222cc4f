import io
from datetime import datetime

import openpyxl
import pytest

from facekeep.errors import InvalidInputError, UnclearLayoutError
from facekeep.imports.sources.layouts import Hints
from facekeep.imports.sources.opening import layouts, open_collection
from facekeep.imports.sources.sheets import decode
from tests.support.photos import write_tree, zipped


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def read(path, **hints):
    with open_collection(path, hints.get("encoding")) as collection:
        [layout] = layouts(collection, Hints(**hints))
        return [(entry.read(), entry.person, entry.details) for entry in layout.entries]


PHOTOS = {"photos/1.jpg": b"1", "photos/2.jpg": b"2"}
CLEAN = 'path,person\nphotos/1.jpg,Zoë Müller\nphotos/2.jpg,"Curie, Marie"\n'
TABS = "path\tperson\r\nphotos/1.jpg\tZoë Müller\r\nphotos/2.jpg\tCurie, Marie"
SEMICOLONS = "sep=;\nName;File\nZoë Müller;photos\\1.jpg\nCurie, Marie;photos\\2.JPG\n"
WIDE = 'id, PERSON , Path\n1, Zoë Müller, photos/1.jpg\n2, "Curie, Marie", photos/2.jpg'
TABLES = {
    "clean.csv": CLEAN.encode(),
    "excel utf-8.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel windows.csv": CLEAN.encode("cp1252"),
    "excel unicode text.tsv": TABS.encode("utf-16"),
    "semicolons.csv": SEMICOLONS.encode(),
    "title and blanks.csv": f"Staff,2031\n,\n\n{CLEAN},\n\n".encode(),
    "wrapped cells.csv": CLEAN.replace("Curie, ", "Curie,\n").replace("ë ", "ë\xa0").encode(),
    "no header.csv": CLEAN.partition("\n")[2].encode(),
    "more columns.csv": WIDE.encode(),
    "book.xlsx": workbook(
        ["Staff"],
        [],
        ["Foto", "Name"],
        ["photos/1.jpg", "Zoë Müller"],
        ["photos/2.jpg", "Curie, Marie"],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_reads_the_same_however_it_was_saved_and_wherever_it_lies(tmp_path, name):
    files = {f"staff/{path}": data for path, data in (PHOTOS | {name: TABLES[name]}).items()}
    write_tree(tmp_path, files | {"staff.zip": zipped(files)})
    for source in (f"staff/{name}", "staff", "staff.zip"):
        found = [entry[:2] for entry in read(tmp_path / source)]
        assert found == [(b"1", "Zoë Müller"), (b"2", "Curie, Marie")]


def test_other_columns_become_metadata_and_names_a_display_name(tmp_path):
    header = ["Employee ID", "First name", "Last name", "Since", "Photo"]
    rows = (
        [1001, "Zoë", "Müller", datetime(2020, 3, 1), "1.jpg"],
        [1002.0, "Marie", "Curie", None, "2.jpg"],
    )
    write_tree(tmp_path, PHOTOS | {"t.xlsx": workbook(header, *rows)})
    with pytest.raises(UnclearLayoutError, match="Employee ID; First name") as unclear:
        read(tmp_path)
    assert unclear.value.details["columns"] == header
    first, second = read(tmp_path, person_column="employee id")
    metadata = {"First name": "Zoë", "Last name": "Müller", "Since": "2020-03-01"}
    assert first == (b"1", "1001", {"display_name": "Zoë Müller", "merge_metadata": metadata})
    assert second[:2] == (b"2", "1002")
    assert read(tmp_path, person_column="First name + Last name")[0][1] == "Zoë Müller"


@pytest.mark.parametrize(
    ("text", "hints", "message"),
    [
        ("path,person\n1.jpg,Curie, Marie\n", {}, "Row 2"),
        ("a,b,c\n1,2,3\n", {}, "holds the photo.*a; b; c"),
        ("path,department\n1.jpg,Sales\n", {}, "holds the person.*path; department"),
        ("Vorname,Name,Foto\nZoë,Müller,1.jpg\n", {}, "holds the person"),
        ("1.jpg,Zoë,Sales\n", {}, "header row"),
        (CLEAN, {"person_column": "who"}, "no column who"),
    ],
)
def test_an_unclear_table_is_refused_rather_than_guessed(tmp_path, text, hints, message):
    write_tree(tmp_path, {"t.csv": text.encode()})
    with pytest.raises((InvalidInputError, UnclearLayoutError), match=message):
        read(tmp_path / "t.csv", **hints)


def test_of_several_tables_one_must_be_chosen(tmp_path):
    other = CLEAN.replace("Zoë", "Zoe").encode()
    write_tree(
        tmp_path, PHOTOS | {"a.csv": CLEAN.encode(), "b.csv": other, "costs.csv": b"a,b\n1,2"}
    )
    with pytest.raises(UnclearLayoutError, match=r"a\.csv; b\.csv\."):
        read(tmp_path)
    assert read(tmp_path, table="b.csv")[0][1] == "Zoe Müller"


def test_a_damaged_workbook_is_named(tmp_path):
    write_tree(tmp_path, {"t.xlsx": TABLES["book.xlsx"][:-200]})
    with pytest.raises(InvalidInputError, match=r"t\.xlsx is damaged"):
        read(tmp_path / "t.xlsx")


STRAY_LINES = (
    *("```", "```,,", "---", "Total,2", "Total: 2", "(2 rows)", "Confidential", "Page 1 of 1"),
    *("Exported on 2031-01-02", "# by hand", "Tell me, if you like, what else, you need"),
    *("Let me know if you need more, thanks", "Gesamt,2", "Last updated 2024-01-01,by HR"),
)


@pytest.mark.parametrize("line", [*STRAY_LINES, "Ada Byron", "Madonna,,7", "Jimmy Page,", "李明,"])
def test_a_last_line_is_a_person_only_if_it_looks_like_one(tmp_path, line):
    table = f"name,photo,room\nZoë Müller,photos/1.jpg,1\nMarie Curie,photos/2.jpg,2\n{line}\n"
    with open_collection(write_tree(tmp_path, PHOTOS | {"t.csv": table.encode()}), None) as files:
        [layout] = layouts(files, Hints())
    [*_, last] = layout.entries
    assert (last.path, last.person) == ("row 4", "" if line in STRAY_LINES else line.split(",")[0])


@pytest.mark.parametrize("name", ["Олег", "שרה", "李明"])
@pytest.mark.parametrize("given", [None, "cp866", "cp932"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_another_encoding(name, given, codec):
    text = f"photo,name\n1.jpg,{name}\n2.jpg,Grace Hopper\n"
    assert decode(text.encode(codec), "t.csv", given) == (text, False)
