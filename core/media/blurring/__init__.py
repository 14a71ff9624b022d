"""Pictures that can be handed over: the subject is outlined, and everyone else is blurred."""
