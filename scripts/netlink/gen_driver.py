# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: gen_driver.py h|c

Print what copies settings between messages and the driver's structures, and the handlers that
are the same for every kind of object. It also asserts that the spec's limits are the driver's.

A set's `driver` gives the `struct` that holds its settings. Each is in the member of its own name
after a `prefix`, unless `members` names another. Binary ones, and those listed in `by-hand`, are
left to the object's file. An operation's `generic` lists which of its handlers to generate.
"""
import sys
from collections.abc import Iterator

from nl_spec import (OPERATIONS, SETS, SPEC, Node, block, c_name, print_file, request_of,
                     settings_of)

Function = tuple[str, list[str]]


def settings_functions(set_name: str, driver: Node) -> Iterator[Function]:
    put, get, defaults = [], [], []
    for attribute in settings_of(set_name):
        if attribute.type == "binary" or attribute.name in driver.get("by-hand", ()):
            continue
        member = "item->" + driver.get("members", {}).get(
            attribute.name, driver.get("prefix", "") + attribute.member)
        attr = f"attrs[{attribute.number}]"
        kind, pointer = ("in6_addr", "&") if attribute.type == "address" else (attribute.type, "")
        put += [f"if (nla_put_{kind}(skb, {attribute.number}, {pointer}{member}))",
                "\treturn -EMSGSIZE;"]
        if limit := attribute.setting.get("limit"):
            get += [f'if (mrc_nl_above({attr}, {limit}U, "{attribute.name}", extack))',
                    "\treturn -EINVAL;"]
        get += [f"if ({attr})", f"\t{member} = nla_get_{kind}({attr});"]
        if "default" in attribute.setting:
            defaults.append(f"{member} = {attribute.default};")

    item = f"struct {driver['struct']} *item"
    yield (f"int mrc_nl_put_{set_name}_settings(struct sk_buff *skb, const {item})",
           [*put, "return 0;"])
    yield (f"int mrc_nl_get_{set_name}_settings(struct nlattr **attrs, {item}, "
           "struct netlink_ext_ack *extack)", [*get, "return 0;"])
    if defaults:
        yield f"void mrc_nl_set_{set_name}_defaults({item})", defaults


def object_of(operation: Node) -> str:
    """The operation's name without its verb."""
    return c_name(str(operation["name"]).rpartition("-")[0])


def handlers(operation: Node) -> Iterator[Function]:
    name = c_name("mrc_nl", operation["name"])
    target = c_name("&mrc_nl", object_of(operation), "object")
    if "do" in operation["generic"]:
        keys = [attribute.number for attribute in request_of(operation, "do")]
        call = "delete" if name.endswith("_del") else "reply_by" if keys else "reply"
        yield (f"int {name}_doit(struct sk_buff *skb, struct genl_info *info)",
               [f"return mrc_nl_{call}(info, {target}, {keys[0] if keys else 0});"])
    if "dump" in operation["generic"]:
        yield (f"int {name}_dumpit(struct sk_buff *skb, struct netlink_callback *cb)",
               [f"return mrc_nl_dump(skb, cb, {target});"])


def main() -> None:
    generic = [node for node in OPERATIONS.values() if "generic" in node]
    functions = [function for name, node in SETS.items() if "driver" in node
                 for function in settings_functions(name, node["driver"])]
    if sys.argv[1] == "h":
        objects = dict.fromkeys(object_of(node) for node in generic)
        print_file("h", "\n".join(f"extern const struct mrc_nl_object mrc_nl_{name}_object;"
                                  for name in objects),
                   "\n".join(f"{prototype};" for prototype, _ in functions))
    else:
        functions += [handler for node in generic for handler in handlers(node)]
        print_file("c", '#include "family.h"',
                   "\n".join(f"static_assert({limit['driver']} == {limit['value']});"
                             for limit in SPEC["limits"].values()),
                   *(block(f"{prototype}\n{{", body, "}") for prototype, body in functions))


if __name__ == "__main__":
    main()
