# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: gen_client.py h|c

Print the netlink client's structures, the codec's tables for them, and a call for each request.

call      names an operation's function, in place of the verb and noun of the operation's name
capacity  makes the one repeated attribute of a set an array of so many, with a count
padded    makes a binary attribute an array of MRCNL_EV_SIZE, whose last zeros need not travel
"""
import sys
from collections.abc import Iterator

from nl_spec import (OPERATIONS, SETS, SPEC, Attribute, Node, attributes_of, block, c_name,
                     constant, print_file, request_of)

# For each type: its kind in codec.h, and how a member and a parameter are declared.
TYPES = {
    "u32": ("FIXED", "uint32_t {}", "uint32_t {}"),
    "s32": ("FIXED", "int32_t {}", "int32_t {}"),
    "u64": ("FIXED", "uint64_t {}", "uint64_t {}"),
    "uint": ("WIDE", "uint64_t {}", "uint64_t {}"),
    "flag": ("FLAG", "bool {}", "bool {}"),
    "string": ("STRING", "char {}[MRCNL_NAME_SIZE]", "const char *{}"),
    "address": ("FIXED", "struct in6_addr {}", "const struct in6_addr *{}"),
    "binary": ("BYTES", "struct mrcnl_bytes {}", "const struct mrcnl_bytes *{}"),
    "padded": ("PADDED", "uint8_t {}[MRCNL_EV_SIZE]", "const uint8_t *{}"),
    "nest": ("NEST", "{inner} {}", "const {inner} *{}"),
}
BYTES = block("struct mrcnl_bytes {", ["uint32_t length;", "uint8_t bytes[MRCNL_EV_SIZE];"], "};")
EVENTS = {name: OPERATIONS[node.get("notify", name)]["attribute-set"]
          for name, node in OPERATIONS.items() if "mcgrp" in node}
IN_DUMPS = {attribute.number for node in OPERATIONS.values() if "dump" in node for attribute
            in attributes_of(node["attribute-set"], node["dump"]["reply"]["attributes"])}


def struct(set_name: str) -> str:
    return f"struct {c_name('mrcnl', set_name)}"


def table(set_name: str) -> str:
    return c_name(set_name, "members")


def inner(attribute: Attribute) -> str:
    return str(attribute.node.get("nested-attributes", ""))


def declare(form: str, attribute: Attribute) -> str:
    return form.format(attribute.member, inner=struct(inner(attribute)))


def members_of(set_name: str) -> list[Attribute]:
    """A list of any length in a request is no member, but a parameter of its call."""
    return [attribute for attribute in attributes_of(set_name)
            if not attribute.repeats or "capacity" in attribute.node
            or attribute.number in IN_DUMPS]


def structure(set_name: str) -> str:
    lines = []
    for attribute in members_of(set_name):
        note = f" /* enum {c_name('mrc', enum)} */" if (enum := attribute.node.get("enum")) else ""
        if capacity := attribute.node.get("capacity"):
            lines += ["uint32_t count;", f"{struct(inner(attribute))} items[{capacity}];"]
        else:
            lines.append(f"{declare(TYPES[attribute.type][1], attribute)};{note}")
    return block(f"{struct(set_name)} {{", lines, "};")


def member_table(set_name: str) -> str:
    rows = []
    for attribute in members_of(set_name):
        kind, member, rest = TYPES[attribute.type][0], attribute.member, ""
        if attribute.repeats:
            kind, member = ("ARRAY", "items") if "capacity" in attribute.node else ("EACH", member)
        if name := inner(attribute):
            rest = f", .inner = {table(name)}, .inner_size = sizeof({struct(name)})"
        rows.append(f"{{ {attribute.number}, {kind}, PLACE({struct(set_name)}, {member}){rest} }},")
    return block(f"static const struct member {table(set_name)}[] = {{", [*rows, "{ 0 },"], "};")


def mask(attributes: list[Attribute]) -> str:
    return " |\n\t\t".join(f"MRCNL_ATTR({attribute.number})" for attribute in attributes) or "0"


def arguments(operation: Node, mode: str) -> Iterator[tuple[str, str]]:
    """The parameters that make up a request, each with the statement that adds it."""
    set_name, request = operation["attribute-set"], request_of(operation, mode)
    if "keys" in operation:
        keys = mask(attributes_of(set_name, operation["keys"]))
        allowed = mask([attribute for attribute in request if not attribute.repeats])
        request = [attribute for attribute in request if attribute.repeats]
        yield (f"const {struct(set_name)} *item, uint32_t attrs",
               f"mrcnl_encode(nl, {table(set_name)}, {keys} | (attrs & ({allowed})), item);")
    for attribute in request:
        parameter, name = declare(TYPES[attribute.type][2], attribute), attribute.member
        if attribute.repeats:
            yield (f"{parameter}, size_t {name}_count",
                   f"mrcnl_encode_each(nl, {attribute.number}, {table(inner(attribute))}, "
                   f"{name}, sizeof(*{name}), {name}_count);")
        else:
            yield parameter, (f"mrcnl_encode_one(nl, {table(set_name)}, {attribute.number}, "
                              f"{'' if '*' in parameter else '&'}{name});")


def calls(operation: Node) -> Iterator[tuple[str, list[str]]]:
    """The prototype and the body of the operation's do, and of its dump."""
    noun, _, verb = operation["name"].rpartition("-")
    for mode in filter(operation.__contains__, ("do", "dump")):
        set_name, dumps = operation["attribute-set"], mode == "dump"
        plural = noun[:-1] + "ies" if noun.endswith("y") else noun.removesuffix("s") + "s"
        name = c_name("list", plural) if dumps else c_name(verb, noun)
        parameters, body = ["struct mrcnl *nl", "const char *dev"], []
        for parameter, statement in arguments(operation, mode):
            parameters.append(parameter)
            body.append(statement)
        if "reply" not in operation[mode]:
            body.append("return mrcnl_finish(nl, NULL, NULL);")
        elif dumps:
            parameters.append(f"{struct(set_name)} **result")
            body.append(f"return mrcnl_read_all(nl, {table(set_name)}, sizeof(**result), result);")
        elif any(attribute.repeats for attribute in members_of(set_name)):
            continue  # One structure cannot hold that answer.
        else:
            parameters.append(f"{struct(set_name)} *result")
            body.append(f"return mrcnl_read_one(nl, {table(set_name)}, sizeof(*result), result);")
        yield (f"int mrcnl_{c_name(operation.get('call', name))}({', '.join(parameters)})",
               [f"mrcnl_begin(nl, {constant('cmd', operation['name'])}, "
                f"{'NLM_F_DUMP' if dumps else 0}, dev);", *body])


def main() -> None:
    functions = [call for node in OPERATIONS.values() if "mcgrp" not in node
                 for call in calls(node)]
    if sys.argv[1] == "h":
        limits = [f"#define MRCNL_{c_name(name).upper()} {limit['value']}"
                  for name, limit in SPEC["limits"].items()]
        union = [f"\t{struct(name)} {c_name(name)};" for name in dict.fromkeys(EVENTS.values())]
        event = block("struct mrcnl_event {", ["uint32_t command;", "union {", *union, "};"], "};")
        print_file("h", "\n".join(limits), BYTES, *map(structure, SETS), event,
                   "\n".join(f"{prototype};" for prototype, _ in functions))
    else:
        rows = [f"[{constant('cmd', name)}] = {table(EVENTS[name])}," for name in EVENTS]
        events = "const struct member *const mrcnl_event_members[MRC_CMD_MAX + 1] = {"
        print_file("c", '#include "codec.h"', *map(member_table, SETS), block(events, rows, "};"),
                   *(block(f"{prototype}\n{{", body, "}") for prototype, body in functions))


if __name__ == "__main__":
    main()
