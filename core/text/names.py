"""The one rule for the names that users give to cameras, watches, tokens and cases."""

from passerby.core.errors import UsageError

LONGEST_NAME = 200


def check_name(kind: str, name: str) -> str:
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A {kind}'s name must be 1 to {LONGEST_NAME} printable characters, not all of them spaces.")
    return name
