"""Says which plugins are installed, and whether each can be made."""

from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from passerby.core.passwords import cause_of
from passerby.core.registry import Plugins, Registry
from passerby.core.sdk.schema_rules import check_schema


@dataclass(frozen=True)
class Installed:
    kind: str
    name: str
    package: str
    note: str
    problem: str | None


def inventory(registry: Registry) -> list[Installed]:
    packages = {p.value: f"{p.dist.name} {p.dist.version}" for p in entry_points(group="passerby") if p.dist}
    kinds: list[Plugins[Any]] = [registry.sources, registry.detectors, registry.describers, registry.rankers]
    found = []
    for plugins in kinds:
        for name, provider in plugins.providers.items():
            notes, problem = [], None
            try:
                made = plugins[name]
                if plugins is registry.describers:
                    check_schema(made.schema)
                    chosen = registry.config.attributes
                    notes += [] if (not provider.opt_in if chosen is None else name in chosen) else ["not in use"]
                    notes += [", ".join(attribute.name for attribute in made.schema.attributes)]
            except Exception as error:
                problem = cause_of(error)
            notes += [f"options: {', '.join(fields)}"] if (fields := provider.options.model_fields) else []
            found.append(Installed(plugins.kind, name, packages[plugins.origins[name]], "; ".join(notes), problem))
    return found
