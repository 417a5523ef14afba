"""How series move together."""

from zlib import crc32

import numpy as np

from models.panel import Floats, Ints, Panel

FIRST_SHARE, LASTING_SHARE, SHARE_DECAY = 0.15, 0.5, 0.7


def common_shares(prices: Floats, half_widths: Floats) -> Floats:
    shares = LASTING_SHARE + (FIRST_SHARE - LASTING_SHARE) * SHARE_DECAY ** np.arange(half_widths.shape[1])
    return np.broadcast_to(shares, half_widths.shape)


def shock_seeds(panel: Panel) -> Ints:
    """For each series, its city's seed and its own. They come from names, so other series change no draw."""
    names = zip(panel.city.tolist(), panel.district.tolist(), panel.market.tolist(), strict=True)
    seeds = [[crc32(repr(part).encode()) for part in (name[:1], name)] for name in names]
    return np.array(seeds, dtype=np.int64).reshape(-1, 2)
