"""Which file and column plays which role: the only place that infers."""
