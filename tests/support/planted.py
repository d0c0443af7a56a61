"""The datasets and planted defects of benchmarks/planted.py."""

import runpy

from support.graphs import ROOT

_SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "planted.py"))
RULES, clean_data, fired_rules = _SCRIPT["DEFECTS"], _SCRIPT["clean_data"], _SCRIPT["fired_rules"]
