"""Which names of variables, flags and keys stand for a secret."""

import functools
import re
from collections import Counter

SECRET_FLAGS = ("api-key", "admin-api-key", "hf-token")  # the engines also take a prefix of these
_HINT = r"ke|ky|tok|sec|pas|pw|auth|cred|cookie|sig|header|ap|adm|hf|sk|ak|pat|dsn|bearer|webhook"
_CERTAIN = (
    r"secret(?!ar)|passw(or)?d|passphrase|credential|authorization|(api|access|private|account|license|master)_?key"
    r"|(?<![a-z])(hf|hub|api|access|auth|bearer|refresh|session)_?token(?!iz)|(require|ssh|db|redis|mysql)pass|masterauth"
)
# These mean a secret wherever they stand in a name, as in HF_TOKEN_READ, unless a word of _OTHER_SENSE is there too.
_LIKELY = frozenset(("token", "key", "pass", "pw", "pwd", "auth", "cookie", "pat", "bearer"))
_LIKELY_AT_THE_END = frozenset(("keys", "sk", "ak", "sig", "signature", "headers", "creds", "dsn", "webhook"))
_OTHER_SENSE_TEXT = """
    activation allowed assert audio backend begin block bos bucket cache capacity channel chunk class cls context count
    decode decoder digest dim disable distribution draft enable enabled end eod eos first format forward graph head
    heads id ids image implicit index inter last latency len length limit log map mapping mask max method metrics min
    mode new next no num oracle pad per policy prefill prefix prob prompt public quant ratio routing scheme sep size
    sort special speculative start stop threshold timeout ttl type unk uri url usage use user username video vision
"""  # verbatim
_OTHER_SENSE = frozenset(_OTHER_SENSE_TEXT.split())
# A name that ends so says where a secret is kept, or what went wrong with one.
_ABOUT_A_SECRET = frozenset(("file", "path", "dir", "folder", "sock", "stdin", "error", "exception", "warning"))
_SWITCHES = frozenset(("allow", "no", "enable", "disable"))
_OFTEN_MISSPELT = ("apikey", "hftoken", "password")


@functools.lru_cache(4096)
def is_secret(name: str) -> bool:
    """Whether a variable, flag or key of this name, or of the name that was meant, holds a secret."""
    return _is_secret(name[-200:].rpartition("--")[2], name.startswith("-"))


def _is_secret(name: str, flag: bool) -> bool:
    if not re.search(_HINT, name.lower()) or name in ("PWD", "OLDPWD"):
        return False
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    if words[-1] in _ABOUT_A_SECRET or words[-1].endswith("file") or (flag and words[0] in _SWITCHES):
        return False
    abbreviation = name.replace("_", "-").lstrip("-")
    if flag and len(abbreviation) > 2 and any(each.startswith(abbreviation) for each in SECRET_FLAGS):
        return True
    if re.search(_CERTAIN, "_".join(words)) or _misspelt(words):
        return True
    # Of a dotted name, only the last part is the key.
    own = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition(".")[2]).lower()) or words
    if own[-1] in ("token", "key", "pass", "pw", "pwd"):
        # In MODE_SERVICE_TOKEN, what stands far from the last word does not change its sense.
        return len(own) == 1 or own[-2] not in _OTHER_SENSE - {"user", "new", "backend", "id", "url", "log", "metrics"}
    likely = own[-1] in _LIKELY_AT_THE_END or own[-1].endswith("token") or not _LIKELY.isdisjoint(own)
    return likely and _OTHER_SENSE.isdisjoint(own)


def _misspelt(words: list[str]) -> bool:
    """Whether the name ends in one of the usual ones, with letters swapped, or one added, lost or changed."""
    for typed in (words[-1], "".join(words[-2:])):
        for meant in _OFTEN_MISSPELT:
            if typed[0] == meant[0] and abs(len(typed) - len(meant)) <= 1:
                extra, missing = Counter(typed) - Counter(meant), Counter(meant) - Counter(typed)
                if extra.total() <= 1 and missing.total() <= 1:
                    return True
    return False
