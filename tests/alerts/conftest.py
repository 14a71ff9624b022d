from living import broker, make_site  # noqa: F401
