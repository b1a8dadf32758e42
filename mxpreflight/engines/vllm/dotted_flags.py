"""vLLM's `--x.a.b v`, which builds the JSON of `--x` (utils/argparse_utils.py)."""

import contextlib
import json
import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.invocation import COMPUTED
from mxpreflight.launch.documents import MOST_DEPTH, load_json
from mxpreflight.launch.flags.reading import Argument, Reading
from mxpreflight.launch.flags.scan import flag_of, meaning_of
from mxpreflight.launch.flags.values import parse_size
from mxpreflight.messages import say
from mxpreflight.redaction import is_secret
from mxpreflight.trouble import Rejected, Trouble

DOTTED_SIZES = (0, 20)  # the first recorded release that reads 80g here


def gather_dotted(reading: Reading, words: list[Argument]) -> list[Argument]:
    """Turn `--x.a.b v` into `--x JSON` at the end of the line, where it beats any other `--x`."""
    kept: list[Argument] = []
    gathered: dict[str, dict[str, Any]] = {}
    unread: set[str] = set()
    remaining = iter(words)
    for word in remaining:
        head, equals, text = word.text.partition("=")
        flag_before = kept[-1].text if kept and kept[-1].text.startswith("--") else ""
        if not _is_dotted(reading, head, flag_before):
            kept.append(word)
            continue
        flag, *keys = head.removesuffix("+").split(".")
        if re.fullmatch(r"-\d*", flag):
            reading.lose(Trouble("negative-fraction", subject=reading.shown(flag_before) or "--FLAG"))
        value = Argument(text) if equals else next(remaining, None)
        if value is None:
            reading.reject(word, Trouble("missing-value", subject=reading.shown(head), doubt=reading.open_ended))
            continue
        if "lmcache" in keys[1:-1] and keys[0] == "kv_connector_extra_config":
            key = reading.shown(".".join(keys[1:]))
            reading.lose(Trouble("split-key", subject=key, key=key, flag=flag))
        try:
            _merge(gathered.setdefault(flag, {}), keys, _value(reading, head, value.text, keys))
        except Unknown as error:
            unread.add(flag)
            if COMPUTED not in head + value.text:
                reading.reject(word, Trouble("unread", subject=reading.shown(flag), reason=str(error)))
    for flag, document in gathered.items():
        _note_replaced(reading, flag, kept)
        kept += [Argument(flag), Argument(COMPUTED if flag in unread else json.dumps(document))]
    return kept


def _is_dotted(reading: Reading, head: str, flag_before: str) -> bool:
    if not head.startswith("-") or "." not in head or re.match(r"-[\w-]+[^\w.+-]", head, re.ASCII):
        return False
    if not is_secret(flag_before.partition("=")[0]):
        return True
    # Unless it names a flag, it is the secret, which the scan knows not to quote.
    meaning = meaning_of(reading.grammar, head.partition(".")[0])
    return bool(meaning and meaning.options)


def _value(reading: Reading, head: str, text: str, keys: list[str]) -> Any:
    if COMPUTED in head + text:
        raise Unknown(say("only the shell can compute a dotted flag"))
    if len(keys) > MOST_DEPTH:
        raise Unknown(
            say("a dotted flag is nested deeper than the {most} levels that mxpreflight reads", most=MOST_DEPTH)
        )
    if head.endswith("+"):
        return text.split(",")
    with contextlib.suppress(Rejected):
        return load_json(text, say("a dotted flag's value"))
    with contextlib.suppress(ValueError):
        if reading.grammar.release >= DOTTED_SIZES:
            return parse_size(text)
    return text


def _merge(document: dict[str, Any], keys: list[str], value: Any) -> None:
    for key in reversed(keys[1:]):
        value = {key: value}
    present = document.get(keys[0])
    if isinstance(value, dict) and isinstance(present, dict):
        for key, inner in value.items():
            _merge(present, [key], inner)
    elif isinstance(value, list) and isinstance(present, list):
        present += value
    else:
        document[keys[0]] = value


def _note_replaced(reading: Reading, flag: str, words: list[Argument]) -> None:
    option = flag_of(reading.grammar, flag)
    if option is None:
        return
    for word in words:
        other = flag_of(reading.grammar, word.text)
        if other and other.name == option.name:
            case = "file" if word.file else ""
            reading.lose(Trouble("replaced-value", subject=f"--{option.name}", case=case, path=word.file))
            return
