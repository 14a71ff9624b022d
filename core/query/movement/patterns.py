"""The English of movement."""

import re

from passerby.core.query.english import NUMBERS
from passerby.core.query.request import MoveKind
from passerby.core.query.unsearched import BODY, SPOTS, WHERE, either

LOITERING_S = 15
UNITS_S = {"s": 1, "m": 60, "h": 3600}
VAGUE = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "a couple of": 2, "a few": 3, "several": 3}


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{text})(?![\w'-])", re.IGNORECASE)


RUN = either("run runs ran running jog jogs jogged jogging sprint sprints sprinted sprinting")
GO = either("""
    walk walks walked walking move moves moved moving go goes went going come comes came coming heads headed heading
    travel travels travelled traveled travelling traveling step steps stepped stepping pass passes passed passing
    cross crosses crossed crossing gets getting got hurries hurried hurrying rushes rushed rushing flees fled fleeing
    strolls strolled strolling rides riding cycling
""")
_GOING = rf"(?:{GO} (?:(?:\w+ly|off|back|straight|over) )?)"
_CAMERA = r"(?:(?:the )?(?:camera|viewer)(?! \d)|us|me)"
_PICTURE = r"(?: (?:hand )?side)?(?: of the (?:picture|frame|screen|image|scene|view))?"
_NO_SIDE = either("""
    of past through up by into onto at behind next in-front after before now away out over under back there here down
    across along around beside toward towards
""")
_END = r"(?= *(?:[,.;!?]|$| (?:and|or|with|wearing|carrying|for|at|on|in|after|between|\w*day|tonight)\b))"


def _side(side: str, other: str) -> tuple[str, str]:
    plain = rf"(?:from )?(?:the )?{other}[ -]to[ -](?:the )?{side}{_PICTURE}|{side}wards?"
    said = rf"(?:(?:to|towards?) (?:the )?{side}|from (?:the )?{other}){_PICTURE}(?! of\b)"
    bare = rf"{side}(?! {_NO_SIDE}\b)" if side == "right" else side
    return plain, rf"(?:{said}|{bare})(?! (?:{'|'.join(BODY)})s?\b)"


_WAYS: dict[MoveKind, tuple[str, str]] = {
    "left": _side("left", "right"),
    "right": _side("right", "left"),
    "towards": (rf"(?:towards?|closer to) {_CAMERA}", rf"(?:up )?to {_CAMERA}|(?:towards?|closer|nearer){_END}"),
    "away": (rf"away from {_CAMERA}", r"(?:further |farther )?away(?! from)"),
}
PLAIN_WAYS = {kind: pattern(plain) for kind, (plain, _) in _WAYS.items()}
"""These need no verb of their own."""
WAYS = {kind: pattern("|".join(ways)) for kind, ways in _WAYS.items()}
GOING_WAYS = {kind: pattern(rf"{_GOING}(?:{'|'.join(ways)})") for kind, ways in _WAYS.items()}
FACING = re.compile(rf"\b(?:(?:fac|look|turn|star|glanc|point|wav|lean)\w*|back|seen)\b(?:(?!\b{GO}\b)[^,.;])*$", re.I)

STATES: dict[MoveKind, re.Pattern[str]] = {
    "towards": pattern(rf"approach(?:es|ed|ing)(?: {_CAMERA}|{_END})"),
    "running": pattern(rf"{RUN}(?: away(?! from {_CAMERA})| off| past{_END}| by{_END})?|runners?|joggers?"),
    "standing": pattern(
        r"(?:stands|stood|standing)(?: still| around| there)?(?! (?:up|out)\b)|stand still|stationary|motionless"
        r"|(?:not|\w+n'?t) moving(?= *(?:[,.;]|$| (?:for|at|in)\b))|(?<!bus )stops|stopped|stopping|waits|waiting"
    ),
    "loitering": pattern(
        r"(?:loiter|linger|lurk)(?:s|ed|ing)?(?: around| about)?|loiterers?|(?:hangs|hanging|hung) (?:around|about)"
    ),
    "alone": pattern(
        r"(?<!stand[ -])(?:all )?alone|lone|unaccompanied|by (?:him|her|them)sel(?:f|ves)|on (?:his|her|their) own"
    ),
    "group": pattern(
        r"(?:in|as|with|part of) a (?:small |large |big )?(?:group|pair|crowd)(?: of (?:people|friends))?(?! of\b)"
        rf"|in (?:groups|pairs|company)|(?:a )?groups?(?: of(?: \d| {either('two three four five')})?|{_END})"
        rf"|with (?:others|other people|someone(?: else)?|somebody(?: else)?|another person){_END}"
        rf"|(?:{GO}|(?<=people)|(?<=men)|(?<=standing)|(?<=running)) ?together"
    ),
}
ON_A_GARMENT = pattern(rf" (?:\w+ly )?(?=(?:down|along|across|up|around|over) ){WHERE}")
"""After a thing and "running", this tells of a stripe or a strap."""
ON_THE_BODY = pattern(rf" (?:(?:down|along|across|up|around|over) )?(?:his|her|their) (?:\w+ )?(?:{'|'.join(SPOTS)})s?")
"""As in "hanging around his neck" and "running her fingers"."""

_COUNT = rf"(?:\d{{1,5}}(?:\.\d+)?|{'|'.join((*NUMBERS, *sorted(VAGUE, key=len, reverse=True)))})"
_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|(?<=\d)s|(?<=\d )s)"
STAY = either("stay stays stayed staying remain remains remained remaining in-view in-sight visible present")
_MORE = r"more than|longer than|over|at least|>=?"
_LESS = r"less than|shorter than|fewer than|under|at most|up to|<=?"
DURATION = pattern(
    rf"(?P<lead>(?:{STAY} )+(?:for )?|for )?(?:(?P<no>no |not )?(?:(?P<more>{_MORE})|(?P<less>{_LESS})) ?|about )?"
    rf"(?:(?P<between>between )?(?P<low>{_COUNT}) ?(?:-|to|and) ?)?"
    rf"(?P<count>{_COUNT})(?P<plus>\+)?[ -]?(?P<unit>{_UNIT})"
    r"(?: or (?:(?P<or_more>more|longer)|(?P<or_less>less)))?(?! (?:ago|later|earlier|before|old)\b)"
)
A_WHILE = pattern(rf"(?:{STAY} )*for (?:a (?:long )?while|a long time|ages)")

_ENTER = either("enter enters entered entering")
_LEAVE = either("leave leaves leaving exit exits exited exiting left(?=\\sthe\\b)")
_OVER = either("through by via at across over past")
_CROSS = either("cross crosses crossed crossing")
TO_ZONES: dict[MoveKind, str] = {
    "entering": rf"{_ENTER}(?: into)?|{_GOING}?(?:into|onto)|{_GOING}(?:in to|inside)|arriv(?:es|ed|ing) (?:at|in|on)",
    "leaving": rf"{_LEAVE}(?: from)?|{_GOING}?out of|{GO} off",
}
TO_LINES: dict[MoveKind, str] = {
    "crossing_in": rf"{_ENTER}(?: {_OVER})?|(?:{_GOING}|(?<=running )|(?<=runs ))in(?:wards?)?(?: {_OVER})?",
    "crossing_out": rf"{_LEAVE}(?: {_OVER})?|{_GOING}?out(?:wards?)?(?: {_OVER}| of)?",
    "crossing": rf"{_CROSS}(?: over)?|{_GOING}?(?:across|over|through|past)|pass(?:es|ed|ing)",
}
BOTH_WAYS = rf"(?:{_ENTER} (?P<link>or|and) {_LEAVE}|{_LEAVE} (?P<link_back>or|and) {_ENTER})"
LINE_WAY = (
    rf"(?:,? (?:{GO} |on the way )?(?:(?P<either>(?:in )?(?:either|any|both) (?:directions?|ways?)|in or out)"
    rf"|(?P<inward>inwards?|inbound|to the inside|from (?:the )?outside|in(?= *(?:[,.;]|$| or\b)))"
    rf"|(?P<outward>outwards?|outbound|to the outside|from (?:the )?inside|out)))?"
)
NO_NUMBER = r"(?! \d+\b(?! ?(?:[ap]\.?m|to\b|[-:.]\d|sec|min|hour)))"
"""After the name "gate", this keeps "gate 3" for whatever has that name."""
ANY_LINE, ANY_ZONE = r"(?:line|tripwire)", r"zone"

NEGATION = re.compile(
    r"\b(?:(?P<nobody>nobody|no[ -]one)|not|never|no(?: longer)?|without|except|excluding|neither|nor|non|cannot|unless"
    r"|(?:is|are|was|were|do|does|did|has|have|had)n'?t|other than|rather than|instead of|anything but)[ -]"
    rf"(?:(?:{either('seen be been being is are was ever even currently just yet to appear seem if when while who')}"
    rf"|{either('anyone anybody someone somebody people those they he she')}|\w+ly) )*$",
    re.IGNORECASE,
)
CHOICE = re.compile(r",? *(?:or|nor|/) *", re.IGNORECASE)
JUST_PASSING = pattern(
    rf"(?:{GO}|arriv(?:es|ing)|on foot)(?: (?:by|past|around|about|along)| (?:along|down|on) (?:the|a) \w+)?$"
)
"""Whoever is seen at all does this."""
STORY = re.compile(
    r"\b(?:s?he|i saw|we saw|i was)\b|[^\W\d]{3}[.!?] +\w|^(?:an?|the|this) .*\b(?:wear\w*|wore|dressed)\b.*\.$",
    re.IGNORECASE,
)
"""What marks a witness's statement, as against a list of what to look for."""
