"""Model download, graph building and the runtime."""
