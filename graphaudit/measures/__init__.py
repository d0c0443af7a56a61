"""The measures, their chance levels and their interpretation, computed from summaries or arrays."""
