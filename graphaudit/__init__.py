"""Audit node-classification graphs: homophily, label informativeness, direction and leakage.

    import graphaudit
    graphaudit.stats("cora").h_adj

Names are imported on first use, so that the command line starts at once.
"""

import lazy_loader

# The public names are listed in __init__.pyi, which editors read too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
