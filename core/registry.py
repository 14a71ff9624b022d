"""Finds plugins by entry point and makes their objects on demand."""

import inspect
import logging
import threading
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points
from typing import Generic, TypeVar

import pluggy
from pydantic import ValidationError

from passerby.core.broker import Broker
from passerby.core.config import Config, explain
from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Describer, Detector, Provider, Ranker, Runtime, Source, TextEncoder, hooks
from passerby.core.sdk.hooks import Use
from passerby.core.sdk.schema_rules import check_schema, is_turned_on, without_words
from passerby.core.text.words import words_of

log = logging.getLogger(__name__)
T = TypeVar("T")


class Plugins(Mapping[str, T], Generic[T]):
    """The plugins of one kind, by name. Each is made once, when first asked for."""

    def __init__(self, kind: str, hook: pluggy.HookCaller, registry: "Registry") -> None:
        self.kind = kind
        self.providers: dict[str, Provider[T]] = {}
        self.origins: dict[str, str] = {}
        """The entry point that offered each."""
        self._registry, self._config = registry, registry.config
        self._made: dict[str, T] = {}
        self._lock = threading.RLock()
        # One by one, because pluggy stops at the first hook that raises.
        for implementation in hook.get_hookimpls():
            try:
                for provider in implementation.function():  # type: ignore[attr-defined]
                    self.origins.setdefault(provider.name, implementation.plugin_name)
                    if self.providers.setdefault(provider.name, provider) is not provider:
                        log.warning("Two %ss are named %s; the first is used.", kind, provider.name)
            except Exception as error:
                log.warning("The plugin %s could not register its %ss: %r", implementation.plugin_name, kind, error)

    def __getitem__(self, name: str) -> T:
        if name not in self.providers:
            raise UsageError(f"There is no {self.kind} named {name!r}. Choose from: {', '.join(sorted(self))}.")
        with self._lock:
            if name not in self._made:
                self._made[name] = self._make(self.providers[name])
            return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self.providers

    def __iter__(self) -> Iterator[str]:
        return iter(self.providers)

    def __len__(self) -> int:
        return len(self.providers)

    def name_for(self, role: Use) -> str:
        for name, provider in self.providers.items():
            if provider.role == role:
                return name
        raise UsageError(f"No installed {self.kind} has the role {role!r}. Install passerby again.")

    def _make(self, provider: Provider[T]) -> T:
        try:
            options = provider.options.model_validate(
                self._config.plugins.get(provider.name.lower(), {}), extra="forbid"
            )
        except ValidationError as error:
            raise UsageError(explain(error, f"plugins.{provider.name}.")) from None
        runtime = Runtime(self._config.models, self._config.device)
        offered = {"options": options, "runtime": runtime, "timezone": self._config.timezone}
        offered["plugins"] = self._registry
        wanted = inspect.signature(provider.factory).parameters
        if "broker" in wanted:
            offered["broker"] = Broker(self._config.mqtt) if self._config.mqtt else None
        return provider.factory(**{name: value for name, value in offered.items() if name in wanted})


class Registry:
    def __init__(self, config: Config) -> None:
        self.config = config
        manager = pluggy.PluginManager("passerby")
        manager.add_hookspecs(hooks)
        # The built-ins first, so that no other package can take their names.
        points = entry_points(group="passerby")
        self.built_in = {point.value for point in points if point.dist and point.dist.name == "passerby"}
        for point in sorted(points, key=lambda point: point.value not in self.built_in):
            try:
                manager.register(point.load(), point.value)
                manager.check_pending()
            except Exception as error:
                log.warning("The plugin %s could not be loaded: %r", point.value, error)
                if manager.has_plugin(point.value):
                    manager.unregister(name=point.value)
        self.sources = Plugins[Source]("source", manager.hook.register_sources, self)
        self.detectors = Plugins[Detector]("detector", manager.hook.register_detectors, self)
        self.describers = Plugins[Describer]("attribute plugin", manager.hook.register_attributes, self)
        self.rankers = Plugins[Ranker]("ranker", manager.hook.register_rankers, self)

    @cached_property
    def active_describers(self) -> dict[str, Describer]:
        """The attribute plugins in use. Where two give the same attribute, the first that can see it counts."""
        names = self.config.attributes
        if names is None:
            names = [name for name, provider in self.describers.providers.items() if not provider.opt_in]
        describers = {name: self.describers[name] for name in names}
        for describer in describers.values():
            check_schema(describer.schema)
        return describers

    @property
    def ranker(self) -> str:
        """Of a search that names none."""
        return self.config.ranker or self.rankers.name_for("default")

    @cached_property
    def encoder(self) -> str:
        """The one attribute plugin whose vectors are searched, since those of different models cannot be compared."""
        plugins = self.active_describers
        return next((name for name in plugins if isinstance(plugins[name], TextEncoder)), next(iter(plugins), ""))

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        """All that can be searched for, less what the settings turn off.

        A word that an added plugin has for an attribute of its own stops meaning what it means to the encoder.
        """
        found: dict[str, Attribute] = {}
        added: list[Attribute] = []
        for name, describer in self.active_describers.items():
            for attribute in describer.schema.attributes:
                if is_turned_on(attribute, self.config) and attribute.name not in found:
                    found[attribute.name] = attribute
                    added += [attribute] if name != self.encoder else []
        taken = {words_of(word) for each in added if not each.nouns for value in each.values for word in value.words}
        return {
            name: without_words(each, taken) if taken and each not in added else each for name, each in found.items()
        }
