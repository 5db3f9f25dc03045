"""The statements of a notebook that its bot needs: not those that play games, print or plot."""

import ast
import builtins
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from arena.collecting.signs import Sign, find_bot

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Import = ast.Import | ast.ImportFrom
_DISPLAY = {"matplotlib", "seaborn", "plotly", "IPython", "ipywidgets", "google"}
_TRAINING = {"fit", "learn", "train"}
_READING = {"copy", "get", "head", "index", "items", "keys", "plot", "render", "save", "summary"}


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    text: str
    cell: int
    binds: set[str]
    uses: set[str]
    """Global names, those in its functions included."""
    changes: set[str]
    """Global names whose values it alters; for a definition, when that is called."""

    @classmethod
    def of(cls, node: ast.stmt, source: str, cell: int) -> Self:
        decorators = [f"@{ast.unparse(each)}\n" for each in getattr(node, "decorator_list", [])]
        text = "".join(decorators) + (ast.get_source_segment(source, node) or "")
        top = symtable.symtable(text, "cell", "exec")
        symbols = list(_global_symbols(top))
        binds = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
        uses = {each.get_name() for each in symbols if each.is_referenced()}
        assigned = {each.get_name() for each in symbols if each.is_assigned()}
        return cls(node, text, cell, binds, uses, (assigned - binds) | uses & {*_altered(node)})


def _global_symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (each for each in table.get_symbols() if each.is_global())
    for child in table.get_children():
        yield from _global_symbols(child)


def _altered(statement: ast.stmt) -> Iterator[str]:
    """As in `table[0] = 1`, `net.eval()` and `random.shuffle(order)`."""
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                yield _root(node)
            case ast.Expr(ast.Call(ast.Attribute(owner, method), arguments)):
                if method not in _READING:
                    yield _root(owner)
                if method in ("shuffle", "fill_diagonal", "heapify", "heappush", "copyto"):
                    yield from map(_root, arguments[:1])


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def needed_code(statements: list[Statement]) -> tuple[str, list[str]]:
    """The code, and a line for each cell that was left out but may bear on how the bot plays."""
    definitions = [each for each in statements if isinstance(each.node, _Definition)]
    sign, names = find_bot(ast.Module([each.node for each in statements], []))
    bots = set(names if sign >= Sign.LIKELY else ())
    needed = set(bots) or _apart_from_display(definitions, statements)
    kept: set[Statement] = set()
    while new := [s for s in statements if s not in kept and _serves(s, needed, bots, definitions)]:
        kept.update(new)
        needed = needed.union(*(each.uses for each in new))
    if kept and needed.difference(dir(builtins), *(each.binds for each in kept)):
        kept.update(each for each in statements if each.text.endswith("import *"))

    values = {name for each in kept if _makes_a_value(each) for name in each.binds} & needed
    doubts = {}
    for each in statements:
        if each not in kept and (altered := values & _may_alter(each, needed, definitions)):
            doubts[each.cell] = f"cell {each.cell} was left out, but may change {min(altered)}"
    ordered = sorted(statements, key=lambda each: not _is_future(each))
    texts = [_text(each, needed) for each in ordered if each in kept or (kept and _is_future(each))]
    return "".join(f"{text}\n" for text in texts), list(doubts.values())


def _apart_from_display(definitions: list[Statement], statements: list[Statement]) -> set[str]:
    """With no telling which definition is the bot, all that draw nothing are kept."""
    drawing = {
        alias.asname or alias.name.partition(".")[0]
        for each in statements
        if isinstance(each.node, _Import)
        for alias in each.node.names
        if (getattr(each.node, "module", None) or alias.name).partition(".")[0] in _DISPLAY
    }
    return {name for each in definitions if not each.uses & drawing for name in each.binds}


def _called(statement: Statement, definitions: Iterable[Statement]) -> list[Statement]:
    """Itself, and the definitions that it refers to, directly or not."""
    found, names = [statement], set(statement.uses)
    while new := [each for each in definitions if each not in found and each.binds & names]:
        found += new
        names = names.union(*(each.uses for each in new))
    return found


def _serves(
    statement: Statement, needed: set[str], bots: set[str], definitions: list[Statement]
) -> bool:
    if isinstance(statement.node, _Definition | _Import) or statement.binds & bots:
        return bool(statement.binds & needed)
    called = _called(statement, definitions)
    if any(each.uses & bots for each in called):
        return False
    return bool(needed & statement.binds.union(*(each.changes for each in called)))


def _makes_a_value(statement: Statement) -> bool:
    return not isinstance(statement.node, _Definition | _Import)


def _may_alter(statement: Statement, needed: set[str], definitions: list[Statement]) -> set[str]:
    """What it changes itself; and all that it touches, if it looks like training."""
    if not _makes_a_value(statement):
        return set()
    called = _called(statement, [each for each in definitions if not each.binds & needed])
    altered = statement.binds.union(*(each.changes for each in called))
    calls = (n for each in called for n in ast.walk(each.node) if isinstance(n, ast.Call))
    names = {ast.unparse(call.func).rpartition(".")[2] for call in calls}
    if names & {*_TRAINING, "backward"}:
        return altered.union(*(each.uses for each in called))
    match statement.node:  # As in `fill(table)`.
        case ast.Expr(ast.Call(ast.Name(function), arguments)):
            if any(function in each.binds for each in called[1:]):
                return altered | {*map(_root, arguments)}
    return altered


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _text(statement: Statement, needed: set[str]) -> str:
    node = statement.node
    if isinstance(node, _Definition):
        return f"\n{statement.text}\n"
    if isinstance(node, _Import) and not _is_future(statement) and statement.binds:
        names = [a for a in node.names if (a.asname or a.name.partition(".")[0]) in needed]
        if isinstance(node, ast.Import):
            return ast.unparse(ast.Import(names))
        return ast.unparse(ast.ImportFrom(node.module, names, node.level))
    return statement.text
