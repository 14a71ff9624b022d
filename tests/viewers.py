from passerby.core.viewer import Viewer

OWNER = Viewer.local()


def seeing(cameras):
    """An operator who is limited to these cameras, each in an area of its name. With None, the site's owner."""
    return OWNER if cameras is None else Viewer("desk", "operator", tuple(cameras), frozenset(cameras))
