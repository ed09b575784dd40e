# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""For pyverbs.sh: runs the tests that need nothing that the device lacks, and prints TAP.

A test that skips itself fails. Those that are left out are not counted.
"""
import fnmatch
import importlib
import os
import random
import sys
import types
import unittest
from collections.abc import Iterator

import pyverbs

import refusals

# The suite's other modules are for other vendors' devices, or test only what the device lacks.
MODULES = ("addr", "atomic", "cq", "cq_events", "cqex", "device", "fork", "mr", "pd", "qp", "qpex",
           "rdmacm", "relaxed_ordering")

# What the device lacks, and the tests in those modules that need it.
LEFT_OUT = {
    "UC QPs": ("*_uc_*",),
    "multicast": ("*_multicast_*",),
    "XRC or raw QPs": ("*_xrc_*", "*_raw_qp", "*_raw_qp_*_attr"),
    "device memory": ("*DMTest.*", "*.DeviceMemory*"),
    "FLUSH": ("*_ex_rc_flush*",),
    "dma-buf": ("*.DmaBuf*",),
}


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else (test,)


def load_suite() -> list[unittest.TestCase]:
    """Bypasses the package's __init__, which imports every vendor's tests and with them Scapy."""
    folder = os.path.join(os.path.dirname(pyverbs.__path__[0]), "tests")
    sys.path.append(folder)
    sys.modules["tests"] = types.ModuleType("tests")
    sys.modules["tests"].__path__ = [folder]
    importlib.import_module("args_parser").parser.parse_args()
    # The suite looks for the device's address under a PCI parent in sysfs, and there is none.
    importlib.import_module("tests.base").RDMATestCase._get_ip_mac = (
        lambda case, *port: case.args.append([*port, os.environ["MRC_ADDR_0"], None]))
    modules = [*(importlib.import_module(f"tests.test_{name}") for name in MODULES), refusals]
    return [case for module in modules
            for case in cases(unittest.defaultTestLoader.loadTestsFromModule(module))]


def choose(tests: list[unittest.TestCase]) -> list[unittest.TestCase]:
    for feature, patterns in LEFT_OUT.items():
        before = len(tests)
        tests = [test for test in tests if isinstance(test, refusals.Refusals) or
                 not any(fnmatch.fnmatchcase(test.id(), pattern) for pattern in patterns)]
        print(f"# left out: {before - len(tests)} that need {feature}")
    return tests


def complaints(test: unittest.TestCase) -> list[str]:
    result = unittest.TestResult()
    random.seed(test.id())
    test.run(result)
    return [*(text for _, text in result.errors + result.failures + result.expectedFailures),
            *(f"it did not run: {reason}" for _, reason in result.skipped)]


def main() -> int:
    tests = choose(load_suite())
    failed = False
    for number, test in enumerate(tests, 1):
        found = complaints(test)
        for line in "\n".join(found).splitlines():
            print(f"# {line}")
        print(f"{'not ' if found else ''}ok {number} - {test.id()}", flush=True)
        failed |= bool(found)
    print(f"1..{len(tests)}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
