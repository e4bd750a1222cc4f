"""facekeep export, restore, check, reembed and purge"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from facekeep.access.callers import OPERATOR
from facekeep.cli import output
from facekeep.cli.commands import AnyGallery, connected
from facekeep.cli.connection import Api, gallery_names
from facekeep.cli.options import FAULTS_FOUND
from facekeep.client.bodies import read
from facekeep.errors import ConflictError
from facekeep.names import DEFAULT_GALLERY, BackendName


@connected(AnyGallery)
def export(
    api: Api, file: Annotated[Path, Argument(dir_okay=False, help="Such as backup.jsonl.gz.")]
) -> None:
    """Write an archive. It holds biometric data, so only you can read the file."""
    if not gallery_names(api.client) and file.exists():
        raise ConflictError(f"There is no gallery to export, so {file} is left as it is.")
    with output.replacing(file) as partial, partial.open("wb") as out:
        if api.local:  # the API would first write a copy into the temporary folder
            from facekeep.maintenance.export import export

            out.writelines(export(api.local.service.database, OPERATOR, api.gallery))
        else:
            api.client.download("/export", out, {"gallery": api.gallery})
    print(f"Wrote {file}")


@connected(None, create=True)
def restore(
    api: Api,
    file: Annotated[Path, Argument(exists=True, dir_okay=False)],
    replace: Annotated[
        bool, Option("--replace", help="Replace galleries of the same names. Their keys stay.")
    ] = False,
) -> None:
    """Read an archive, all or nothing. With --url it may have 256 MiB."""
    if api.local:
        from facekeep.maintenance.restore import restore

        with file.open("rb") as source:
            done = restore(api.local.service.database, OPERATOR, source, replace=replace)
        restored = [vars(gallery) | {"faces": gallery.named_faces} for gallery in done]
    else:
        restored = api.post("/restore", archive=read(file), replace=replace)["items"]
    for gallery in restored:
        strangers = ", {strangers} known strangers" if gallery["strangers"] else ""
        print(
            f"Restored {{name}}: {{people}} people, {{faces}} faces{strangers}.".format(**gallery)
        )


@connected(AnyGallery)
def check(
    api: Api,
    repair: Annotated[bool, Option("--repair", help="Put wrong thresholds right.")] = False,
) -> None:
    """Compare every face's threshold with brute force."""
    faults = 0
    for name in [api.gallery] if api.gallery else gallery_names(api.client):
        result = api.call("POST", "/check", {"gallery": name, "repair": repair})
        ending = ", now repaired" if result["repaired"] else ""
        print(f"{name}: {result['faces']} faces, {result['wrong']} wrong thresholds{ending}.")
        faults += result["wrong"]
    if faults and not repair:
        raise Exit(FAULTS_FOUND)


@connected()
def reembed(
    api: Api,
    backend: Annotated[
        BackendName | None, Option(help="Default: its own, with the weights that are now set.")
    ] = None,
) -> None:
    """Move a gallery to another backend or other weights, from its stored crops."""
    job = api.finish(api.call("POST", "/reembeddings", {"backend": backend})["id"])
    print(f"Gallery {job['gallery']} now uses {api.get('/me')['model'] or job['backend']}.")


def purge() -> None:
    """Rid this machine's database of what has been erased. Requests wait for each table in turn."""
    from facekeep.cli.local import opened
    from facekeep.maintenance.purge import purge

    with opened(DEFAULT_GALLERY, create=False, trial=False) as local:
        purge(local.service.database, OPERATOR.id)
    if local.service.database.embedded:
        print("The data folder holds nothing that has been erased. Backups and exports still do.")
    else:
        print(
            "The tables are rewritten. Left for the server's owner: its statistics (VACUUM FULL "
            "pg_statistic), its write-ahead log, its archives, replicas and backups."
        )
