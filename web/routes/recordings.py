"""The videos and photos that the site holds."""

from typing import Annotated

from pydantic import Field

from passerby.core.imports.recordings import (
    MOST_AT_ONCE,
    IndexedRecording,
    RecordingFilter,
    RecordingPage,
    RecordingRemoval,
)
from passerby.web.call import Call
from passerby.web.route import Input, route

Text = Annotated[str, Field(max_length=200)]


class RecordingChange(Input):
    camera: Text | None = None
    """It need not exist yet. A token that is limited to areas must name one of its own."""
    start: Text | None = None
    """When it begins. Without an offset, it is read on the site's clock. It may not lie in the future."""
    undo_start: bool = False
    """Go back to `start_before_correction`."""


class SomeRecordings(Input):
    recordings: Annotated[list[Text], Field(min_length=1, max_length=MOST_AT_ONCE)]
    """Their ids."""


class MoveRecordings(SomeRecordings):
    camera: Text


class RemoveRecordings(SomeRecordings):
    preview: bool = False
    """Only say what would go."""


@route("GET", "/api/recordings", "viewer")
def list_recordings(call: Call, query: RecordingFilter) -> RecordingPage:
    """List the indexed videos and photos, the latest first."""
    return call.recordings.page(**dict(query))


@route("GET", "/api/recordings/{recording}", "viewer")
def get_recording(call: Call, recording: str) -> IndexedRecording:
    """Give one recording."""
    return call.recordings.get(recording)


@route("PATCH", "/api/recordings/{recording}", "operator")
def change_recording(call: Call, recording: str, body: RecordingChange) -> IndexedRecording:
    """Change its camera or start, without reading it again."""
    return call.recordings.change(recording, **dict(body))


@route("PATCH", "/api/recordings", "operator")
def move_recordings(call: Call, body: MoveRecordings) -> None:
    """Give several recordings to one camera."""
    call.recordings.move(body.recordings, body.camera)


@route("DELETE", "/api/recordings/{recording}", "operator")
def remove_recording(call: Call, recording: str) -> None:
    """Remove it with its sightings. An uploaded file is deleted, and no other ever is."""
    call.recordings.remove(recording)


@route("POST", "/api/removals", "operator")
def remove_recordings(call: Call, body: RemoveRecordings) -> RecordingRemoval:
    """Remove several recordings, and say what went and what stays."""
    return call.recordings.remove(*body.recordings, preview=body.preview)
