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
MODULES = ("cq", "cqex", "device", "fork", "mr", "pd", "qp", "qpex", "shared_pd")

# What the device lacks, and the tests in those modules that need it.
LEFT_OUT = {
    "SEND": ("*.CqExTestCase.test_rc_*", "*.test_qp_ex_rc_send*", "*.QpExTestCase.*_bad_flow",
             "*.test_mr_rereg_pd", "*.test_mr_rereg_addr"),
    "READ or atomics": ("*_rdma_read*", "*_atomic_*"),
    "UD, UC, XRC or raw QPs": ("*_ud_*", "*_uc_*", "*_xrc_*", "*_raw_*", "*.test_resize_cq",
                               "*.test_query_data_in_order"),
    "memory windows": ("*.MWTest.*", "*_bind_mw"),
    "device memory": ("*DMTest.*", "*.DeviceMemory*"),
    "dma-buf": ("*.DmaBuf*",),
    "ibv_import_device()": ("*.SharedPDTestCase.*",),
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
