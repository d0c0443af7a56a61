"""The typed results of each command, and what each says as a document."""
