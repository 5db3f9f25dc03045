"""`--adapter`: a course's own interface for bots, in a local file."""

import ast
import symtable
from pathlib import Path

from arena.bots.messages import LocalAdapter
from arena.errors import InputError
from arena.loading.names import parse_name
from arena.loading.sources import local_imports, read_source

DEFAULT_FUNCTION = "adapt"


def read_adapter(typed: str) -> LocalAdapter:
    """A fault that shows without running it is refused here, and not blamed on every bot."""
    name = parse_name(typed)
    path, function = name.path.absolute(), name.first or DEFAULT_FUNCTION
    if name.options or path.suffix != ".py":
        raise InputError(f"--adapter should be like course.py or course.py:adapt, not '{typed}'")
    files = [path, *sorted(local_imports(path))]
    sources = {file.relative_to(path.parent).as_posix(): read_source(file) for file in files}
    for file, source in sources.items():
        try:
            ast.parse(source)
        except SyntaxError as error:
            raise InputError(f"the adapter's {file}, line {error.lineno}: {error.msg}") from error
    if function not in symtable.symtable(sources[path.name], path.name, "exec").get_identifiers():
        raise InputError(f"the adapter {name.name} defines no function '{function}'")
    return LocalAdapter(str(path.parent), function, sources)


def adapter_files(adapter: LocalAdapter | None) -> set[Path]:
    return {Path(adapter.folder, name).resolve() for name in adapter.sources} if adapter else set()
