"""The home page: the composer, its chips and the model list."""
