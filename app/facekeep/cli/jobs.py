"""facekeep jobs"""

from uuid import UUID

from typer import BadParameter

from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, as_options
from facekeep.cli.output import Answer, Column, in_utc

commands = group("Follow and stop imports, and moves to another backend.")
COLUMNS: dict[str, Column] = {
    "Id": "id",
    "Started (UTC)": lambda job: in_utc(job["created_at"]),
    "Kind": "kind",
    "State": "state",
    "Done": lambda job: f"{job['processed']} of {job['total']}",
    "Skipped": "skipped",
    "Error": "error",
}


@commands.command("list")
@connected()
def list_jobs(api: Api, as_json: AsJson = False) -> None:
    """List the latest 100 jobs, newest first."""
    output.print_list(api.get("/jobs")["items"], COLUMNS, as_json)


@commands.command()
@connected()
def show(api: Api, id: UUID, as_json: AsJson = False) -> None:
    """Show a job, with the files that it skipped or warns of."""
    job = with_files(api, api.get(f"/jobs/{id}"))
    if as_json:
        output.print_json(job)
    else:
        output.print_list([job | {"skipped": len(job["skipped"])}], COLUMNS, False)
        print_files(job)


@commands.command()
@connected()
def wait(api: Api, id: UUID) -> None:
    """Wait until a job is done. Without --url, the command helps to do it."""
    if (job := api.get(f"/jobs/{id}"))["state"] == "receiving":
        raise BadParameter(f"the job is still being uploaded: {job['received']} of {job['total']}")
    api.finish(id)


@commands.command()
@connected()
def cancel(api: Api, id: UUID) -> None:
    """Stop an import, and keep its report."""
    api.post(f"/jobs/{id}/cancel")


@commands.command()
@connected()
def remove(api: Api, id: UUID) -> None:
    """Stop a job, and drop its record. Faces that it has enrolled stay."""
    api.delete(f"/jobs/{id}")


def with_files(api: Api, job: Answer) -> Answer:
    """With lists in place of its counts of skipped files and warnings."""
    lists = ("skipped", "warnings")
    return job | {kind: list(api.items(f"/jobs/{job['id']}/{kind}")) for kind in lists}


def print_files(report: Answer) -> None:
    for note in report["notes"]:
        print(as_options(note))
    for word, kind in (("Skipped", "skipped"), ("Check", "warnings")):
        for file in report[kind]:
            other = f" ({file['look_alike']})" if file["look_alike"] else ""
            print(f"{word} {file['path']}: {as_options(file['reason'])}{other}")
    if faceless := report["people_without_faces"]:
        print(f"Left with no face: {'; '.join(faceless)}")
