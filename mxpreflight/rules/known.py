"""The table of known issues, held against the launch."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from mxpreflight import witnesses
from mxpreflight.data import Row, Tables, parts, shipped
from mxpreflight.data.texts import PLACEHOLDER, row_text
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.packages import Packages
from mxpreflight.findings import Change
from mxpreflight.invocation import Aspect, Invocation, engines
from mxpreflight.messages import ENGLISH, Message, say, size, translated
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import MASK, is_secret
from mxpreflight.rules import conditions, subjects
from mxpreflight.rules.subjects import Form
from mxpreflight.text import numbers
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import Rule
from mxpreflight.witnesses import Witness

TABLE = "known_issues"


class KnownIssue(NamedTuple):
    """A row that applies. The first four fields are `rule` and `trouble` in words, for plugins."""

    id: str
    fails: bool
    message: str
    fix: str
    rule: Rule  # what the row declares
    trouble: Trouble  # its texts, with the placeholders filled, and the doubt


class KnownIssues(NamedTuple):
    matches: tuple[KnownIssue, ...]
    ruled_out: int
    undecided: tuple[str, ...]  # the ids of rows with a condition that could not be evaluated


@fact
def known_issues(facts: Facts, invocation: Invocation, tables: Tables, vendor: Vendor | None) -> KnownIssues:
    if invocation.engine is None:
        raise Skip(say("no {engines} launch is named", engines=engines.titles()))
    launch = _Launch(facts)
    matches, ruled_out, undecided = [], 0, []
    for row, is_shipped in _rows(tables, invocation.engine, vendor):
        applies = launch.satisfies(row["when"])
        if applies is None:
            undecided.append(row["id"])
            continue
        vouching = witnesses.of_rule(f"known.{row['id']}") if applies and is_shipped and row["status"] == "fail" else []
        if not applies or (vouching and all(map(launch.lacks, vouching))):
            ruled_out += 1
        else:
            matches.append(_issue(row, launch, vouching))
    return KnownIssues(matches=tuple(matches), ruled_out=ruled_out, undecided=tuple(undecided))


def _rows(tables: Tables, engine: str, vendor: Vendor | None) -> Iterator[tuple[Row, bool]]:
    """The site's rows, then those of the shipped files that can apply. Parsing the others would slow every start."""
    files = [name for name in (vendor and vendor.name, engine, "any") if name in parts(TABLE)]
    own = [(row, False) for row in tables.own(TABLE)]
    ours = [(row, True) for name in files for row in shipped(f"{TABLE}/{name}")]
    seen = set()
    for row, is_shipped in (*own, *ours):
        if row["id"] not in seen:
            seen.add(row["id"])
            yield row, is_shipped


def outlined(text: str) -> str:
    """A row's text where there is no launch, with what each placeholder stands for in its place."""
    return _substituted(text, _stand_in)


def _stand_in(subject: str) -> str:
    kind, name = subjects.named(subject)
    if subject.startswith("proxy."):
        return say("<the proxy variable>")
    if subject.startswith("model."):
        return say("<the model's {key}>", key=subject.removeprefix("model.").removeprefix("config."))
    if subject.startswith("cards."):
        return say("<the cards' {key}>", key=subject.removeprefix("cards."))
    if subject == "driver":
        return say("<the driver's version>")
    if kind.is_version:
        return say("<{name}'s version>", name=name if subject.startswith("package.") else name.upper())
    return f"<{subject.removeprefix('layout.')}>"


def _substituted(text: str, value_of: Callable[[str], str]) -> str:
    """Other braces, such as JSON's, stay. The values are taken now, for the text may be shown after the run."""
    values = {word: value_of(word) for word in re.findall(PLACEHOLDER, text) if subjects.find(word)}

    def in_language(language: str) -> str:
        return re.sub(
            PLACEHOLDER, lambda found: translated(values.get(found[1], found[0]), language), translated(text, language)
        )

    return Message(in_language(ENGLISH), in_language)


