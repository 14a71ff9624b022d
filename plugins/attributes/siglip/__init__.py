"""Reads every built-in attribute with SigLIP 2."""

from passerby.core.sdk import Describer, Provider, hookimpl
from passerby.plugins.attributes.siglip.describer import SiglipDescriber
from passerby.plugins.attributes.siglip.towers import CHECKPOINT


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return [Provider("siglip", SiglipDescriber, models=(CHECKPOINT,))]
