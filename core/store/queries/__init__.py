"""All that the rest of the core may ask of the store. `Store` has one of each."""
