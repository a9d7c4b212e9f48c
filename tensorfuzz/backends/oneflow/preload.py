"""Loads OneFlow's library: half of its import, and the half that starts no thread."""

import ctypes
import importlib.util
from pathlib import Path

_SPEC = importlib.util.find_spec("oneflow")
for _folder in (_SPEC and _SPEC.submodule_search_locations) or ():
    for _library in Path(_folder).glob("_oneflow_internal*.so"):
        ctypes.CDLL(str(_library))
