"""Which language the operator reads."""

import re
from collections.abc import Mapping, Sequence

from mxpreflight.messages import ENGLISH, LANGUAGES


def of_name(name: str) -> str | None:
    """`zh`, as a locale or a browser would name it too: `zh_CN.UTF-8`, `zh-Hans`."""
    language = re.split(r"[-_.@]", name.strip().lower())[0]
    return language if language in LANGUAGES else None


def of_locale(env: Mapping[str, str]) -> str:
    """By gettext's rules, but the locale need not be installed: in a container it seldom is."""
    locale = env.get("LC_ALL") or env.get("LC_MESSAGES") or env.get("LANG") or "C"
    if locale.partition(".")[0] in ("C", "POSIX"):
        return ENGLISH
    return next(filter(None, map(of_name, [*env.get("LANGUAGE", "").split(":"), locale])), ENGLISH)


def of_command_line(argv: Sequence[str], env: Mapping[str, str]) -> str:
    """For help and for errors, from a command line that may be wrong in any other way."""
    ours = argv[: argv.index("--")] if "--" in argv else argv
    given = re.findall(r"(?:^|\0)--lang[=\0]([^\0]*)", "\0".join(ours))
    return of_name(given[-1] if given else env.get("MXPREFLIGHT_LANG", "")) or of_locale(env)
