"""One module for each command: its public function, its result type and its document."""
