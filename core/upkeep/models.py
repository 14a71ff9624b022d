"""Says which models the plugins download, and gets them ahead of use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passerby.core.inference.download import Checkpoint, fetch
from passerby.core.registry import Plugins, Registry


@dataclass(frozen=True)
class ModelFiles:
    plugin: str
    checkpoint: Checkpoint
    models: Path

    @property
    def folder(self) -> Path:
        return self.models / self.checkpoint.folder

    def missing(self) -> list[str]:
        return [name for name in self.checkpoint.size_bytes if not (self.folder / name).exists()]

    def incomplete(self) -> list[str]:
        sizes, missing = self.checkpoint.size_bytes, self.missing()
        return [name for name in sizes if name not in missing and (self.folder / name).stat().st_size != sizes[name]]

    def state(self) -> str:
        if names := self.incomplete():
            return f"incomplete: {', '.join(names)}"
        return f"missing: {', '.join(self.missing())}" if self.missing() else "there"

    def download(self) -> None:
        for name in self.checkpoint.size_bytes:
            fetch(self.checkpoint, name, self.models)


def list_models(registry: Registry) -> list[ModelFiles]:
    kinds: list[Plugins[Any]] = [registry.detectors, registry.describers, registry.rankers]
    providers = [provider for plugins in kinds for provider in plugins.providers.values()]
    return [
        ModelFiles(each.name, checkpoint, registry.config.models) for each in providers for checkpoint in each.models
    ]
