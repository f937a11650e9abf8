"""Makes a DictConfig of a tree that ladon has composed.

OmegaConf.create checks every value and parses every interpolation again, which takes many times as long as composing.
So each node is instead a copy of an empty node that OmegaConf has made. That relies on the attributes which OmegaConf
writes to its pickles, and which it therefore keeps from one release to the next.
"""

from collections import defaultdict
from typing import Any

from omegaconf import DictConfig, OmegaConf

_EMPTY = OmegaConf.create([None, {}, []])
_LEAF, _MAP, _LIST = ((type(node), vars(node), type(node._metadata), vars(node._metadata)) for node in _EMPTY._content)
_MODELS: dict[type, Any] = {dict: _MAP, list: _LIST}


def _node(value: Any, key: Any, parent: Any) -> Any:
    model = _MODELS.get(type(value), _LEAF)
    node_type, node_state, metadata_type, metadata_state = model
    metadata = object.__new__(metadata_type)
    vars(metadata).update(metadata_state, key=key, flags={}, resolver_cache=defaultdict(dict))
    node = object.__new__(node_type)
    state = vars(node)
    state.update(node_state, _metadata=metadata, _parent=parent, _flags_cache=None)
    if model is _LEAF:
        state["_val"] = value
    elif model is _MAP:
        state["_content"] = {name: _node(child, name, node) for name, child in value.items()}
    else:
        state["_content"] = [_node(child, index, node) for index, child in enumerate(value)]
    return node


def to_config(tree: dict[Any, Any]) -> DictConfig:
    config: DictConfig = _node(tree, None, None)
    config._metadata.flags = {"struct": True}  # OmegaConf.set_struct would visit every node.
    return config
