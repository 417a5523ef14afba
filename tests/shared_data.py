"""Real data that may lie beside the checkout. It belongs to its publishers, so tests skip without it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"

needs_shared = pytest.mark.skipif(not DATA.exists(), reason="no real data beside the checkout")
