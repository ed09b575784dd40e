# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""For objects.sh: the kernel's own cli.py works mrc0 from our spec, and leaves it as it was.

Every run of it shares this process, since Python takes seconds to start under emulation.
"""
import contextlib
import importlib
import io
import ipaddress
import json
import os
import runpy
import select
import sys
from pathlib import Path
from typing import Any

# PyYAML has no type information.
yaml: Any = importlib.import_module("yaml")

ROOT = Path(__file__).resolve().parents[3]
YNL = ROOT / "build/lab/source/tools/net/ynl"
SPEC = ROOT / "drivers/mrc/admin/mrc.yaml"

sys.path.insert(0, str(YNL))
# Likewise the spec is parsed once, and by the fast loader.
with SPEC.open() as spec_file:
    spec = yaml.load(spec_file, Loader=yaml.CSafeLoader)
yaml.safe_load = lambda _: spec
cli_py = runpy.run_path(str(YNL / "cli.py"))
used: set[str] = set()


def cli(how: str, operation: str, **attributes: Any) -> Any:
    """Returns the reply, or a refusal as text."""
    request = {"name" if operation.startswith("dev-") else "dev": "mrc0",
               **{key.replace("_", "-"): value for key, value in attributes.items()}}
    sys.argv = ["cli.py", "--spec", str(SPEC), "--no-schema", "--output-json", f"--{how}",
                operation, "--json", json.dumps(request)]
    used.add(operation)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            cli_py["main"]()
        except SystemExit:
            return output.getvalue()
    return json.loads(output.getvalue())


def change(operation: str, **attributes: Any) -> None:
    answer = cli("do", operation, **attributes)
    assert answer is None, (operation, answer)


def expect(how: str, operation: str, wanted: Any, **attributes: Any) -> None:
    """The reply, or the first of a dump, has at least what is wanted."""
    answer = cli(how, operation, **attributes)
    first = answer[0] if how == "dump" else answer
    assert {key: first.get(key) for key in wanted} == wanted, (operation, answer)


def refused(how: str, operation: str, reason: str, **attributes: Any) -> None:
    answer = cli(how, operation, **attributes)
    assert isinstance(answer, str) and reason in answer, (operation, answer)


def address(text: str) -> str:
    return ipaddress.IPv6Address(text).packed.hex()


change("dev-set", port_high=0)
expect("do", "dev-get", {"udp-port": 4791, "port-high": 0, "max-probes": 8192})
expect("dump", "plane-get", {"number": 1, "state": "up", "denied": 0})
assert "qp_errors" in (counter["name"] for counter in cli("do", "stats-get")["counter"])

# The client cannot take a notification while it waits for a reply, so another listens.
listener = cli_py["YnlFamily"](str(SPEC), "")
listener.ntf_subscribe("events")
change("plane-set", number=2, denied=1)
change("plane-del", number=2)
while len(listener.async_msg_queue) < 2 and select.select([listener.sock], [], [], 120)[0]:
    listener.check_ntf()
denied, deleted = listener.async_msg_queue
assert denied["msg"]["denied"] == 1 and denied["msg"]["state"] == "down", denied
assert deleted == {"name": "plane-del-ntf", "msg": {"dev": "mrc0", "number": 2}}, deleted
change("plane-add", number=2, netdev="p2")

field = {"width": 16, "init": 0xC000, "mask": 0xFF, "min-val": 0, "max-val": 0}
first, second = {"plane": 1, "value": "2a"}, {"plane": 2, "value": "2b"}
change("format-set", id=1, mode="udp", slots="10")
expect("do", "format-get", {"state": "online", "mode": "udp"}, id=1)
change("profile-set", id=1 << 40, mode="explicit", format=1, fields={"field": [field]}, ev=[second])
expect("dump", "profile-get", {"id": 1 << 40, "count": 1, "fields": {"field": [field]}})
change("ev-replace", id=1 << 40, ev=[second], new_ev=[first])
change("ev-set", id=1 << 40, ev=[{**first, "denied": True}])
expect("dump", "ev-get", {"entropy": 0xC02A}, profile=1 << 40)
change("cc-set", id=1, algorithm="nscc", base_rtt=12000, max_cwnd=65536)
expect("do", "cc-get", {"algorithm": "nscc", "base-rtt": 12000}, id=1)

prefix: dict[str, Any] = {"prefix": address("2001:db8::"), "prefix_length": 32}
peer = address("2001:db8::1")
change("route-set", **prefix, profile=1 << 40, cc=1, template=address("fcbb::"),
       patches={"patch": [{"from": "ev", "width": 8, "offset": 24, "add": -1}]})
expect("do", "route-get", {"prefix": "2001:db8::", "cc": 1}, peer=peer)
path = cli("do", "path-get", peer=peer, plane=1, entropy=0xC02A)["path"]
assert bytes.fromhex(path).hex() == address("fcbb:29::"), path
change("probe", peer=address(os.environ["MRC_ADDR_1"]), plane=1, entropy=0xC000)
assert cli("dump", "qp-get") == []
assert cli("dump", "path-mtu-get") == []
change("peer-greet", peer=address(os.environ["MRC_ADDR_1"]))
expect("dump", "peer-get", {"peer": os.environ["MRC_ADDR_1"], "qps": 0, "plane": 1})
expect("dump", "plane-tally-get", {"plane": 1, "trimmed": 0})
assert cli("dump", "peer-tally-get") == []
change("netdev-check", netdev="p1")

# What mrcctl never sends.
refused("dump", "qp-ev-get", "has no QP 5", qpn=5)
refused("dump", "ev-get", "names no EV profile")
refused("do", "format-set", "at most 16 slots", id=2, slots="01" * 17)
refused("do", "profile-set", "at most 16 fields", id=2, fields={"field": [field] * 17})
refused("do", "profile-set", "the count is 2, but the list has 1", id=2, count=2, ev=[first])
refused("do", "ev-set", "at most 32 bytes", id=1 << 40, ev=[{"plane": 1, "value": "00" * 33}])
refused("do", "ev-replace", "a new one for each", id=1 << 40, ev=[first])
refused("do", "route-set", "16 or 32 bytes", **prefix, template="00" * 33)
refused("do", "route-set", "at most 16 patches", **prefix, patches={"patch": [{"width": 1}] * 17})
refused("do", "cc-set", "CC profile 0 is the built-in default", id=0)
refused("do", "format-del", "has no format 9", id=9)
refused("do", "format-del", "format 1 is in use", id=1)
refused("do", "profile-del", "has no EV profile 9", id=9)
refused("do", "cc-del", "has no CC profile 9", id=9)

change("route-del", **prefix)
change("cc-del", id=1)
change("profile-del", id=1 << 40)
change("format-del", id=1)

operations = spec["operations"]["list"]
assert used == {op["name"] for op in operations if "mcgrp" not in op}, "an operation is not tried"
