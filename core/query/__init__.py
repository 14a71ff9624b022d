"""Words to a request: who, when and where."""
