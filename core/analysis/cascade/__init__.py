"""Second looks at what the first one leaves in doubt."""
