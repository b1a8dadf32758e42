"""The code that an engine loads beside its own, and whether all of it can be read."""

import contextlib
import sys
from collections.abc import Iterator, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts import explain_os_error
from mxpreflight.facts.shelf import Shelf
from mxpreflight.host import lists
from mxpreflight.launch.context import Context
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

IMPORTS = r"(?m)^ *(?:from ([A-Za-z_]\w*)[\w.]* import |import ([A-Za-z_]\w*)[\w.]*(?: as \w+)? *(?:$|[#,;]))"
# A plugin imports these for its work, and none of them adds to an engine's lists.
BYSTANDERS = ("torch", "transformers", "triton", "numpy", "regex", "pydantic", "typing_extensions", "packaging")
COMPILED = (".so", ".pyc")
MOST_MODULES = 8


class PluginSource(NamedTuple):
    title: str
    roots: tuple[str, ...]  # its files and folders
    unread: str | None = None  # why those are not all of it


def by_entry_point(shelf: Shelf, engine: str, examined: Sequence[str]) -> Iterator[PluginSource]:
    """`examined` are vendors' packages, of which we know that they hand nothing on."""
    for package in examined:
        if root := shelf.packages.module(package):
            title, has_source = shelf.title(package), "__init__.py" in shelf.host.names(root)
            yield PluginSource(title, (root,), None if has_source else say("{title} has no source", title=title))
    for module in shelf.plugin_modules(engine):
        if module not in examined:
            title = say("the plugin {module}", module=module)
            try:
                yield _with_its_imports(shelf, title, shelf.packages.module(module), engine)
            except (OSError, Unknown) as error:
                why = explain_os_error(error) if isinstance(error, OSError) else error
                yield PluginSource(title, (), say("{title} could not be read ({why})", title=title, why=why))


def by_flag(context: Context, setting: str) -> Iterator[PluginSource]:
    """The file that a flag such as --tool-parser-plugin names. What it registers counts, but may not be all."""
    if not context.flags.has(setting):
        return
    roots: tuple[str, ...] = ()
    with contextlib.suppress(Unknown):
        path = context.path(context.flags.text(setting, ""))
        roots = (path,) if context.host.kind(path) == "file" else ()
    flag = f"--{setting}"
    yield PluginSource(flag, roots, say("{flag} may add to it", flag=flag))


def _with_its_imports(shelf: Shelf, title: str, root: str | None, engine: str) -> PluginSource:
    """A plugin may leave its work to the installed modules that it imports."""
    host, roots, seen = shelf.host, [root], {engine, *BYSTANDERS, *sys.stdlib_module_names}
    for place in roots:
        if place is None or place.endswith(COMPILED) or not host.kind(place):
            return PluginSource(title, _readable(roots), say("{title} could not be read", title=title))
        if len(roots) > MOST_MODULES:
            return PluginSource(
                title, _readable(roots[:1]), say("{title} imports more than mxpreflight follows", title=title)
            )
        imported = host.ask(lists.listed_names, place, "imports", places=["/"], pattern=IMPORTS)
        if host.kind(place) == "folder" and (imported is None or _has_compiled_modules(shelf, place)):
            return PluginSource(
                title, _readable(roots), say("{title} does not come with all of its source", title=title)
            )
        further = map(shelf.packages.module, sorted(set(imported or ()) - seen))
        roots += [each for each in further if each and each not in roots]
        seen.update(imported or ())
    return PluginSource(title, _readable(roots))


def _has_compiled_modules(shelf: Shelf, folder: str) -> bool:
    return any(name.endswith(COMPILED) for name in shelf.host.names(folder))


def _readable(roots: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(root for root in roots if root and not root.endswith(COMPILED))
