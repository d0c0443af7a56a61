"""The options that the Python API, the command line and dataset cards share."""

from graphaudit.options.declared import Options
from graphaudit.options.parsed import OPTION_NAMES, EngineOptions, ParsedOptions, ReadOptions

__all__ = ["OPTION_NAMES", "EngineOptions", "Options", "ParsedOptions", "ReadOptions"]
