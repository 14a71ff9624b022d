"""Reads a file's camera from its name and folders. A date, an hour or an event's number is never one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from passerby.core.sdk import CameraName

from .path_times import CHAT_APPS, lens_of, read_path
from .stamps import MONTH, Stamp, find_stamp

LENSES = {"F": "front", "R": "rear", "I": "interior"}
MARKS = "-_ .,@()[]"
_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}(?!\d)"


# What devices and programs write into names, whichever the camera.
_FILLER = (
    rf"(?i)(?!{_ADDRESS})(?:\d\dM\d\dS|[\W\d_]|Rec[MS]\w\w|(?<![a-z])(?:(?-i:[APQS]|NO|EV|PA|LA|INF|EVT|MOT|SOS|EMER|DST"
    r"|UTC|GMT|iOS|vi|im|DSCN?|DJI|PXL|MVI|WA|FB|WIN|WP|XTR|GOPR|G[HX]|HDR)|(?:mv)?img|vid|mov|hiv|burst|pano|edited|copy|original"
    r"|trim|thumb|file|image|photo|pic(?:ture)?|video|movie|clip|rec(?:ord(?:ing)?)?|(?:vlc)?snap(?:shot)?|vlc|frame"
    r"|screen ?(?:shot)?|capture|seg(?:ment)?|output|export|(?:h?md)?alarm|schedule|motion|detection|event"
    rf"|rpreplay_final|{CHAT_APPS})(?![a-z]))*+"
)
# After a time, these tell the stream or what set it off. The last two are a random ending and a zone.
_NO_LENS = r"(?i)main|sub|person|people|vehicle|animal|continuous|manual|normal|[a-f]+\d*|(?-i:[A-Z]{2,3}T)"
_CHANNEL = r"(?:ip ?)?(?:ch|chn|channel|cam|camera|ipc)[-_ ]?\d{1,3}"
# Every recorder has these.
_COMMON = rf"(?i)(?:(?:\w*vr|n\d\w+|snap)[-_ ])?{_CHANNEL}|[ad]?\d{{1,3}}|camera|teslacam|blackvue|192\.168\.[\d._]+"
_NOT_NAMES = (
    rf"(?i)(?!{_ADDRESS})[\W\d_]*(?:{MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)day)?[\W\d_]*"
    r"|(?:mp4)?record(?:\d{3})?|images\d{3}|pic_\d{3}|snap|dav|jpg|mp4|dcim|\d{3}(?-i:[A-Z_]{5})"
    r"|(?:day|hour|week|event)[-_ ]?\d+|(?:sentry|saved|recent)clips"
)
_DASHCAM_FOLDERS = r"(?i)movie|video|normal|event|parking|lapse|ro|protected|\w+_rec|front|rear|back|interior|[a-d]"


def camera_of(path: PurePath, alone: bool) -> CameraName:
    read = read_path(path)
    folders, stamp, lens = list(read.folders), read.stamp, None
    is_numbered = re.fullmatch(_FILLER, path.stem) and re.search(r"\d{3}|^[\W\d_]*$", path.stem)
    label = _label(stamp.before) if stamp else None if is_numbered else path.stem
    # In a folder, a name that no recorder made is a title.
    if not (alone or read.claim):
        label = None
    if stamp and read.claim and (letter := lens_of(stamp)):
        label, lens = None, LENSES.get(letter, letter)
        while folders and (re.fullmatch(_DASHCAM_FOLDERS, folders[-1]) or not _name(folders[-1])):
            folders.pop()
    elif stamp and read.claim and not label:
        label, lens = _after(stamp)
    names, channel = _names(folders, stamp)
    others = tuple(filter(None, (stamp.before.strip(MARKS) if stamp else "", *names[-1:], path.parent.name)))
    if label is None:
        label, lens = names.pop() if names else None, lens or channel
    elif names and names[-1].casefold() == label.casefold():
        names.pop()
    name = "-".join(dict.fromkeys(filter(None, (label, lens)))) or None
    recorder = tuple(names) if label and re.fullmatch(_COMMON, label) else ()
    return CameraName(name, recorder, tuple(other for other in others if _name(other)))


def _label(before: str) -> str | None:
    event = r"[-_ ](?:event|evt|alarm|clip)[-_ ]?\d+|(?<=^cam\d)_\d+(?=-)"
    label = re.sub(rf"(?i)(?:_DST|_main|_extra\d?|{event})?[-_ .,@(\[]*$", "", before)
    return None if re.fullmatch(_FILLER, label) else label


def _after(stamp: Stamp) -> tuple[str | None, str | None]:
    """A camera's name, or else that of one lens or channel of its folder's device."""
    if match := re.search(rf"(?<![a-z])({_CHANNEL})(?![a-z\d])", stamp.after, re.IGNORECASE):
        return match[1], None
    if match := re.match(r"_\d-\d+_(.+)_\d+(?:-\d+){3}_", stamp.after):  # Kerberos
        return match[1], None
    if match := re.match(r"\.\d\d-\d\d-\d\d\.([a-z]+\.\w+)", stamp.after):  # After the time at which it ends
        return None, match[1]
    if match := re.fullmatch(r"(\d\d?)_", stamp.before):
        return None, match[1]
    match = re.fullmatch(r"[-_ ]+([^\W\d_]{3,}(?:[-_ ]?[^\W\d_]+){0,2}\d{0,2})(_\d{3})?", stamp.after[:80])
    if stamp.before or not match or re.fullmatch(_FILLER, match[1]) or re.fullmatch(_NO_LENS, match[1]):
        return None, None
    return (match[1], None) if match[2] else (None, match[1])


def _names(folders: Sequence[str], stamp: Stamp | None) -> tuple[list[str], str | None]:
    """The folders that are names, and a channel's number if one stands among the others."""
    names, channel, is_dated = list[str](), None, False
    own = (f"{stamp.readings[0]:%d}", f"{stamp.readings[0]:%H}") if stamp else ()
    for folder, following in zip(folders, [*folders[1:], ""], strict=False):
        if name := _name(folder):
            names, channel, is_dated = [*names, name], None, False
        elif is_dated and re.fullmatch(r"00\d/.*|\d{1,3}/(?:dav|jpg|mp4)", f"{folder}/{following}"):  # Dahua, Xiongmai
            channel = folder
        elif re.fullmatch(r"\d{1,3}", folder) and not is_dated and find_stamp(following, is_folder=True):  # ZoneMinder
            names.append(folder)
        elif re.fullmatch(r"\d\d?", folder) and not is_dated and stamp and folder not in own:
            channel = folder
        else:
            is_dated |= bool(re.search(r"\d{4}|\d\d-\d\d", folder))
    return names, channel


@lru_cache(256)
def _name(folder: str) -> str | None:
    """Less any date in it."""
    name = re.sub(r"(?i)\.zip$", "", folder)
    if stamp := find_stamp(name, is_folder=True):
        rest = re.sub(r"^(?:[AP]M|[-_\dA-F]*)$", "", stamp.after)
        name = stamp.before.strip(MARKS) or rest.strip(MARKS)
    return None if re.fullmatch(_NOT_NAMES, name) else name
