"""The settings in `passerby.toml`."""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

import platformdirs
import tzlocal
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from passerby.core.errors import UsageError

Place = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]
"""Latitude and longitude."""
Fraction = Annotated[float, Field(ge=0, le=1)]
Outline = Annotated[list[tuple[Fraction, Fraction]], Field(min_length=3)]
"""A polygon inside a picture, as fractions of its width and height."""


def _has_length(ends: tuple[object, object]) -> tuple[object, object]:
    if ends[0] == ends[1]:
        raise ValueError("both ends of the line are the same point")
    return ends


Line = Annotated[tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction]], AfterValidator(_has_length)]
"""Its two ends, likewise. Inward is to the left of the way from the first to the second."""
Filter = Literal["posters", "foreground", "torso", "variance", "chroma"]
USUAL_FILTERS: tuple[Filter, ...] = ("posters",)
Turn = Literal[0, 90, 180, 270]
"""Degrees, clockwise."""


def lower_keys(table: object) -> object:
    """For the names of settings. Those that users give, to cameras and zones, keep their case."""
    if not isinstance(table, dict):
        return table
    lowered = {str(key).lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a setting is given twice, in different letter case")
    return lowered


def zone_in_any_case(name: object) -> object:
    if isinstance(name, str) and not name.istitle():
        return next((known for known in available_timezones() if known.lower() == name.lower()), name)
    return name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _settings_in_any_case(cls, given: object) -> object:
        return lower_keys(given)


M = TypeVar("M", bound=BaseModel)
S = TypeVar("S", bound=Section)


class Camera(Section):
    url: SecretStr | None = None
    sub_url: SecretStr | None = None
    """A smaller stream of the same picture, in which people are found at less cost."""
    area: str | None = None
    location: Place | None = None
    detector: str | None = None
    clock_offset_s: Annotated[float, Field(ge=-2e9, le=2e9)] = 0
    """Added to the times that the camera's files give: 90 for a clock that is 90 s slow."""
    rotate: Turn | None = None
    """How far its picture must be turned to be upright. By default it is found out. Shapes lie in the turned one."""
    zones: dict[str, Outline] = {}
    lines: dict[str, Line] = {}
    masks: list[Outline] = []
    filters: list[Filter] = list(USUAL_FILTERS)
    clips: bool = True

    @property
    def clock_offset_us(self) -> int:
        return round(self.clock_offset_s * 1e6)

    @property
    def has_shapes(self) -> bool:
        return bool(self.zones or self.lines or self.masks)

    @property
    def fixed_turn(self) -> Turn | None:
        """None if it is to be found out. Shapes without `rotate` were drawn on the picture as it is recorded."""
        return 0 if self.rotate is None and self.has_shapes else self.rotate

    def with_rotate(self, rotate: Turn | None) -> Self:
        """Its shapes turn along, and so stay on the same places."""
        quarters = ((rotate or 0) - (self.rotate or 0)) % 360 // 90

        def turned(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
            for _ in range(quarters):
                points = [(round(1 - y, 9), x) for x, y in points]
            return list(points)

        zones = {name: turned(outline) for name, outline in self.zones.items()}
        lines = {name: tuple(turned(ends)) for name, ends in self.lines.items()}
        masks = list(map(turned, self.masks))
        return self.model_copy(update={"rotate": rotate, "zones": zones, "lines": lines, "masks": masks})


class MapArea(Section):
    """A circle or a polygon on the map."""

    center: Place | None = None
    radius_m: Annotated[float, Field(gt=0)] | None = None
    polygon: Annotated[list[Place], Field(min_length=3)] | None = None


class MapTiles(Section):
    tiles: Annotated[str, Field(pattern=r"^https?://[A-Za-z0-9.-]+(:[0-9]+)?/\S*\{z\}\S*$")]
    """Where browsers fetch the map's pictures, with `{z}`, `{x}` and `{y}` for the tile."""
    credit: str = ""


class Mqtt(Section):
    url: SecretStr
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    prefix: Annotated[str, Field(pattern=r"^[^#+$/\x00][^#+\x00]*$")] = "passerby"
    home_assistant: bool = True


class Notify(Section):
    url: SecretStr
    """Any URL of Apprise's."""


def target_name(name: str) -> str:
    """The message does not repeat it, since it may be a URL with its secret."""
    if not re.fullmatch(r"\w[\w -]{0,63}", name):
        raise ValueError(
            "give a target's name, such as phone for [notify.phone] in passerby.toml, where its URL stands"
        )
    return name


TargetName = Annotated[str, AfterValidator(target_name)]


class Terms(Section):
    """How much is kept of what a live camera saw. `inf` days means until it is erased."""

    days: Annotated[float, Field(gt=0)] = 30
    clip_days: Annotated[float, Field(gt=0)] = 7
    camera_gb: Annotated[float, Field(gt=0)] | None = None


class Retention(Terms):
    total_gb: Annotated[float, Field(gt=0)] | None = None
    cameras: dict[str, Terms] = {}

    def of(self, camera: str) -> Terms:
        """Names match in any letter case, since a miss would erase what was meant to be kept."""
        own = {name.casefold(): terms for name, terms in self.cameras.items()}.get(camera.casefold(), Terms())
        return self.model_copy(update=self.cameras.get(camera, own).model_dump(exclude_unset=True))


def default_models() -> Path:
    return Path(os.environ.get("PASSERBY_MODELS") or platformdirs.user_cache_path("passerby") / "models")


class Config(Section):
    timezone: Annotated[ZoneInfo, BeforeValidator(zone_in_any_case)] = Field(default_factory=tzlocal.get_localzone)
    models: Path = Field(default_factory=default_models)
    device: Annotated[str, AfterValidator(str.upper)] = "CPU"
    hardware_decoder: Annotated[str, AfterValidator(str.lower)] | None = None
    dictionary: Path | None = None
    attributes: list[str] | None = None
    ranker: str | None = None
    gender: bool = True
    age: bool = True
    database: SecretStr | None = None
    blobs: SecretStr | None = None
    mqtt: Mqtt | None = None
    notify: dict[str, Notify] = {}
    public_url: Annotated[str, Field(pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")] | None = None
    retention: Retention = Retention()
    cameras: dict[str, Camera] = {}
    areas: dict[str, MapArea] = {}
    map: MapTiles | None = None
    plugins: Annotated[
        dict[str, Annotated[dict[str, Any], BeforeValidator(lower_keys)]], BeforeValidator(lower_keys)
    ] = {}

    @field_validator("notify", mode="before")
    @classmethod
    def _targets_have_names(cls, given: object) -> object:
        """Before their fields are checked, whose errors would repeat a URL that was put in a name's place."""
        for name in given if isinstance(given, dict) else ():
            target_name(name)
        return given

    @model_validator(mode="after")
    def _blobs_can_be_shared(self) -> "Config":
        place = self.blobs.get_secret_value() if self.blobs else None
        if place and not (self.database and ("://" in place or Path(place).is_absolute())):
            raise ValueError("blobs must be a URL or an absolute path, and needs `database`")
        if place and ("cache::" in place or "cached::" in place):
            raise ValueError("blobs must not go through a cache of fsspec's, which would keep erased pictures")
        return self


def explain(error: ValidationError, prefix: str = "") -> str:
    return "; ".join(f"{prefix}{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())


def checked(model: type[M], fields: dict[str, Any]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise UsageError(explain(error)) from None


def load_config(path: Path) -> Config:
    """Relative paths in the file are read from its folder."""
    try:
        config = Config.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise UsageError(f"{path}: {explain(error)}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from None
    return anchored(config, path.absolute().parent)


def anchored(section: S, folder: Path) -> S:
    paths = {name: folder / value.expanduser() for name, value in section if isinstance(value, Path)}
    inner = {name: anchored(value, folder) for name, value in section if isinstance(value, Section)}
    return section.model_copy(update=paths | inner)
