"""Opening a table of splits or features with those options that bear on it."""

from dataclasses import replace

from graphaudit.errors import InputError
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.schema.headers import open_table


def open_side_table(place: File | Folder, options: ReadOptions, header: str | None = None) -> Table:
    """--header speaks of the edges and labels, so it only settles what the file leaves open."""
    own = replace(options, label_col=None, header=header)
    try:
        return open_table(place, "labels", own)
    except InputError:
        if header or options.header is None:
            raise
        return open_table(place, "labels", replace(own, header=options.header))
