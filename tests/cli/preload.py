"""Imported once by the process that commands are forked from, to pay their start-up costs."""

import gc
import sys

from tensorfuzz.campaign.fuzzing import warm_up
from tensorfuzz.cli import app, curating, listing, running  # noqa: F401
from tensorfuzz_strategies.numerics import ALL
from tests.cli.harness import PLUGINS

sys.path.append(str(PLUGINS))
warm_up(ALL)
gc.freeze()
