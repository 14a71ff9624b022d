"""Garment colours with no model: pixels vote in a quantised hue, saturation and intensity space (Feris et al.)."""

from passerby.core.sdk import Describer, Provider, hookimpl


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return []
