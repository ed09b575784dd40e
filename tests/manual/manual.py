# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The manual's pages, divided into prose and code blocks."""
import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MARK = re.compile(r"<!-- (tested|untested): (.+) -->")


@dataclass
class Block:
    line: int
    language: str
    # From the mark on the line before: what the selftest calls it, or why it is not run.
    name: str
    excuse: str
    lines: list[str] = field(default_factory=list)


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks: list[Block] = []
        # By line number.
        self.prose: dict[int, str] = {}
        inside = False
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if line.lstrip().startswith("```"):
                inside = not inside
                if inside:
                    self.open_block(number, line.strip("` "))
            elif inside:
                self.blocks[-1].lines.append(line)
            else:
                self.prose[number] = line

    def open_block(self, number: int, language: str) -> None:
        mark = MARK.fullmatch(self.prose.get(number - 1, "").strip())
        marks = {mark[1]: mark[2]} if mark else {}
        self.blocks.append(Block(number, language, marks.get("tested", ""),
                                 marks.get("untested", "")))

    def anchors(self) -> set[str]:
        titles = (line.lstrip("# ") for line in self.prose.values() if line.startswith("#"))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def all_pages() -> list[Path]:
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
