"""Replacing names, addresses and serial numbers in a text, each in the same way every time."""

import functools
import hashlib
import ipaddress
import os
import re

from mxpreflight.snapshot import addresses
from mxpreflight.snapshot.identities import QUAD, Identities

_HEX = "[0-9a-fA-F]"
_PATTERNS = {
    "flag": r"(?<![\w-])--[a-z][a-z_-]*",
    "uuid": rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}|(?<=GPU-){_HEX}+(?:-{_HEX}+)*(?![^\W_])|(?<=sgpu-)\w+",
    "mac": rf"(?<![\w:])(?:{_HEX}{{2}}:){{5}}{_HEX}{{2}}(?!\w|:[\w:])",
    "quad": rf"{QUAD}(?:/\d{{1,2}}(?![\w.]))?",
    # As a GID is written byte by byte, and as any IPv6 address is.
    "bytes": rf"(?<![\w:])(?:{_HEX}{{2,3}}:){{15}}{_HEX}{{2,3}}(?![\w:])",
    "ipv6": rf"(?<![^\W_])(?<![\d.:]:)(?<![.:])(?:{_HEX}{{0,4}}:){{2,7}}{_HEX}{{0,4}}(?![^\W_]|:|\.\d)(?:/\d{{1,3}}\b)?"
    rf"|(?<=[g-zG-Z]:)(?:{_HEX}{{1,4}}:)(?:{_HEX}{{0,4}}:){{1,6}}{_HEX}{{1,4}}(?![^\W_]|:|\.\d)",
    "dashed": r"(?<![\d.])(?<!\d[-_])\d{1,3}(?P<joint>[-_])\d{1,3}(?P=joint)\d{1,3}(?P=joint)\d{1,3}(?!\d)",
}
LOWEST_STRAY = 10  # with nothing else to go by, 3.7.1.5 is a version and 10.7.1.5 an address


class StandIns:
    def __init__(self, identities: Identities) -> None:
        self._identities = identities
        self._key = os.urandom(16)
        self.address = functools.cache(functools.partial(addresses.stand_in, key=self._key))
        labels = [name for name in identities.hosts if not name.startswith(".")]
        domains = [name for name in identities.hosts if name.startswith(".")]
        self._names = {name.lower(): f"user{number}" for number, name in enumerate(identities.users, 1)}
        self._names |= {name: f"host{number}" for number, name in enumerate(labels, 1)}
        self._names |= {name: f".domain{number}.example" for number, name in enumerate(domains, 1)}
        names = "|".join(map(_name_pattern, sorted(self._names, key=len, reverse=True))) or "(?!)"
        # Only ASCII continues a word, since Chinese has no spaces around a name or an address.
        patterns = {kind: f"(?a:{pattern})" for kind, pattern in _PATTERNS.items()}
        kinds = {"flag": patterns["flag"], "name": f"(?i:{names})"} | patterns
        self._pattern = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()))

    def text(self, text: str, *, plain_words: bool = True) -> str:
        """Without `plain_words`, a name that is only letters stays: it is some other word that is spelt the same."""

        def replacement(found: re.Match[str]) -> str:
            if found["name"]:
                stays = found[0].isalpha() and not plain_words
                return found[0] if stays else self._names.get(found[0].lower(), found[0])
            if found["uuid"] or found["mac"] or found["bytes"]:
                return self._serial(found[0])
            if found["dashed"]:
                return self._dashed(found[0], found["joint"])
            return found[0] if found["flag"] else self._address_or_network(found[0])

        return self._pattern.sub(replacement, text)

    def _serial(self, text: str) -> str:
        """Digit by digit and one to one, so that the start of a UUID still names its card, and no other."""

        def shifted(digit: re.Match[str]) -> str:
            shift = hashlib.blake2s(text[: digit.start()].lower().encode(), key=self._key).digest()[0]
            return f"{(int(digit[0], 16) + shift) % 16:{'X' if text.isupper() else 'x'}}"

        return re.sub(_HEX, shifted, text)

    def _is_version(self, text: str) -> bool:
        if text in self._identities.addresses or ":" in text:
            return False
        return text in self._identities.versions or int(text.partition(".")[0]) < LOWEST_STRAY

    def _address_or_network(self, text: str) -> str:
        if text.endswith(":") and not text.endswith("::"):  # as in `fd00::3: timed out`
            return self._address_or_network(text[:-1]) + ":"
        written, slash, length = text.partition("/")
        address = addresses.parsed(written)
        if address is None or (self._is_version(written) and not slash) or self.address(address) == address:
            return text  # a time of day, a version, or an address that identifies nobody
        other = self.address(address)
        if (
            slash
            and int(length) <= address.max_prefixlen
            and int(address) % (1 << address.max_prefixlen - int(length)) == 0
        ):
            other = ipaddress.ip_network(f"{other}/{int(length)}", strict=False).network_address
        in_full = len(written) == 39  # as the kernel writes a GID
        return (other.packed.hex(":", 2) if in_full else str(other)) + slash + length

    def _dashed(self, text: str, joint: str) -> str:
        """An address as the names of files and pods spell it."""
        dotted = text.replace(joint, ".")
        address = addresses.parsed(dotted)
        if address and (dotted in self._identities.addresses or any(address in each for each in addresses.CLASSES)):
            return str(self.address(address)).replace(".", joint)
        return text


def _name_pattern(name: str) -> str:
    alphanumeric = "[0-9a-z]" if name.isascii() else r"[^\W_]"
    if name.startswith("."):
        return rf"{re.escape(name)}(?!{alphanumeric})"
    # A plain word is also part of keys and of variables' names. A name with a digit is not.
    if name.isalpha():
        return rf"(?<!{alphanumeric}|_){name}(?!{alphanumeric}|_)"
    return rf"(?<!{alphanumeric}){re.escape(name)}(?!{alphanumeric})"
