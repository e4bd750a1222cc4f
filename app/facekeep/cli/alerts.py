"""facekeep webhooks, notifiers and deliveries"""

import time
from typing import Annotated
from uuid import UUID

from typer import Argument, Option, Typer

from facekeep.cli import output
from facekeep.cli.commands import AnyGallery, connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, Limit, given, secret_address
from facekeep.cli.output import Column, in_utc, tell, who
from facekeep.errors import FacekeepError

TEST_SECONDS, POLL_SECONDS = 20, 0.2
Events = Annotated[
    list[str] | None, Option("--event", help="Such as person.seen or unknown.seen. Repeatable.")
]
Cameras = Annotated[list[str] | None, Option("--camera", help="Only at this one. Repeatable.")]
People = Annotated[list[str] | None, Option("--person", help="Only this person's. Repeatable.")]
Label = Annotated[str | None, Option(help="What it is for.")]
Quiet = Annotated[int | None, Option(help="For so long, do not tell of one person again.")]
COLUMNS: dict[str, Column] = {
    "Id": "id",
    "Gallery": "gallery",
    "Address": "url",
    "Label": "label",
    "Events": lambda one: one["events"] if one["enabled"] else "switched off",
    "Waiting": "waiting",
    "Error": "last_error",
}
DELIVERY_COLUMNS: dict[str, Column] = {
    "Id": "id",
    "At (UTC)": lambda one: in_utc(one["at"]),
    "Event": "type",
    "Person": who,
    "Camera": "camera",
    "State": "state",
    "Error": "error",
}


def _receivers(path: str, help: str, example: str) -> Typer:
    """Webhooks and notifiers have the same subcommands."""
    commands = group(help)

    @commands.command()
    @connected(create=True)
    def add(
        api: Api,
        address: Annotated[
            str, Argument(help=f"Such as {example}. With -, it is asked for.")
        ] = "-",
        label: Label = None,
        events: Events = None,
        cameras: Cameras = None,
        people: People = None,
        quiet_minutes: Quiet = None,
        as_json: AsJson = False,
    ) -> None:
        """Add one. The service sends it each event."""
        wishes = given(
            label=label, events=events, cameras=cameras, people=people, quiet_minutes=quiet_minutes
        )
        added = api.post(path, url=secret_address(address), **wishes)
        if as_json:
            output.print_json(added)
        elif "secret" in added:
            tell(f"Webhook {added['id']} is added. Its events are signed with this secret:")
            print(added["secret"])
        else:
            tell(f"Notifier {added['id']} is added.")

    @commands.command("list")
    @connected(AnyGallery)
    def list_all(api: Api, as_json: AsJson = False) -> None:
        """List them, and how each is doing."""
        output.print_list(api.get(path)["items"], COLUMNS, as_json)

    @commands.command("set")
    @connected(None)
    def change(
        api: Api,
        id: UUID,
        enabled: Annotated[bool | None, Option("--on/--off", help="Switch it on or off.")] = None,
        label: Label = None,
        events: Events = None,
        cameras: Cameras = None,
        all_cameras: Annotated[bool, Option("--all-cameras", help="Undo --camera.")] = False,
        people: People = None,
        all_people: Annotated[bool, Option("--all-people", help="Undo --person.")] = False,
        quiet_minutes: Quiet = None,
    ) -> None:
        """Change one. What is left out stays as it is."""
        wishes = dict.fromkeys(["cameras"] * all_cameras + ["people"] * all_people)
        wishes |= given(enabled=enabled, label=label, events=events, cameras=cameras, people=people)
        api.patch(f"{path}/{id}", **wishes, **given(quiet_minutes=quiet_minutes))

    @commands.command()
    @connected(None)
    def test(api: Api, id: UUID) -> None:
        """Have the running service send a test, and say whether it arrived."""
        with api.client.response("POST", f"{path}/{id}/test") as response:
            delivery = response.headers["Location"]
        _await(api, delivery)

    @commands.command()
    @connected(None)
    def remove(api: Api, id: UUID) -> None:
        """Remove one, with the events that wait for it."""
        api.delete(f"{path}/{id}")

    return commands


def _await(api: Api, path: str) -> None:
    deadline = time.monotonic() + TEST_SECONDS
    while (delivery := api.get(path))["state"] == "waiting" and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    if delivery["state"] != "delivered":
        raise FacekeepError(
            delivery["error"] or "The test is still waiting. Is the service running?"
        )
    print("The test has arrived.")


webhooks = _receivers(
    "/webhooks", "Have each event posted to a program.", "https://example.com/hook"
)
notifiers = _receivers(
    "/notifiers", "Have each event sent to a phone or a chat.", "ntfys://ntfy.example.com/door"
)
deliveries = group("See the events that went to webhooks and notifiers.")


@deliveries.command("list")
@connected(AnyGallery)
def list_deliveries(
    api: Api,
    to: Annotated[UUID | None, Option(help="Only those to this webhook or notifier.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List those of the last day, newest first."""
    output.print_list(api.items("/deliveries", limit, receiver_id=to), DELIVERY_COLUMNS, as_json)


@deliveries.command()
@connected(None)
def resend(api: Api, id: UUID) -> None:
    """Have the service send an event again."""
    api.post(f"/deliveries/{id}/resend")
