# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The netlink spec with its "#+" lines, as the generators beside this file see it.

An operation with `keys` takes a structure and a mask of the members to send. The attributes
that it does not list there are the settings of its attribute set; a set that is only ever an
item of a list has nothing but settings. An attribute's `setting` may give:

default   a number, or a list of entries of its enum; without it, 0
limit     the greatest value, where the driver refuses more with EINVAL. A new setting uses
          ynl's `checks` instead.

An `alias` replaces an attribute's name in C and in mrcctl.
"""
import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Node = dict[str, Any]

PATH = "drivers/mrc/admin/mrc.yaml"
# PyYAML has no type information.
yaml: Any = importlib.import_module("yaml")
SPEC: Node = yaml.safe_load(
    re.sub(r"(?m)^( *)#\+ ", r"\1", (Path(__file__).parents[2] / PATH).read_text()))
SETS: dict[str, Node] = {node["name"]: node for node in SPEC["attribute-sets"]}
ENUMS: dict[str, Node] = {node["name"]: node for node in SPEC["definitions"]}
OPERATIONS: dict[str, Node] = {node["name"]: node for node in SPEC["operations"]["list"]}


def c_name(*words: str) -> str:
    return "_".join(words).replace("-", "_")


def constant(*words: str) -> str:
    return c_name("mrc", *words).upper()


@dataclass(frozen=True)
class Attribute:
    set_name: str
    node: Node

    @property
    def name(self) -> str:
        return str(self.node.get("alias", self.node["name"]))

    @property
    def member(self) -> str:
        return "tmpl" if self.name == "template" else c_name(self.name)  # A keyword of C++.

    @property
    def number(self) -> str:
        return constant("a", self.set_name, self.node["name"])

    @property
    def type(self) -> str:
        if self.node.get("display-hint") == "ipv6":
            return "address"
        return "padded" if self.node.get("padded") else str(self.node["type"])

    @property
    def repeats(self) -> bool:
        return "multi-attr" in self.node

    @property
    def setting(self) -> Node:
        return dict(self.node.get("setting", {}))

    @property
    def default(self) -> str:
        value = self.setting.get("default", 0)
        if isinstance(value, list):
            return " | ".join(constant(self.node["enum"], entry) for entry in value)
        return str(value)


def attributes_of(set_name: str, names: list[str] | None = None) -> list[Attribute]:
    """Those with these names, in that order; or all."""
    found = {node["name"]: Attribute(set_name, node)
             for node in SETS[set_name]["attributes"] if node["type"] != "pad"}
    return [found[name] for name in (found if names is None else names)]


def request_of(operation: Node, mode: str) -> list[Attribute]:
    """Without the device's name, which comes first in every request."""
    return attributes_of(operation["attribute-set"], operation[mode]["request"]["attributes"][1:])


def settings_of(set_name: str) -> list[Attribute]:
    operation = OPERATIONS.get(f"{set_name}-set")
    if not operation:
        return attributes_of(set_name)
    return [attribute for attribute in request_of(operation, "do")
            if attribute.name not in operation["keys"] and attribute.type != "nest"]


def print_file(suffix: str, *parts: str) -> None:
    licence = "SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB"
    print(f"/* {licence} */" if suffix == "h" else f"// {licence}")
    print(f"/* Do not edit directly, auto-generated from {PATH} */", *parts, sep="\n\n")


def block(opening: str, lines: list[str], closing: str) -> str:
    return "\n".join([opening, *(line and f"\t{line}" for line in lines), closing])
