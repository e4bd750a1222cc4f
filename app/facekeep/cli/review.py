"""facekeep people review and dismiss"""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from facekeep.cli import common
from facekeep.cli.common import AsJson, GalleryName


def list_findings(
    limit: Annotated[int, Option(min=1)] = 100,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """List likely duplicates, wrong labels, and names that hold two people."""
    from facekeep.review import reviewing

    with common.serving(gallery) as (service, scope):
        findings = common.when_ready(
            service, scope, lambda: reviewing.findings(service, scope, limit)
        )
    if as_json:
        common.print_json([asdict(one) | {"pair": sorted(one.pair)} for one in findings])
    else:
        rows = (
            (
                f.id,
                common.shown(f.person, f.display_name),
                common.shown(f.other_person or "a known stranger", f.other_display_name),
                f"{f.similarity:.2f}",
                "\n".join(map(str, f.face_ids)),
            )
            for f in findings
        )
        common.print_table(("Finding", "Person", "Beside", "Similarity", "Faces"), rows)


def dismiss(finding: str, gallery: GalleryName = "default") -> None:
    """Say that a finding of `review` is no mistake, as with twins."""
    from facekeep.review import reviewing

    with common.serving(gallery) as (service, scope):
        common.when_ready(service, scope, lambda: reviewing.dismiss(service, scope, finding))
