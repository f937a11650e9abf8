"""What goes between ladon and a script: JSON that can hold any config. apps/runner/script/wire.h has the format."""

from __future__ import annotations

import json
import math
from typing import Any

Message = dict[str, Any]


def dumps(value: Any) -> str:
    return json.dumps(encode(value), separators=(",", ":"))


def loads(text: str | bytes) -> Any:
    return json.loads(text, object_hook=decode)


def encode(value: Any) -> Any:
    if isinstance(value, dict):
        return {"map": [encode(part) for item in value.items() for part in item]}
    if isinstance(value, (list, tuple)):
        return [encode(element) for element in value]
    if isinstance(value, bytes):
        return {"bytes": list(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return {"int": str(value)}
    return value


def decode(tagged: dict[str, Any]) -> Any:
    ((tag, content),) = tagged.items()
    if tag == "map":
        return dict(zip(content[::2], content[1::2], strict=True))
    return {"bytes": bytes, "float": float, "int": int}[tag](content)
