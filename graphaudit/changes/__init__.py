"""Changes to a dataset: finding them for `diff`, and making them for `fix`."""
