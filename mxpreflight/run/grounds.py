"""Whether a rule that was read in upstream source holds for this installation."""

from mxpreflight import verdicts, witnesses
from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.packages import Packages
from mxpreflight.findings import Finding, doubted
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation, engines
from mxpreflight.messages import say
from mxpreflight.run.registry import Check
from mxpreflight.witnesses import Witness


def held(finding: Finding, facts: Facts) -> Finding:
    """The finding, as a warning where it is a failure whose rule may not hold here."""
    rule = verdicts.registered.get(finding.rule or "")
    if finding.status != "fail" or rule is None:
        return finding
    if rule.ground == "source" or witnesses.of_rule(rule.id):
        finding = doubted(finding, _doubt(rule.id, facts))
    if rule.ground == "sum":
        from mxpreflight.launch import bearing

        finding = doubted(finding, bearing.doubt(rule.id, facts))
    return finding


def in_container(finding: Finding, check: Check, facts: Facts) -> Finding:
    """The same, for what the image or the node of a described container may change."""
    if finding.status != "fail" or not facts.get(Host).is_described:
        return finding
    from mxpreflight.run import image_doubts

    return doubted(finding, image_doubts.doubt(finding, check, facts))


def _doubt(rule: str, facts: Facts) -> str | None:
    """Why the rule may not hold here. None where one of its witnesses vouches for it."""
    applicable = _applicable(witnesses.of_rule(rule), facts)
    if not applicable:
        return say("this rule was not read in the source of this launch's software")
    if any(witness.package is None for witness in applicable):
        return None
    packages = facts.find(Packages)
    if packages is None:
        return say("the installed packages could not be read")
    if any(packages.witnessed(witness.id) for witness in applicable):
        return None
    for witness in applicable:
        if version := _version(packages, witness):
            if witness.in_release(version):
                return say(
                    "the installed {package} differs here from the released {version}",
                    package=witness.package,
                    version=version,
                )
            return say("this rule was not found in {package} {version}", package=witness.package, version=version)
    return say("the release of {package} is not known", package=applicable[0].package)


def _applicable(candidates: list[Witness], facts: Facts) -> list[Witness]:
    """Those of the launch's engine. A platform's own, such as a vendor's worker, stand in place of the others."""
    launched = facts.get(Invocation).engine
    candidates = [each for each in candidates if launched is None or _engine(each) in (None, launched)]
    vendor = facts.find(Vendor) if any(each.platform for each in candidates) else None
    own = [each for each in candidates if vendor and each.platform == vendor.name]
    return own or [each for each in candidates if each.platform is None]


def _engine(witness: Witness) -> str | None:
    return witness.engine or (witness.package if witness.package in engines.known() else None)


def _version(packages: Packages, witness: Witness) -> str | None:
    try:
        return packages.release_of(witness.package or "")
    except (Unknown, OSError):
        return None
