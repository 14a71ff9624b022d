"""Tokens' areas, and finding things in the audit trail."""

import pytest

from passerby import UsageError
from passerby.cli import main


def test_a_token_for_an_area_without_cameras_is_refused_everywhere(world, capsys):
    admin = world.client("admin")
    for typed, advice in (("dwontown", "downtown"), ("station", "downtown/station")):
        refusal = admin.post("/api/tokens", json={"name": "desk", "areas": ["downtown-bank", typed]})
        assert refusal.status_code == 400
        assert f"{typed!r}, so the token would see nothing. Choose from: {advice}" in refusal.json()["error"]["message"]
    with pytest.raises(UsageError, match="harbour"):
        world.site.tokens.add("desk", "viewer", "harbour")
    assert main(["--data", str(world.store.folder), "token", "add", "desk", "--area", "harbour"]) == 2
    assert (capsys.readouterr().out, world.site.tokens.named("desk")) == ("", None)

    admin.ok("POST", "/api/cameras", {"name": "pier", "area": "Harbour/North"})
    admin.ok("POST", "/api/tokens", {"name": "desk", "areas": ["harbour", "Downtown / Station"]})
    (entry,) = admin.ok("GET", "/api/audit", action="token.add")["entries"]
    assert entry["detail"] == "desk (operator, only in harbour, Downtown / Station)"


def test_the_trail_is_filtered_by_action_words_and_time(world):
    admin = world.client("admin")
    for row in (("ann", "search", "Red 100%"), ("ann", "watch.test", "red"), ("bob", "export", "1000 faces")):
        world.store.audit.add(*row)

    def actions(**filters):
        found = admin.ok("GET", "/api/audit", **{"without": "retention"} | filters)
        assert {"ann", "bob"} <= set(found["actors"])
        return [entry["action"] for entry in found["entries"]]

    assert actions(action="export") == ["export"]
    assert actions(without=["retention", "watch.test"]) == ["export", "search"]
    assert actions(text="RED", actor="ann") == ["watch.test", "search"]
    assert actions(text="100%") == ["search"]
    assert actions(since="2020-01-01T00:00") == ["export", "watch.test", "search"]
    assert actions(until="2020-01-01T00:00") == actions(since="2090-01-01T00:00") == []
    assert admin.get("/api/audit", params={"since": "whenever"}).status_code == 400
