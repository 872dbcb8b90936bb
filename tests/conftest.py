"""No test depends on chance: what has no seed gets one from the test's name."""

import random
import sys
import zlib

import numpy as np

_default_rng = np.random.default_rng
_seeds = random.Random(0)


def _seeded_rng(seed=None):
    return _default_rng(_seeds.getrandbits(64) if seed is None else seed)


np.random.default_rng = _seeded_rng


def pytest_runtest_setup(item):
    seed = zlib.crc32(item.nodeid.encode())
    _seeds.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (scikit-learn draws from it)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
