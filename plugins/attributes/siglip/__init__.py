"""Reads every built-in attribute with SigLIP 2."""

from passerby.core.sdk import Describer, Provider, hookimpl
from passerby.plugins.attributes.siglip.describer import SiglipDescriber


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return [Provider("siglip", SiglipDescriber)]
