"""Which names a piece of syntax sets and reads."""

import ast
from collections.abc import Iterable


def assigned_in(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif not isinstance(node, ast.Lambda | ast.comprehension):
            names |= assigned_in(ast.iter_child_nodes(node))
    return names


def only_updated_in(loop: ast.For) -> set[str]:
    """The names that the loop sets only as by `+=`."""
    updated = {node.target for node in ast.walk(loop) if isinstance(node, ast.AugAssign)}
    others = [node for node in ast.walk(loop) if isinstance(node, ast.Name) and node not in updated]
    return assigned_in(updated) - assigned_in(others)


def jumps_in(loop: ast.For) -> bool:
    return any(isinstance(node, ast.Break | ast.Continue | ast.Return) for node in ast.walk(loop))


def indexed_by_counter(loop: ast.For) -> set[str]:
    """The names that the loop subscripts with something that mentions its own."""
    counters = assigned_in([loop.target])
    names = set()
    for node in ast.walk(loop):
        if isinstance(node, ast.Subscript) and any(
            isinstance(each, ast.Name) and each.id in counters for each in ast.walk(node.slice)
        ):
            names |= {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
    return names


def read_before_set(loop: ast.While | ast.For) -> set[str]:
    """At least the names whose values from before an iteration can matter in it."""
    found: set[str] = set()

    def read(node: ast.AST, known: set[str]) -> None:
        found.update({each.id for each in ast.walk(node) if isinstance(each, ast.Name)} - known)

    def scan(statements: list[ast.stmt], known: set[str]) -> None:
        for node in statements:
            if isinstance(node, ast.Assign) and not any(
                isinstance(each, ast.Subscript) for each in ast.walk(node.targets[0])
            ):
                read(node.value, known)
                known = known | assigned_in(node.targets[:1])
                for target in node.targets[1:]:
                    read(target, known)
            elif isinstance(node, ast.If | ast.While | ast.For):
                read(node.iter if isinstance(node, ast.For) else node.test, known)
                scan(node.body, known | assigned_in([node.target] if isinstance(node, ast.For) else []))
                scan(node.orelse, known)
            else:
                read(node, known)

    scan([loop], set())
    return found
