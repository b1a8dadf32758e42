"""Finding and loading the file that `--config` names."""

import json
import os
import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.facts import explain_os_error
from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.documents import in_locale, load_yaml
from mxpreflight.launch.flags.parser import ConfigHabits
from mxpreflight.launch.flags.reading import Argument, Reading
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import MASK
from mxpreflight.trouble import Rejected, Trouble


class ConfigFile(NamedTuple):
    path: str  # as it can be shown
    settings: dict[str, Any]
    trouble: Trouble | None = None


def load(host: Host, habits: ConfigHabits, invocation: Invocation) -> ConfigFile | None:
    """The config file, read once for all candidate releases. The engines look for the exact word `--config`."""
    arguments = invocation.arguments
    if "--config" not in arguments:
        return None
    name = next(iter(arguments[arguments.index("--config") + 1 :]), None)
    if name == "" and habits.empty_name and arguments.count("--config") == 1:
        return None
    path = os.path.join(invocation.cwd, name or "")
    shown = say("the config file") if COMPUTED in path or "://" in path else path  # a URL may hold a password
    try:
        if arguments.count("--config") > 1:
            raise Rejected(Trouble("given-twice"))
        _check_name(name, habits, invocation)
        return ConfigFile(path, _settings(host, path, habits))
    except Rejected as error:
        trouble = in_locale(error.trouble, invocation.env).but(path=shown)
        if trouble.code == "absent" and "files" in invocation.doubts:
            trouble = Trouble("not-yet-written", path=shown, why=invocation.doubts["files"])
    except Unknown as error:
        trouble = Trouble("unread", reason=str(error))
    except OSError as error:
        trouble = Trouble("unread", reason=explain_os_error(error))
    return ConfigFile(shown, {}, trouble)


def _check_name(name: str | None, habits: ConfigHabits, invocation: Invocation) -> None:
    if not name or name.startswith("--"):
        raise Rejected(Trouble("no-file", doubt=invocation.doubts.get("arguments")))
    if "://" in name:
        raise Rejected(Trouble("url"))
    suffix = name.rpartition(".")[2]
    if habits.suffix_in_any_case:
        suffix = suffix.lower()
    if COMPUTED not in name and suffix not in ("yaml", "yml"):
        raise Rejected(Trouble("wrong-suffix"))


def _settings(host: Host, path: str, habits: ConfigHabits) -> dict[str, Any]:
    try:
        document = load_yaml(host, path)
    except Rejected as error:
        raise Rejected(error.trouble.but(remedy="config")) from None
    except (FileNotFoundError, NotADirectoryError):
        raise Rejected(Trouble("absent")) from None
    except IsADirectoryError:
        raise Rejected(Trouble("folder")) from None
    if document is None and habits.empty_file:
        return {}
    if not isinstance(document, dict):
        raise Rejected(Trouble("not-a-mapping", case="empty" if document is None else ""))
    # A false or an empty list makes no flag, so most releases never look at its key.
    if any(not isinstance(key, str) and value is not False and value != [] for key, value in document.items()):
        raise Rejected(Trouble("key-not-text"))
    return {key: value for key, value in document.items() if isinstance(key, str)}


def without_config(reading: Reading, words: list[Argument], config: ConfigFile) -> list[Argument]:
    """The command line without `--config FILE`, once any trouble with the file is recorded."""
    if config.trouble:
        reading.reject_config(config.trouble)
        reading.doubt = say("{path} could not be read", path=config.path)
    kept = []
    for before, word in zip([Argument(""), *words], words, strict=False):
        names_the_file = before.text == "--config" and not word.text.startswith("--")
        if word.text != "--config" and not names_the_file:
            kept.append(word)
    return kept


def listed_words(key: str, value: Any, path: str) -> list[Argument]:
    """A list becomes several values and anything else its text. An empty list is dropped."""
    values = value if isinstance(value, list) else [value]
    if not values:
        return []
    # A NUL can be written in YAML, and must not be taken for our own mark, as a snapshot's mask must.
    return [Argument(re.sub(f"{COMPUTED}(?!{MASK})", "\ufffd", str(item)), path) for item in (f"--{key}", *values)]


def as_json(reading: Reading, key: str, value: dict[Any, Any], path: str) -> list[Argument]:
    try:
        return listed_words(key, json.dumps(value), path)
    except TypeError:
        reading.reject(Argument("", path), Trouble("beyond-json", subject=reading.shown(f"--{key}")))
        return []


def note_unread(reading: Reading) -> None:
    """Only the word `--config` is acted on. Any other spelling reaches the parser, which stores it and no more."""
    given = reading.given.pop("config", None)
    if given is None or not any(given.texts):
        return
    if given.file:
        reading.lose(Trouble("nested-config", subject="--config", path=given.file))
    else:
        reading.lose(Trouble("unread-config", subject="--config"))
