"""A stored tree in the Newick format."""

import re
from collections.abc import Mapping, Sequence
from typing import Any


def newick(members: Sequence[str], merges: Sequence[Mapping[str, Any]]) -> str:
    """Inner nodes are labelled with their bootstrap support, if there is any."""
    parts: list[str] = []
    todo: list[int | str] = [
        ";",
        len(members) + len(merges) - 1,
    ]  # a stack, as a tree can be deeper than recursion goes
    while todo:
        if isinstance(item := todo.pop(), str):
            parts.append(item)
        elif item < len(members):
            name = members[item]
            parts.append(name if re.fullmatch(r"[A-Za-z0-9.+-]+", name) else "'" + name.replace("'", "''") + "'")
        else:
            merge = merges[item - len(members)]
            support = "" if merge["support"] is None or merge is merges[-1] else f"{merge['support']:g}"
            todo += [
                f":{merge['right_length']:.10g}){support}",
                merge["right_node"],
                f":{merge['left_length']:.10g},",
                merge["left_node"],
                "(",
            ]
    return "".join(parts)