class _Launch:
    """The launch, as rows ask about it."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def _lookup(self, subject: str, form: Form) -> Any:
        return subjects.named(subject).read(self._facts, form)

    def satisfies(self, text: str) -> bool | None:
        return conditions.all_hold(text, self._lookup)

    def fill(self, text: str, quote: Callable[[str], str] = str) -> str:
        """Put each subject's value in place of `{subject}`."""
        return _substituted(text, lambda subject: quote(self._shown(subject)))

    def changes(self, row: Row) -> list[Change]:
        """None at all where one of their values cannot be told."""
        if "change" not in row or not self.satisfies(row.get("change_when", "")):
            return []
        from mxpreflight.rules import changes

        try:
            env = self._facts.get(Invocation).env
            found = changes.of(row["change"], lambda text: _substituted(text, self._single), env)
        except (Unknown, Skip):
            return []
        return [change._replace(free=row.get("free", False)) for change in found]

    def _single(self, subject: str) -> str:
        """Raises Unknown for a secret, and for several values or none."""
        members = conditions.members(self._lookup(subject, "text"))
        if is_secret(subject) or len(members) != 1:
            raise Unknown(subject)
        return conditions.spelled(members[0])

    def _shown(self, subject: str) -> str:
        if is_secret(subject):
            return MASK
        try:
            value = self._lookup(subject, "text")
        except (Unknown, Skip):
            return say("unknown")
        if subjects.named(subject).kind.is_size:
            return size(value)
        return ", ".join(map(conditions.spelled, conditions.members(value))) or say("none")

    def _witnessed(self, witness: Witness) -> bool | None:
        packages = self._facts.find(Packages)
        return packages.witnessed(witness.id) if packages else None

    def _release(self, witness: Witness) -> str | None:
        try:
            return self._facts.get(Packages).release_of(witness.package or "")
        except (Unknown, Skip, OSError):
            return None

    def lacks(self, witness: Witness) -> bool:
        """Whether the installation is known to be without it. Beyond the examined releases, the nearest speaks."""
        found = self._witnessed(witness)
        if found is not None:
            return not found
        examined, release = witnesses.examined(witness.package or ""), self._release(witness)
        if release is None or numbers(release) > numbers(examined[-1]):
            return not witness.in_release(examined[-1])
        return numbers(release) < numbers(examined[0]) and not witness.in_release(examined[0])

    def doubt(self, row: Row, vouching: list[Witness]) -> str | None:
        """Why a failing row that applies may not hold."""
        certain = row.get("certain", "")
        if doubt := self._may_change(conditions.mentioned(f"{row['when']}\n{certain}"), read_upstream=bool(vouching)):
            return doubt
        if vouching and not any(map(self._witnessed, vouching)):
            package, release = vouching[0].package, self._release(vouching[0])
            if release is None:
                return say("the release of {package} is not known", package=package)
            return say("this rule was not found in the installed {package} {release}", package=package, release=release)
        return None if self.satisfies(certain) else say("this release, build or launch may be an exception")

    def _may_change(self, mentioned: list[str], *, read_upstream: bool) -> str | None:
        """Why the command may change something that the row depends on."""
        invocation = self._facts.get(Invocation)
        aspects: list[Aspect] = [aspect for word in mentioned for aspect in subjects.named(word).kind.rests_on]
        if read_upstream:
            aspects.append("packages")
        for aspect in aspects:
            if aspect in invocation.doubts:
                return invocation.doubts[aspect]
        folder = self._facts.gathered_by_name().get("ModelFolder")
        if folder and folder.place.doubt and any(word.startswith("model.") for word in mentioned):
            return str(folder.place.doubt)
        variables = [word.removeprefix("$") for word in mentioned if word.startswith("$")]
        if invocation.login and any(name not in invocation.env for name in variables):
            return say("a login shell's profile may set variables")
        return None


def _issue(row: Row, launch: _Launch, vouching: list[Witness]) -> KnownIssue:
    rule = Rule(
        check="known",
        name=row["id"],
        status=row["status"],
        messages={"": "{message}"},
        fixes={"": "{fix}"},
        flags=(),
        ground="source" if vouching else None,
    )
    trouble = Trouble(
        row["id"],
        doubt=launch.doubt(row, vouching) if row["status"] == "fail" else None,
        message=launch.fill(row_text(row, "message")),
        fix=launch.fill(row_text(row, "fix"), shlex.quote),
        changes=launch.changes(row),
    )
    worded = rule.finding(trouble)
    return KnownIssue(
        id=row["id"],
        fails=worded.status == "fail",
        message=worded.message,
        fix=worded.fix or "",
        rule=rule,
        trouble=trouble,
    )
