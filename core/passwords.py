"""Keeps the passwords in URLs out of messages and the store."""

import re

# A password may hold any symbol, so it runs to the last @ before the next space.
PASSWORD = re.compile(r"(?<=://)([^\s:/]*):\S*@")


def mask(text: str) -> str:
    return PASSWORD.sub(r"\1:***@", text)
