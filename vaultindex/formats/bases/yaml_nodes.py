"""Read a base's YAML nodes, with an error that says where one has the wrong shape."""

import yaml

from vaultindex.errors import VaultError

_NULLS = ("", "~", "null", "Null", "NULL")


def fault_at(node: yaml.Node, message: str) -> VaultError:
    mark = node.start_mark
    return VaultError(f"In the base, line {mark.line + 1}, column {mark.column + 1}: {message}")


def mapping_of(node: yaml.Node | None, what: str) -> dict[str, yaml.Node]:
    if node is None or is_null(node):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise fault_at(node, f"{what} must be a set of `key: value` lines.")
    return {text_of(key, "A key"): value for key, value in node.value}


def items_of(node: yaml.Node | None, what: str) -> list[yaml.Node]:
    if node is None or is_null(node):
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise fault_at(node, f'{what} must be a list, with "- " before each item.')
    return list(node.value)


def text_of(node: yaml.Node | None, what: str) -> str:
    if node is None or is_null(node):
        return ""
    if not isinstance(node, yaml.ScalarNode):
        raise fault_at(node, f"{what} must be text. Put it in '...'.")
    return str(node.value)


def is_null(node: yaml.Node | None) -> bool:
    if node is None:
        return True
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS


def has_tag(node: yaml.Node) -> bool:
    """To YAML, `!done` without quotes is a tag on no text."""
    return node.tag.startswith("!")
