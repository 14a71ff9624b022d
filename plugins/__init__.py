"""The built-in plugins. They use the same SDK and entry point as anyone else's."""
