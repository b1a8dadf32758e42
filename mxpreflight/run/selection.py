"""--only and --ignore."""

from collections.abc import Iterable, Sequence

from mxpreflight import verdicts
from mxpreflight.errors import UsageError
from mxpreflight.findings import Finding
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.run import registry
from mxpreflight.run.plugins import Plugins, load_built_in
from mxpreflight.run.registry import Check
from mxpreflight.text import nearest

# In the order of a report.
AREAS = (
    *("gpu", "versions", "limits", "memory", "rdma", "network", "modules"),
    *("launch", "model", "env", "kernel", "known", "log", "cluster", "plugins"),
)
TABLE_OF_AREA = {"known": "known_issues", "log": "signatures"}  # each of their rows has its own id


def area(id: str) -> str:
    return id.partition(".")[0].partition(":")[0]


def in_report_order(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: AREAS.index(area(check.id)) if area(check.id) in AREAS else len(AREAS))


def _split(name: str) -> tuple[str, str | None]:
    """`ID` or `ID:SUBJECT`."""
    id, colon, subject = name.partition(":")
    return id.strip(), subject.strip() if colon else None


def _check_of(id: str) -> str:
    """A rule's id is its check's, and one more part."""
    return ".".join(id.split(".")[:2])


def _names(name: str, finding: Finding) -> bool:
    id, subject = _split(name)
    is_named = id in (area(finding.check), finding.check, finding.rule)
    return is_named and subject in (None, (finding.subject or "").lower())


def _may_concern(name: str, finding: Finding) -> bool:
    """A finding with no rule or no subject, such as a pass, speaks for the whole check."""
    id, subject = _split(name)
    ids = (area(finding.check), finding.check, finding.rule)
    is_of_its_table = area(id) == "known" and finding.check == "known.issues"
    is_named = id in ids or (finding.rule is None and (_check_of(id) == finding.check or is_of_its_table))
    return is_named and (subject is None or (finding.subject or subject).lower() == subject)


class Filter(NamedTuple):
    """Each name is an area, a check or a rule, in lower case, with `:SUBJECT` or without."""

    only: Sequence[str] = ()
    ignore: Sequence[str] = ()

    @property
    def areas(self) -> set[str] | None:
        """Those that can have a finding. None: all."""
        return {area(_split(name)[0]) for name in self.only} or None

    def wants(self, id: str) -> bool:
        """Whether anything that this check says is wanted."""
        named = {_check_of(_split(name)[0]) for name in self.only}
        return not self.only or id in named or area(id) in named

    def ignores(self, id: str) -> bool:
        """Whether the whole check is ignored."""
        return id in self.ignore or area(id) in self.ignore

    def shows(self, finding: Finding) -> bool:
        return not self.only or any(_may_concern(name, finding) for name in self.only)

    def hides(self, finding: Finding) -> bool:
        return any(_names(name, finding) for name in self.ignore)

    def runs(self, check: Check) -> bool:
        """Whether the check is wanted, itself or for a row of its table."""
        for_a_row = area(check.id) in TABLE_OF_AREA and area(check.id) in (self.areas or ())
        return self.wants(check.id) or for_a_row

    def validate(self, plugins: Plugins) -> None:
        """A misspelt id would check nothing, or ignore nothing, without a word."""
        for option, names in (("--only", self.only), ("--ignore", self.ignore)):
            for name in names:
                id, subject = _split(name)
                if subject == "":
                    raise UsageError(say("{option} {name}: no subject follows the colon", option=option, name=name))
                # The id may belong to a plugin that did not load, which must not stop a launch.
                if area(id) == "cluster" or plugins.incomplete or id in _ids(plugins, id):
                    continue
                load_built_in(None)  # an ignored check may be in an area that this run did not need
                if id not in (known := _ids(plugins, id)):
                    wrong = say("{option} {id}: there is no such check, rule or area", option=option, id=id)
                    raise UsageError(say("{wrong}{hint}", wrong=wrong, hint=suggestion(id, known)))


def _ids(plugins: Plugins, near: str) -> set[str]:
    ids = {*AREAS, "plugins.load", *registry.registered, *map(area, registry.registered), *verdicts.registered}
    ids |= {rule.check for rule in verdicts.registered.values()}  # a command's own, such as those of `inspect`
    if near not in ids and (table := TABLE_OF_AREA.get(area(near))):
        ids |= {f"{area(near)}.{row['id']}" for row in plugins.tables.rows(table)}
    return ids


def suggestion(name: str, known: Iterable[str]) -> str:
    close = nearest(name, known)
    return say("; did you mean {close}?", close=close) if close else say("; see `mxpreflight list`")
