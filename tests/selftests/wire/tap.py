# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs test functions and prints TAP."""
import os
import sys
import time
import traceback

# Seconds. Only a test that is about to fail waits this long.
DEADLINE = 60


def require_lab():
    if not os.path.exists("/run/mrc-lab/env"):
        sys.exit(f"Bail out! Run this in the lab: tools/lab/mrc-lab run -- {sys.argv[0]}")


def same(actual, expected, what="value"):
    assert actual == expected, f"{what} is {actual!r}, not {expected!r}"


def has(header, **fields):
    for name, expected in fields.items():
        same(getattr(header, name), expected, f"{type(header).__name__}.{name}")


def wait_until(condition, what):
    end = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


class Suite:
    """A module's cases. Each function's docstring names it, and may use its arguments."""

    def __init__(self):
        self.cases = []

    def case(self, function):
        return self.each(())(function)

    def each(self, *rows):
        def register(function):
            for row in rows:
                args = row if isinstance(row, tuple) else (row,)
                self.cases.append((function.__doc__.format(*args), function, args))
            return function
        return register


def run(suites, context, explain):
    """Runs the cases whose names contain a word of the command line, or all, and exits."""
    cases = [case for suite in suites for case in suite.cases
             if any(word in case[0] for word in sys.argv[1:] or [""])]
    if not cases:
        sys.exit("Bail out! No case has such a name.")
    print(f"1..{len(cases)}", flush=True)
    failed = False
    for number, (name, function, args) in enumerate(cases, start=1):
        try:
            function(context, *args)
            print(f"ok {number} - {name}", flush=True)
        except Exception:
            failed = True
            for line in [*explain(), *traceback.format_exc().splitlines()]:
                print(f"# {line}")
            print(f"not ok {number} - {name}", flush=True)
    sys.exit(int(failed))
