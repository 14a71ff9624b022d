"""Reads where: cameras, areas, circles on the map and zones."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from passerby.core.config import Camera, Config, MapArea, Place
from passerby.core.errors import UsageError
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import PLACE_NOUNS, TIME_WORDS, Role
from passerby.core.query.place.areas import area_names, cameras_in, key_of, region_of, tails
from passerby.core.query.request import MapRegion
from passerby.core.query.unsearched import SCENERY, SPOTS
from passerby.core.text.spelling import meant
from passerby.core.text.words import blank, forms, listed, tidy, words_of

_NOT = r"(?P<not>(?:but )?(?:not|except|excluding|other than|(?<=cameras )but|(?<=where )but)(?: for)? )?"
_AT = r"(?:at|on|from|in|near|by|inside|outside|around|across|through|between|entering|leaving)"
_THE = r"(?:(?:all|any|every)(?: of)? )?(?:the )?"
_KIND = r"(?:cameras?|cams?|areas?|zones?)"
_PLACE_NOUN = f"(?:{'|'.join(PLACE_NOUNS)})"
_AND = r"(?:,? (?:and|or|to|&) |, ?| ?/ ?)"
_SIDES = ("back", "front", "side", "left", "right", "rear")
_NO_PLACES = (*TIME_WORDS, *listed("speed first times once random best most length gunpoint knifepoint"))
_LOOKING = re.compile(r"\b(?:look|star|glanc|point|wav)\w*(?: \w+)? $", re.IGNORECASE)
_UNKNOWN_PLACES = (
    re.compile(
        rf"\b{_AT} {_THE}(?P<name>(?:[\w']+ ){{0,2}}?{_PLACE_NOUN}(?: {_PLACE_NOUN})?(?: \d+| [b-z])?)\b(?!-)", re.I
    ),
    re.compile(r"\b(?:at|near) (?:the )?(?P<name>(?:[^\W\d_]+ )??[^\W\d_]+(?: \d+)?)(?= *(?:[,.;]|$))", re.I),
)
KEPT_NAMES = 8192
"""Every query is read against all the names of a site."""
_SHORT = {"camera": "cam", "channel": "ch"}
_METRES = {"km": 1000, "ki": 1000, "mi": 1609.344, "f": 0.3048, "y": 0.9144, "m": 1}
_WITHIN = (
    r"\bwithin (?P<far>\d+(?:\.\d+)?) ?"
    r"(?P<unit>(?a:km|kilomet(?:er|re)s?|miles?|mi|met(?:er|re)s?|m|feet|ft|yards?|yd))"
    r" (?:of|from|around) "
)
_POINT = r"\(?(?P<north>[-+]?\d+(?:\.\d+)?)(?:, ?| )(?P<east>[-+]?\d+(?:\.\d+)?)\)?"


@lru_cache(KEPT_NAMES)
def spelling(name: str) -> str:
    """A pattern for a name, however its words are parted: "Gate-3", "gate 3", "gate03"."""
    either = {short: f"(?:{word}|{short})" for word, short in _SHORT.items()}
    runs = (f"0*{run}" if run.isdigit() else either.get(run, re.escape(run)) for run in _runs(name))
    return r"[\W_]{0,3}".join(runs)


@lru_cache(KEPT_NAMES)
def _runs(name: str) -> list[str]:
    runs = re.findall(r"\d+|[^\W\d_]+", tidy(name).lower())
    return [_SHORT.get(run, run.lstrip("0") or "0") for run in runs]


def _area_names(cameras: Mapping[str, Camera], config: Config) -> list[str]:
    return sorted({tail for area in area_names(cameras, config) for tail in tails(area)})


def _zone_names(cameras: Mapping[str, Camera]) -> list[str]:
    return sorted({zone for camera in cameras.values() for zone in camera.zones})


def place_names(cameras: Mapping[str, Camera], config: Config) -> list[str]:
    return list(dict.fromkeys((*cameras, *_area_names(cameras, config), *_zone_names(cameras))))


class Places:
    """Takes the places out of one query. Those listed together add up, and those said apart narrow each other."""

    def __init__(
        self,
        cameras: Mapping[str, Camera],
        config: Config,
        vocabulary: Lexicon,
        notes: list[str],
        *,
        is_statement: bool,
    ) -> None:
        self._is_statement = is_statement
        self.cameras: tuple[str, ...] | None = None
        self.regions: tuple[MapRegion, ...] = ()
        self.zones: tuple[str, ...] = ()
        self.unknown: tuple[str, ...] = ()
        self.left_behind: tuple[str, ...] = ()
        """Words such as "leaving the lobby" that name a camera or area, which is searched as a whole."""
        self._known = cameras
        self._config = config
        self._vocabulary = vocabulary
        self._notes = notes
        self._areas, self._zones = _area_names(cameras, config), _zone_names(cameras)
        self._names = place_names(cameras, config)
        spellings = (spelling(name) for name in sorted(self._names, key=len, reverse=True) if _runs(name))
        self._name = rf"\"?(?:{'|'.join(spellings) or '(?!)'})\"?(?!\w|[-:']\w| {_PLACE_NOUN}\b)"
        self._one = rf"{_THE}(?:{_KIND}(?: #?|: ?))??{self._name}(?: {_KIND}\b)?"
        # "At lobby, red jacket" lists one camera, although another is named "red", and so does "at lobby, 2 to 4pm".
        ordinary = (spelling(name) for name in self._names if self._is_ordinary(name) and not name.isdigit())
        unmarked = rf"(?!(?:{'|'.join(ordinary) or '(?!)'})\b|\d+ ?(?:[ap]m|to\b|[-:]|\.\d))"
        more = rf"{_AND}(?:{_AT} |{unmarked}){self._one}"
        listing = rf"(?<!\w){_NOT}(?P<at>{_AT} )?(?P<names>{self._one}(?:{more})*)"
        self._listing = re.compile(listing, re.IGNORECASE)

    def take_marked(self, text: str) -> str:
        """Takes places that a word such as "at" or "camera" marks. Their numbers could otherwise be read as times."""
        for match in re.finditer(rf"{_WITHIN}(?:{_POINT}|(?P<place>{self._one}))?", text, re.IGNORECASE):
            self._narrow(self._circle(match), match[0])
            text = blank(text, *match.span())
        return self._take(text, marked=True)

    def take_rest(self, text: str) -> str:
        """Takes names that stand alone, and reports places that name nothing known."""
        text = self._take(text, marked=False)
        self._note_names_read_as_words(text)
        text = re.sub(rf"(?i)\b(?:{_AT} )?(?:all|any|every)(?: of)?(?: the)? (?:cameras?|cams)\b", _blanked, text)
        words = r"(?P<name>(?:[^\s,.;]+ ){0,2}?[^\s,.;]+)"
        for pattern in (
            rf"\b(?:at|on|from|in|near) {_THE}{words} (?:cameras?|cams?|area|zone)\b",
            r"\b(?:all )?(?P<name>[^\s,.;]+) (?:cameras|cams)\b",
            rf"\b(?:(?:at|on|from|in|near) {_KIND} |{_KIND}(?:: ?| ?(?=\d)))(?P<name>[^\s,;]+)",
        ):
            start = 0
            while match := re.compile(pattern, re.IGNORECASE).search(text, start):
                start = match.start() + 1
                if not any(self._sense(word).role or self._is_on_the_person(word) for word in words_of(match["name"])):
                    self._take_unknown(match["name"], match[0])
                    text = blank(text, *match.span())
        return self._leave_out_scenery(text)

    def _take(self, text: str, *, marked: bool) -> str:
        start = 0
        while match := self._listing.search(text, start):
            if self._is_marked(match, text) if marked else self._stands_alone(match, text):
                self._choose(match)
                text = blank(text, *match.span())
            start = match.start() + 1
        return text

    def _note_names_read_as_words(self, text: str) -> None:
        for match in self._listing.finditer(text):
            name, before = self._named(match["names"])[-1], text[: match.start()].rstrip()
            is_apart = _ends_part(text, match.end()) and (match["at"] or not before or before[-1] in ",.;")
            if (is_apart or self._is_filler(name)) and not before.count('"') % 2 and not name.isdigit():
                kind = "camera" if called(name, self._known) else "zone" if called(name, self._zones) else "area"
                self._notes.append(f'"{name}" was not read as the {kind}. To search only there, write "{kind} {name}".')

    def _is_on_the_person(self, word: str) -> bool:
        is_named = any(word in _runs(name) for name in self._names)
        return not is_named and (self._sense(word).detail or not set(forms(word)).isdisjoint(SPOTS))

    def _is_filler(self, name: str) -> bool:
        """Whether the name is words that say nothing in a description, such as "clips"."""
        return all(len(word) > 3 and self._sense(word).role is Role.FILLER for word in key_of(name))

    def _sense(self, word: str) -> Entry:
        return self._vocabulary.get(word) or Entry()

    def _named(self, text: str) -> list[str]:
        return re.findall(rf"(?<!\w){self._name}", text, re.IGNORECASE)

    def _held(self, name: str) -> MapRegion:
        return sum((region_of(area, self._known, self._config) for area in called(name, self._areas)), MapRegion())

    def _is_ordinary(self, name: str) -> bool:
        """Whether the name is also words of a description, or a bare number."""
        return all(word.isdigit() or not self._sense(word).free for word in key_of(name))

    def _is_marked(self, match: re.Match[str], text: str) -> bool:
        names = self._named(match["names"])
        after = self._sense(next(iter(words_of(text[match.end() :])), ","))
        if re.search(rf"\b{_KIND}(?![a-z])", match["names"], re.IGNORECASE):
            return not (self._is_ordinary(names[0]) and re.search(r"\ban? $", text[: match.start()], re.IGNORECASE))
        if not match["at"] or any(name.isdigit() for name in names) or self._describes(match, text):
            return False
        if self._is_filler(names[0]) and _ends_part(text, match.end()):
            return True
        if self._is_ordinary(names[-1]) and (after.thing or after.describes):
            return False
        return not self._is_ordinary(names[0]) or match["at"].lower() in ("at ", "on ", "from ")

    def _describes(self, match: re.Match[str], text: str) -> bool:
        """Whether the name is a part of the description: "logo on the back", "in office clothes", "in North Face"."""
        at, typed = match["at"].lower(), words_of(match["names"])
        before, after = (",", *words_of(text[: match.start()]))[-1], words_of(text[match.end() :])
        sense = self._sense(before)
        if typed[-1] in _SIDES and ((at == "on " and (sense.thing or sense.detail)) or before in ("seen", "viewed")):
            return at in ("on ", "from ")
        is_worn = at == "in " and len(typed) == 1 and bool(after) and bool(self._sense(after[0]).binds)
        return is_worn or self._vocabulary.longest([typed[-1], *after])[0] > 1

    def _stands_alone(self, match: re.Match[str], text: str) -> bool:
        """Whether a name without a marker is a place: "red jacket, lobby", but not "holding a garden hose"."""
        before = self._sense((",", *words_of(text[: match.start()]))[-1])
        after = self._sense(next(iter(words_of(text[match.end() :])), ","))
        names = self._named(match["names"])
        if text[: match.start()].count('"') % 2:
            return False
        if any(map(self._is_ordinary, names)):
            return (
                all(map(self._is_filler, names)) and _ends_part(text, match.end()) and before.role is not Role.ARTICLE
            )
        if match["at"] and self._describes(match, text):
            return False
        opens = bool(match["not"]) or before.noun or before.role in (Role.COMMA, Role.FILLER, Role.PERSON)
        return opens and not after.free and not after.thing

    def _choose(self, match: re.Match[str]) -> None:
        place = MapRegion()
        zones: list[str] = []
        kinds = set(re.findall(r"\b(cam|area|zone)", match["names"].lower()))
        for name in self._named(match["names"]):
            own = called(name, self._known)
            held = self._held(name)
            drawn = called(name, self._zones)
            if drawn and ("zone" in kinds or not (own or called(name, self._areas))):
                zones += drawn
            elif (
                own and held != MapRegion() and kinds in ({"cam"}, {"area"}) and "cameras" not in match["names"].lower()
            ):
                place += MapRegion(tuple(own)) if "cam" in kinds else held
            else:
                place += MapRegion(tuple(own)) + held
        if zones and (match["not"] or place != MapRegion()):
            raise UsageError(f'"{match[0]}" cannot be searched at once. Name a zone by itself, as "in {zones[0]}".')
        if zones:
            self.zones = tuple(dict.fromkeys((*self.zones, *zones)))
        else:
            if (match["at"] or "").lower() == "leaving ":
                self.left_behind += (match[0],)
                self._notes.append(
                    f'Only a zone or a line is seen to be left, so "{match[0]}" finds all who were there.'
                )
            self._narrow(replace(place, negated=bool(match["not"])), match[0])

    def _narrow(self, region: MapRegion, typed: str) -> None:
        chosen = set(cameras_in([region], self._known, self._config))
        is_elsewhere = self.cameras and chosen and chosen.isdisjoint(self.cameras)
        if (
            self._is_statement
            and is_elsewhere
            and len(self.regions) == 1
            and not (region.negated or self.regions[0].negated)
        ):
            # "He came in at the lobby and was next seen at the gate."
            region, self.regions, self.cameras = self.regions[0] + region, (), None
            chosen = set(cameras_in([region], self._known, self._config))
        self.regions += (region,)
        self.cameras = tuple(name for name in (self._known if self.cameras is None else self.cameras) if name in chosen)
        if not self.cameras:
            why = 'Join places with "or" to search each.' if chosen else "Check the cameras' `area` and `location`."
            self._notes.append(f'"{typed}" leaves no camera to search. {why}')

    def _circle(self, match: re.Match[str]) -> MapRegion:
        centres: list[Place | None] = []
        if match["north"] and abs(float(match["north"])) <= 90 and abs(float(match["east"])) <= 180:
            centres = [(float(match["north"]), float(match["east"]))]
        elif match["place"]:
            name = self._named(match["place"])[0]
            cameras = called(name, self._known) or cameras_in([self._held(name)], self._known, self._config)
            centres = [self._known[camera].location for camera in cameras]
        if not any(centres) or not float(match["far"]):
            raise UsageError(
                f'"{match[0].strip()}" needs a distance and a point on the map. '
                'Write it like "within 200 m of 52.52, 13.40", or name a camera that has a `location`.'
            )
        unit_m = next(size for unit, size in _METRES.items() if match["unit"].lower().startswith(unit))
        circles = (MapArea(center=centre, radius_m=float(match["far"]) * unit_m) for centre in centres if centre)
        return MapRegion(shapes=tuple(circles))

    def _take_unknown(self, name: str, typed: str) -> None:
        """Reads "metro cameras" as those with that word in their names."""
        wanted = set(_runs(name))
        if sharing := [camera for camera in self._known if wanted and wanted <= set(_runs(camera))]:
            self._narrow(MapRegion(tuple(sharing)), typed)
        elif self.cameras is not None and re.search(r"(?:cameras|cams)$", typed, re.IGNORECASE):
            self.unknown += (typed,)
            self._notes.append(f'No camera or area is named "{name}", so that word was left out.')
        else:
            self._leave_out(
                name,
                typed,
                is_asked_for=not self._is_statement or not re.search(r"(?i) (?:area|zone)$|^at the .* camera$", typed),
            )

    def _leave_out(self, name: str, typed: str, *, is_asked_for: bool) -> None:
        """A place that is asked for must exist. One that a witness only mentions need not."""
        if is_asked_for:
            raise UsageError(
                f'"{typed}" names no camera, area or zone. {self._advice(name)} To search every camera, leave it out.'
            )
        self.unknown += (typed,)
        searched = "every camera is searched" if self.cameras is None else "it was left out"
        self._notes.append(f'"{typed}" names no camera or area, so {searched}. {self._advice(name)}')

    def _leave_out_scenery(self, text: str) -> str:
        """A person's picture does not show "at the entrance", so as free text it would only blur the search."""
        spelt = frozenset(name.lower() for name in self._names)
        for slip in re.finditer(r"\b(?:at|near|from|in|on) (?:the )?(\w+)", text, re.IGNORECASE):
            if self._sense(word := slip[1].lower()).free and meant(word, spelt):
                self._leave_out(word, slip[0], is_asked_for=True)
        for pattern in _UNKNOWN_PLACES:
            start = 0
            while match := pattern.search(text, start):
                start = match.start() + 1
                if self._is_a_place(match, text):
                    self._leave_out(match["name"], match[0], is_asked_for=self._is_asked_for(match, text))
                    text = blank(text, *match.span())
        return text

    def _is_a_place(self, match: re.Match[str], text: str) -> bool:
        """It is none in "in the chest area", "at dusk" or "looking at the display"."""
        words, before = words_of(match["name"]), text[: match.start()]
        is_known = not set(words).isdisjoint(PLACE_NOUNS)
        if self._sense(next(iter(words_of(text[match.end() :])), ",")).thing or before.count('"') % 2:
            return False
        if any(map(self._is_on_the_person, words)) and not (is_known and (len(words) > 1 or words[0] not in SPOTS)):
            return False
        if not is_known and (words[-1] in _NO_PLACES or _LOOKING.search(before)):
            return False
        return all(self._sense(word).free for word in words[: len(words) - is_known] if word != "car")

    def _is_asked_for(self, match: re.Match[str], text: str) -> bool:
        """It only sets the scene in "on the stairs", "near a tree" and "sitting in the park"."""
        last, before = words_of(match["name"])[-1], (",", *words_of(text[: match.start()]))[-1]
        is_ground = match[0].lower().startswith("on ") and not last.isdigit()
        is_named = last in PLACE_NOUNS or " the " in match[0].lower() or not match["name"].islower() or last.isdigit()
        is_scene = is_ground or not is_named or last in SCENERY.difference(PLACE_NOUNS) or self._sense(before).free
        return not (is_scene or self._is_statement) and self.cameras is None

    def _advice(self, name: str) -> str:
        if close := difflib.get_close_matches(name.lower(), self._names, 1, 0.75):
            return f'Did you mean "{close[0]}"?'
        more = f" and {len(self._names) - 12} more" * (len(self._names) > 12)
        return f"Choose from: {', '.join(self._names[:12])}{more}." if self._names else "No camera is known yet."


def called(typed: str, names: Iterable[str]) -> list[str]:
    letters = "".join(_runs(typed))
    alike = [name for name in names if "".join(_runs(name)) == letters]
    return [typed] if typed in alike else [name for name in alike if _runs(name) == _runs(typed)] or alike


def _ends_part(text: str, at: int) -> bool:
    return text[at:].lstrip()[:1] in ("", ",", ".", ";")


def _blanked(match: re.Match[str]) -> str:
    return blank(match[0], 0, len(match[0]))
