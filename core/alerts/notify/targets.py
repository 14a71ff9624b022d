"""The site's notification targets, as users list and test them."""

from passerby.core.alerts.notify.target import Notification, Target
from passerby.core.alerts.wording import link_to
from passerby.core.analysis.views.outlined import sample_scene
from passerby.core.config import Config
from passerby.core.errors import NotFoundError
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer


def how_to_add(config: Config) -> str:
    known = ", ".join(sorted(config.notify)) or "none yet"
    return f"An admin adds one to passerby.toml, as [notify.NAME] with its `url`. The site has: {known}."


class NotifyTargets:
    def __init__(self, store: Store, config: Config, viewer: Viewer) -> None:
        self._store, self._config, self._viewer = store, config, viewer

    def get(self, name: str) -> Target:
        """The error does not repeat the name, which may be a URL that was given by mistake."""
        if name not in self._config.notify:
            raise NotFoundError(f"There is no notification target of that name. {how_to_add(self._config)}")
        return Target(name, self._config.notify[name])

    def test(self, name: str) -> None:
        """Send a message now, with a picture that shows nobody. It raises if that fails."""
        target = self.get(name)
        self._store.audit.add(self._viewer.name, "target.test", name)
        text = f'This is a test of the target "{name}". Alerts will look like this.'
        target.send(Notification(text, link_to(self._config, "alerts"), sample_scene()))
