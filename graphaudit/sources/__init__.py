"""From a name, a path or a card to files: the registry, the cache and the only network code."""
