"""The data in a page's `window.__NUXT__` script, read without running it.

The script calls a function at once. That returns an object, in which parameters stand for repeated values.
"""

import json
import re
from collections.abc import Iterator

CALL = re.compile(r"window\.__NUXT__\s*=\s*\(?\s*function\s*\(([\w$,\s]*)\)\s*\{")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|void 0|![01]|Array\(\d+\)|[\w$.+-]+|\S')
NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?")


def read_state(html: str) -> object:
    """None if the page has no such script."""
    if not (call := CALL.search(html)):
        return None
    tokens = TOKEN.findall(html[call.end() :].partition("</script>")[0])
    if "return" not in tokens:
        raise ValueError("its script returns no data")
    body = tokens[tokens.index("return") + 1 :]
    try:
        # The arguments come after the object, so it is read once to find them and once to fill them in.
        rest = iter(body)
        _value(next(rest), rest, {})
        while next(rest) != "(":
            pass
        names = (name.strip() for name in call[1].split(","))
        arguments = dict(zip(names, _items(rest, ")", {}), strict=False))
        return _value(body[0], iter(body[1:]), arguments)
    except StopIteration:
        raise ValueError("its script is cut off") from None


def _value(token: str, rest: Iterator[str], arguments: dict[str, object]) -> object:
    if token == "[":
        return _items(rest, "]", arguments)
    if token == "{":
        fields = {}
        while (key := next(rest)) != "}":
            if key != ",":
                if next(rest) != ":":
                    raise ValueError("its script holds more than data")
                fields[key.strip('"')] = _value(next(rest), rest, arguments)
        return fields
    if token.startswith('"'):
        return json.loads(token, strict=False)
    return float(token) if NUMBER.fullmatch(token) else arguments.get(token)


def _items(rest: Iterator[str], closer: str, arguments: dict[str, object]) -> list[object]:
    items = []
    while (token := next(rest)) != closer:
        items.append(None if token == "," else _value(token, rest, arguments))
        if token != "," and (token := next(rest)) != ",":
            if token != closer:
                raise ValueError("its script holds more than data")
            break
    return items
