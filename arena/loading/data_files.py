"""Which files a bot may read, judged from its source: those decide whether it has been edited."""

import ast
import fnmatch
import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from arena.loading.sources import syntax_tree

_CLUTTER = re.compile(
    r"\..*|.*~|__pycache__|__MACOSX|node_modules|venv|Thumbs\.db|desktop\.ini|logs?|caches?"
    r"|.*\.(log(\.\d+)?|pyc|nbi|nbc|tmp|cache)|(.*[-_.])?log\.txt",
    re.IGNORECASE,
)
_MODE_TO_WRITE = re.compile(r"[bt]?[wax][bt+]*|r[bt]?\+[bt]?")
_WRITES_TO_ITSELF = {"write_text", "write_bytes", "touch"}
_WRITES_TO_AN_ARGUMENT = re.compile(
    r"save\w*|to_(csv|json|pickle)|tofile|\w*FileHandler|basicConfig"
)
_ENTRY_POINTS = {"choose", "agent", "my_agent"}


def data_files(root: Path, sources: Iterable[Path], owns_folder: bool) -> set[Path]:
    """A bot with a folder may read all of it; one among others, only what its source names."""
    trees = [syntax_tree(source) for source in sources]
    if owns_folder:
        found = set(_files_under(root))
    else:
        patterns = {pattern for tree in trees for pattern in _patterns(tree)}
        found = {file for pattern in patterns for file in _named_files(root, pattern)}
    assigned = _assignments(trees)
    outputs = {
        PurePosixPath(strings[-1]).name
        for tree in trees
        for target in _written(tree)
        if (strings := list(_patterns(target, assigned)))
    }
    return {
        file
        for file in found
        if not any(fnmatch.filter(file.relative_to(root).parts, output) for output in outputs)
        and os.access(file, os.R_OK)
    }


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, a cache or a log, going by its name."""
    return bool(_CLUTTER.fullmatch(name))


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name)]
        files = (Path(parent, name) for name in names if not is_clutter(name))
        yield from filter(Path.is_file, files)


def _named_files(root: Path, pattern: str) -> Iterator[Path]:
    parts = PurePosixPath(pattern.lstrip("/")).parts
    if not parts or ".." in parts or any(map(is_clutter, parts)):
        return
    for name in glob.glob("/".join(parts), root_dir=root):  # noqa: PTH207 - never raises
        path = root / name
        if path.is_file() and (path.suffix != ".py" or "*" not in pattern):
            yield path
        elif path.is_dir() and "*" not in pattern and not any(path.glob("*.py")):
            yield from _files_under(path)  # A folder with code in it may be a rival's.


def _patterns(node: ast.AST, assigned: dict[str, list[ast.expr]] | None = None) -> Iterator[str]:
    """The strings in `node` that could be paths, in order, with `*` for what is computed."""
    pending, followed = [node], set()
    while pending:
        text = ""
        match each := pending.pop():
            case ast.Constant(value=str(text)):
                pass
            case ast.JoinedStr(values=parts):
                text = "".join(str(getattr(p, "value", "")) if _is_text(p) else "*" for p in parts)
                pending.extend(part for part in parts if not _is_text(part))
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in (assigned or ()):
                if assigned and name not in followed:
                    followed.add(name)
                    pending.extend(assigned[name])
            case _:
                pending.extend(reversed(list(ast.iter_child_nodes(each))))
        if len(text) < 256 and re.search(r"\w", text) and text.isprintable():
            yield re.sub(r"%\d*[sd]|\{\w*\}", "*", text.replace("\\", "/").replace("[", "[[]"))


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant)


def _assignments(trees: list[ast.Module]) -> dict[str, list[ast.expr]]:
    assigned = defaultdict(list)
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case (
                ast.Assign(targets=[target], value=value)
                | ast.AnnAssign(target=target, value=value)
            ):
                if value is not None:
                    assigned[getattr(target, "id", getattr(target, "attr", ""))].append(value)
    return assigned


def _written(tree: ast.Module) -> Iterator[ast.AST]:
    """Expressions for the paths that the bot writes to while it plays."""
    for call in (node for part in _run_in_play(tree) for node in ast.walk(part)):
        if not isinstance(call, ast.Call):
            continue
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        paths = [each.value for each in call.keywords if each.arg in ("file", "filename")]
        arguments = [*call.args, *(each.value for each in call.keywords if each.arg == "mode")]
        modes = [each for each in arguments if _is_mode_to_write(each)]
        if name in _WRITES_TO_ITSELF:
            yield call.func
        elif name == "open" and modes:
            yield next((each for each in (*paths, *call.args) if each not in modes), call.func)
        elif _WRITES_TO_AN_ARGUMENT.fullmatch(name):
            yield from (*paths, *(each for each in call.args[:2] if each not in modes))


def _is_mode_to_write(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and bool(_MODE_TO_WRITE.fullmatch(str(node.value)))


def _run_in_play(tree: ast.Module) -> list[ast.stmt]:
    """Leaves out `if __name__ == "__main__"` and what only it calls, such as training."""
    dropped: list[ast.stmt] = [
        each for each in tree.body if isinstance(each, ast.If) and "__name__" in _names([each.test])
    ]
    kept = [each for each in tree.body if each not in dropped]
    while dropped:
        unused = _names(dropped) - _names(kept) - _ENTRY_POINTS
        dropped = [each for each in kept if getattr(each, "name", None) in unused]
        kept = [each for each in kept if each not in dropped]
    return kept


def _names(parts: Iterable[ast.AST]) -> set[str]:
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}
