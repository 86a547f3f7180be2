"""Rebuilds a design's nested conditions from its netlist, in which each assignment has its own.

Assignments under one condition are gathered, whatever they assign, so that a simulator passes
over all of them with one test.
"""

from dataclasses import dataclass, field

Nets = tuple[int, ...]
Tests = tuple[Nets, ...]  # of an if and its else-ifs; each holds if any of its nets is 1
Path = list[tuple[Tests, int]]  # the arm that is taken in each branch, from the outermost


@dataclass
class Block:
    """Statements in order: branches, and nets to assign to a target such as "x = {};"."""

    statements: list["tuple[str, Nets] | Branch"] = field(default_factory=list)
    _latest: dict[str, int] = field(default_factory=dict)  # each target's last statement

    def assign(self, path: Path, target: str, value: Nets) -> None:
        """A later assignment to a target wins, so it never joins a branch before the last one."""
        end = len(self.statements)
        if not path:
            self.statements.append((target, value))
            self._latest[target] = end
            return
        tests, arm = path[0]
        for index in range(self._latest.get(target, 0), end):
            if isinstance(branch := self.statements[index], Branch) and branch.tests == tests:
                break
        else:
            index, branch = end, Branch(tests)
            self.statements.append(branch)
        self._latest[target] = index
        branch.arms.setdefault(arm, Block()).assign(path[1:], target, value)


@dataclass
class Branch:
    tests: Tests
    arms: dict[int, Block] = field(default_factory=dict)
