"""Tells a Kaggle submission from a `choose(turn)` bot, by reading its source."""

import ast
import re
import warnings

USUAL_NAMES = ("agent", "my_agent")
_FIELDS = {"board", "mark", "columns", "inarow"}
_MENTION = re.compile(r"kaggle_environments|\binarow\b")

Function = ast.FunctionDef | ast.Lambda


def is_submission(source: str, function: str | None) -> bool:
    """Any callable will do on Kaggle. Here a file needs some sign of being written for it, so
    that a misspelt `choose` is reported as that."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    defined = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    if function in defined:
        return _takes_two(defined[function]) or _reads_observation(defined[function])
    if function is None and "choose" in defined:
        last = list(defined.values())[-1]
        if last.name == "choose":
            return _reads_observation(last)
        # A submission may have a helper that happens to be called `choose`.
        return _parameters(defined["choose"])[:1] != ["turn"] and _is_agent(last)
    bound = _bound_names(tree)
    if (function is None and "choose" in bound) or _subclasses_agent(tree):
        return False
    return (
        any(_is_agent(node) for node in ast.walk(tree) if isinstance(node, Function))
        or any(name in bound and name not in defined for name in USUAL_NAMES)
        or _MENTION.search(source) is not None
    )


def _is_agent(function: Function) -> bool:
    first = "".join(_parameters(function)[:1])
    named = getattr(function, "name", "") in USUAL_NAMES or first.lstrip("_").startswith("obs")
    return (named and first != "turn") or _reads_observation(function)


def _takes_two(function: Function) -> bool:
    """Other than the turn and an option."""
    parameters = _parameters(function)
    return len(parameters) - len(function.args.defaults) == 2 and parameters[0] != "turn"


def _reads_observation(function: Function) -> bool:
    parameters = _parameters(function)
    if parameters[:1] == ["turn"]:
        return False
    for node in ast.walk(function):
        match node:
            case ast.Attribute(ast.Name(owner), field) | ast.Subscript(
                ast.Name(owner), ast.Constant(str(field))
            ) if owner in parameters[:2] and field in _FIELDS:
                return True
    return False


def _parameters(function: Function) -> list[str]:
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    return [name for name in names if name != "self"]


def _bound_names(tree: ast.Module) -> set[str]:
    names = set()
    for statement in tree.body:
        if isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.Assign):
            names |= {target.id for target in statement.targets if isinstance(target, ast.Name)}
    return names


def _subclasses_agent(tree: ast.Module) -> bool:
    bases = [base for each in tree.body if isinstance(each, ast.ClassDef) for base in each.bases]
    imported = any(getattr(each, "module", None) == "arena" for each in tree.body)
    return bool({*map(ast.unparse, bases)} & {"arena.Agent", "Agent" if imported else ""})
