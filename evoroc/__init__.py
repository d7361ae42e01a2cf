"""Train a classifier for one point of the ROC curve, and learn what it will deliver there.

Only the names in `__init__.pyi` are public. They load on first use, which keeps start-up short.
"""

import sys

import lazy_loader

from evoroc.moved import OldNames

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
sys.meta_path.append(OldNames())
