# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: gen_mrcctl.py h|cpp

Print mrcctl's tables of settings, with their defaults and help, and the names in each enum.

A set has a table if it has a `help-column`, which is where the explanations start in its help.
An attribute's `setting` may give:

form      how the value is written, from FORMS, where the attribute's type does not tell
min, max  a range that mrcctl checks, where ynl's `checks` has none
required  a configuration file must give it
value     what stands for the value in the help
help      with {min} and {max}; by default, the first sentence of `doc`
heading   this setting and the next ones are listed under it; "" goes back to the top
"""
import sys

from nl_spec import ENUMS, SETS, Attribute, block, c_name, print_file, settings_of

# For each form: what stands for it in the help, and the functions of text.h that read and show it.
FORMS = {
    "number": ("N", "parse_number(what, text, {min}, {max}U)", "uint64_t{{ {value} }}"),
    "hex": ("N", "parse_number(what, text, {min}, {max}U)", "hex({value})"),
    "s32": ("N", "parse_signed(what, text)", "signed_number({value})"),
    "switch": ("on|off", "parse_switch(what, text)", "{value} != 0"),
    "enum": ("", "parse_name(what, text, {names})", "name_of({value}, {names})"),
    "flags": ("", "parse_flags(what, text, {names})", "flag_names({value}, {names})"),
    "time": ("TIME", "parse_time(what, text, {max}U)", "exact_time({value})"),
    "size": ("SIZE", "parse_size(what, text, {max}U)", "exact_size({value})"),
    "ratio": ("RATIO", "parse_ratio(what, text, {max}U / MRCNL_RATIO_ONE)", "ratio({value})"),
    "address": ("ADDRESS", "parse_address(what, text)", "address_text({value})"),
    "path": ("PATH", "parse_path(what, text)", "path_words({value})"),
    "slots": ("WIDTH,...", "parse_slots(what, text)", "slot_widths({value})"),
}


def range_of(attribute: Attribute) -> dict[str, int]:
    given = {**attribute.node.get("checks", {}), **attribute.setting}
    widest = 2 ** (32 if attribute.type == "u32" else 64) - 1
    return {"min": given.get("min", 0), "max": given.get("max", given.get("limit", widest))}


def form_of(attribute: Attribute) -> tuple[str, str, str]:
    if enum := attribute.node.get("enum"):
        return ("|".join(ENUMS[enum]["entries"]), *FORMS[ENUMS[enum]["type"]][1:])
    if attribute.type in FORMS:
        return FORMS[attribute.type]
    plain = "switch" if range_of(attribute)["max"] == 1 else "number"
    return FORMS[attribute.setting.get("form", plain)]


def help_macro(set_name: str) -> str:
    groups: dict[str, list[str]] = {}
    heading = ""
    for attribute in settings_of(set_name):
        heading = attribute.setting.get("heading", heading)
        doc = " ".join(attribute.node["doc"].split()).split(". ")[0].removesuffix(".")
        text = attribute.setting.get("help", doc if doc[1].isupper() else doc[0].lower() + doc[1:])
        usage = f"{attribute.name} {attribute.setting.get('value', form_of(attribute)[0])}  "
        groups.setdefault(heading, [heading] if heading else []).append(
            f"  {usage:{SETS[set_name]['help-column']}}{text.format(**range_of(attribute))}")
    lines = [line.replace('"', r'\"') for group in groups.values() for line in group]
    return " \\\n\t".join([f"#define {c_name(set_name).upper()}_SETTINGS_HELP",
                           *(f'"\\n{line}"' for line in lines)])


def definitions(set_name: str) -> str:
    item, rows, defaults = c_name("mrcnl", set_name), [], []
    for attribute in settings_of(set_name):
        value, names = f"item.{attribute.member}", c_name(attribute.node.get("enum", ""), "names")
        parse, show = (call.format(value=value, names=names, **range_of(attribute))
                       for call in form_of(attribute)[1:])
        required = str(attribute.setting.get("required", False)).lower()
        rows += [f'\t{{ "{attribute.name}", {attribute.number}, {required},',
                 f"\t  [](const char *what, std::string_view text, {item} &item) {{",
                 f"\t\t  {value} = {parse};", "\t  },",
                 f"\t  [](const {item} &item) -> Value {{ return {show}; }} }},"]
        if "default" in attribute.setting:
            defaults.append(f"{value} = {attribute.default};")
    table = [f"static constexpr Setting<{item}> table[] = {{", *rows, "};", "", "return table;"]
    return (block(f"template <>\nSettings<{item}> settings_of()\n{{", table, "}\n\n")
            + block(f"template <>\n{item} defaults_of()\n{{",
                    [f"{item} item = {{}};", "", *defaults, "return item;"], "}"))


def main() -> None:
    sets = [name for name, node in SETS.items() if "help-column" in node]
    if sys.argv[1] == "h":
        names = [block(f"inline constexpr const char *{c_name(name)}_names[] = {{",
                       [f'"{entry}",' for entry in enum["entries"]], "};")
                 for name, enum in ENUMS.items()]
        items = [c_name("mrcnl", name) for name in sets]
        print_file("h", *map(help_macro, sets), *names,
                   *(f"template <>\nSettings<{item}> settings_of();\n"
                     f"template <>\n{item} defaults_of();" for item in items))
    else:
        print_file("cpp", '#include "settings.h"', "namespace mrcctl {", *map(definitions, sets),
                   "} // namespace mrcctl")


if __name__ == "__main__":
    main()
