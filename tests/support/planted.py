"""The generator of benchmarks/planted.py."""

import runpy

from support.graphs import ROOT

_SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "planted.py"))
RULES, sound, fired = _SCRIPT["PLANTS"], _SCRIPT["sound"], _SCRIPT["fired"]
