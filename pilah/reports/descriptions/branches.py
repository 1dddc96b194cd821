"""The top of a tree, as much of it as a drawing can hold."""

from collections import Counter
from dataclasses import dataclass, field

from pilah.inspection.descriptions.records import MemberDescription, Rule

_MOST_ENDS = 32


@dataclass(eq=False)
class Branch:
    """A node to draw. It has a question and children, or a rule, or else hides some rules."""

    answer: str
    question: str
    rule: Rule | None
    children: list["Branch"] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    """The numbers of the rules beneath it, if it is cut off there."""

    @property
    def title(self) -> str:
        if self.rule:
            return self.rule.prediction
        return f"rules {self.hidden[0]} to {self.hidden[-1]}" if self.hidden else self.question

    @property
    def details(self) -> list[str]:
        """What is written under a leaf's class."""
        if (rule := self.rule) is None:
            return []
        counts = [f"{rule.right:,} of {rule.rows:,} right"] if rule.rows else []
        return [f"rule {rule.number}, p {rule.probability:.2f}", *counts]


def top_of(member: MemberDescription) -> Branch:
    """The tree's root, cut off at the greatest depth that leaves few enough ends."""
    nodes = Counter(node.depth for node in member.tree)
    leaves = Counter(node.depth for node in member.tree if node.rule)
    depth, above = 1, 0
    while nodes[depth + 1] and (above := above + leaves[depth]) + nodes[depth + 1] <= _MOST_ENDS:
        depth += 1
    path: list[Branch] = []
    for node in member.tree:
        if node.depth > depth:
            path[depth].hidden += [node.rule] if node.rule else []
            continue
        branch = Branch(
            node.answer, node.question, member.rules[node.rule - 1] if node.rule else None
        )
        del path[node.depth :]
        if path:
            path[-1].children.append(branch)
        path.append(branch)
    return path[0]
