"""The option cascade: later layers win, key by key."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from evalfarm.core.values import overlay

_Model = TypeVar("_Model", bound=BaseModel)


def resolve(model: type[_Model], layers: Sequence[Mapping[str, Any]]) -> _Model:
    """Merges layers that have each been checked. Keys that `model` lacks belong to something else."""
    merged = overlay({}, *map(_spelt_out, layers))
    return model.model_validate({key: value for key, value in merged.items() if key in model.model_fields})


def _spelt_out(layer: Mapping[str, Any]) -> Mapping[str, Any]:
    """`viewport = "full-page"` is short for one key, and so keeps the window of the layers below."""
    if layer.get("capture", {}).get("viewport") == "full-page":
        return overlay(layer, {"capture": {"viewport": {"full_page": True}}})
    return layer
