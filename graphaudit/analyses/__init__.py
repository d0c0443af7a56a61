"""One module a command: its public function, what it needs, and the computation."""
