"""What in a Python file looks like a bot."""

import ast
from enum import IntEnum

from arena.loading.bot_folders import is_agent_class, is_choose

USUAL_NAMES = ("agent", "my_agent")


class Sign(IntEnum):
    NONE = 0
    FAINT = 1
    """A function of a turn or an observation alone, which a helper often is."""
    LIKELY = 2
    """A function of an observation and a configuration."""
    CLEAR = 3


def find_bot(tree: ast.Module) -> tuple[Sign, list[str]]:
    """The top-level names that could play, of the likeliest kind only. The last is the best."""
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    assignments = [each for each in tree.body if isinstance(each, ast.Assign)]
    assigned = [ast.unparse(target) for each in assignments for target in each.targets]
    observers = [each for each in functions if _starts(each, 0, "obs")]
    kinds = (
        (Sign.CLEAR, [each.name for each in functions if is_choose(each)]),
        (Sign.CLEAR, [name for name in assigned if name == "choose"]),
        (Sign.CLEAR, [getattr(each, "name", "") for each in tree.body if is_agent_class(each)]),
        (Sign.CLEAR, [each.name for each in functions if each.name in USUAL_NAMES]),
        (Sign.LIKELY, [each.name for each in observers if _starts(each, 1, "conf", "cfg")]),
        (Sign.FAINT, [each.name for each in functions if _parameters(each) == ["turn"]]),
        (Sign.FAINT, [each.name for each in observers if len(_parameters(each)) == 1]),
    )
    return next((kind for kind in kinds if kind[1]), (Sign.NONE, []))


def function_to_name(tree: ast.Module, from_notebook: bool) -> str | None:
    """For `bot.toml`, where a league would not find it alone."""
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    sign, names = find_bot(tree)
    if not names or (name := names[-1]) == "choose" or name not in functions:
        return None
    if sign is Sign.FAINT:
        return name if len(names) == 1 and _parameters(functions[name]) == ["turn"] else None
    # Of a submitted file the last function plays, but a notebook goes on after its agent.
    return name if from_notebook and name != list(functions)[-1] else None


def _parameters(function: ast.FunctionDef) -> list[str]:
    return [each.arg for each in function.args.args]


def _starts(function: ast.FunctionDef, index: int, *prefixes: str) -> bool:
    return "".join(_parameters(function)[index : index + 1]).lstrip("_").startswith(prefixes)
