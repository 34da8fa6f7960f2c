"""Finds in a program's own text what would tell a fork from a cold run."""

import _ast
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CHANGES = {
    "environ": "environ", "environ.setdefault": "environ", "environ.update": "environ",
    "environ.pop": "environ", "environ.clear": "environ", "putenv": "environ",
    "unsetenv": "environ", "load_dotenv": "environ",
    "sys.path": "path", "path.insert": "path", "path.remove": "path", "path.pop": "path",
}
# A job runs below a few frames of the warm program's.
STACK_READERS = {"print_stack", "format_stack", "extract_stack", "walk_stack", "inspect.stack",
                 "getouterframes", "stack_info", "settrace", "setprofile", "dump_traceback"}


def walk(tree: _ast.AST) -> "Iterator[tuple[_ast.AST, bool]]":
    """Each node in the order of the text, and whether a function holds it."""
    pending = [(tree, False)]
    while pending:
        node, deferred = pending.pop()
        yield node, deferred
        deferred |= isinstance(node, (_ast.FunctionDef, _ast.AsyncFunctionDef))
        for field in reversed(node._fields):
            value = getattr(node, field, None)
            pending += [(child, deferred)
                        for child in (value[::-1] if isinstance(value, list) else [value])
                        if isinstance(child, _ast.AST)]


def last_name(node: _ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def used_names(node: _ast.AST) -> list[str]:
    """What the node calls, assigns to or passes by name, with and without its owner."""
    if isinstance(node, _ast.keyword):
        return [node.arg] if node.arg in STACK_READERS else []
    if isinstance(node, _ast.Call):
        used: _ast.AST = node.func
    elif isinstance(getattr(node, "ctx", None), (_ast.Store, _ast.Del)):
        used = node.value if isinstance(node, _ast.Subscript) else node
    else:
        return []
    name = last_name(used)
    return [name, f"{last_name(used.value)}.{name}"] if isinstance(used, _ast.Attribute) else [name]


def imported_packages(node: _ast.AST) -> list[str]:
    if isinstance(node, _ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, _ast.ImportFrom) and node.module and not node.level:
        return [node.module.partition(".")[0]]
    return []


def is_loaded_from_path(name: str) -> bool:
    return bool(getattr(getattr(sys.modules.get(name), "__spec__", None), "has_location", False))


def objection(tree: _ast.AST, loaded: list[str]) -> str | None:
    """Why a program must run cold, where the warm program was told to load `loaded`."""
    changed: set[str] = set()
    early: set[str] = set()
    late: list[tuple[str, set[str]]] = []
    for node, deferred in walk(tree):
        for name in used_names(node):
            if name in STACK_READERS:
                return f"it uses {name}, which would show the warm program's frames"
            changed |= {CHANGES[name]} if name in CHANGES else set()
        for name in imported_packages(node):
            # A function may be called after any change.
            late.append((name, changed if deferred else set(changed)))
            if not deferred and not changed:
                early.add(name)
    waiting = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names - early
    for name, before in late:
        if "path" in before and name not in early and is_loaded_from_path(name):
            return f"it changes sys.path before it imports {name}, which is loaded already"
        if "environ" in before and waiting and name not in sys.stdlib_module_names | early:
            name = name if name in waiting else min(waiting)
            return f"it changes its environment before it imports {name}, which is loaded already"
    return None
