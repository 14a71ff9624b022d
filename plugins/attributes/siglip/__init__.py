"""Reads every built-in attribute with SigLIP 2."""

from passerby.core.sdk import Describer, Provider, hookimpl

from .describer import SiglipDescriber
from .towers import CHECKPOINT


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return [Provider("siglip", SiglipDescriber, models=(CHECKPOINT,), role="default")]
