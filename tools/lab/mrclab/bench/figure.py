# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A figure that carries its own target."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    form: str = "{:.1%}"
    least: float | None = None
    below: float | None = None

    @property
    def is_met(self) -> bool:
        return ((self.least is None or self.value >= self.least)
                and (self.below is None or self.value < self.below))

    @property
    def target(self) -> str:
        if self.least is not None:
            return f"{self.form.format(self.least)} or more"
        return "" if self.below is None else f"under {self.form.format(self.below)}"

    def __str__(self) -> str:
        return self.form.format(self.value)


def count(title: str, value: int, below: int | None = None) -> Figure:
    return Figure(title, value, "{:.0f}", below=below)
