"""Prints who is in each file: as a table, as JSON or as CSV. The last two as the answers come."""

import sys
from collections.abc import Iterable

from facekeep import spreadsheets
from facekeep.cli import output
from facekeep.cli.output import Answer, who

BOX = ("x", "y", "width", "height")
COLUMNS = (
    "file",
    "person",
    "display_name",
    "confidence",
    "reason",
    "flaws",
    *BOX,
    "start",
    "end",
    "outcome",
)


def _faces(answer: Answer) -> list[Answer]:
    return answer.get("faces") or answer.get("tracks") or []


def _why_none(answer: Answer) -> str:
    return answer["error"]["code"] if "error" in answer else "no_face"


def print_json(answers: Iterable[Answer], alone: bool) -> None:
    """A file that was given alone is also answered at the top, as the API would."""
    if alone:
        listed = list(answers)
        output.print_json((listed[0] if listed else {"faces": []}) | {"files": listed})
        return
    print('{"files": [', end="")
    for number, answer in enumerate(answers):
        print("," * bool(number), output.as_json(answer), sep="\n", end="")
    print("\n]}")


def print_csv(answers: Iterable[Answer]) -> None:
    sys.stdout.write(spreadsheets.line(COLUMNS))
    for answer in answers:
        rows = [face | face["box"] | {"flaws": " ".join(face["flaws"])} for face in _faces(answer)]
        for row in rows or [{"reason": _why_none(answer)}]:
            sys.stdout.write(spreadsheets.line(map((row | {"file": answer["path"]}).get, COLUMNS)))


def print_table(answers: Iterable[Answer], alone: bool) -> None:
    rows = [row for answer in answers for row in _rows(answer)]
    if not rows:
        return
    if alone and "Person" not in rows[0]:
        print("No face was found.")
        return
    left_out = {"File"} if alone else {"Face"}
    left_out |= set() if any("Seconds" in row for row in rows) else {"Seconds"}
    every = ("File", "Face", "Seconds", "Person", "Confidence", "Why no name", "Flaws", "Box")
    headings = [heading for heading in every if heading not in left_out]
    output.print_table(headings, (map(row.get, headings) for row in rows))


def _rows(answer: Answer) -> list[Answer]:
    rows = [
        {
            "Face": number,
            "Person": who(face) or face["outcome"],
            "Confidence": face["person"] and f"{face['confidence']:.2%}",
            "Why no name": face["reason"],
            "Flaws": ", ".join(face["flaws"]),
            "Box": "{x},{y} {width}×{height}".format(**face["box"]),
        }
        | ({"Seconds": "{start:.1f}–{end:.1f}".format(**face)} if "start" in face else {})
        for number, face in enumerate(_faces(answer), 1)
    ]
    return [row | {"File": answer["path"]} for row in rows or [{"Why no name": _why_none(answer)}]]
