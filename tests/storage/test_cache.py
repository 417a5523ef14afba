from contextlib import closing

import pytest

from storage.cache import Cache

ENTRIES = {str(number): bytes([number]) * 9000 for number in range(1, 30)}
DAMAGE = {
    "cut short": lambda content: content[: len(content) // 2],
    "cut in its header": lambda content: content[:50],
    "no database": lambda content: b"text" * 5000,
    "a hole": lambda content: content[:8192] + bytes(40_000) + content[48_192:],
    "a changed value": lambda content: content.replace(b"\x07" * 100, b"\x08" * 100, 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_gives_no_wrong_value_and_is_filled_again(tmp_path, damage):
    path = tmp_path / "why?.db"
    with closing(Cache(path)) as cache:
        cache.update(ENTRIES)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with closing(Cache(path)) as cache:
        missing = {key: value for key, value in ENTRIES.items() if cache.get(key) != value}
        assert missing
        assert not any(map(cache.get, missing))
        cache.update(ENTRIES)
        cache.prune()
    with closing(Cache(path)) as cache:
        assert dict(cache) == ENTRIES
    assert list(tmp_path.iterdir()) == [path]


def test_a_cache_that_cannot_be_written_lives_in_memory(tmp_path):
    cache = Cache(tmp_path / "no such folder" / "cache.db")
    cache["key"] = b"value"
    assert dict(cache) == {"key": b"value"}
