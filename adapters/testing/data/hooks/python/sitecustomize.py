"""Loads rfsm's hook, and then the sitecustomize that this one hides."""
import os
import sys

if sys.version_info >= (3, 6):
    import rfsm_hook  # noqa: F401

sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    sys.modules[__name__] = this
    if getattr(error, "name", __name__) != __name__:
        raise
