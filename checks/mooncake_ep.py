"""Mooncake's expert-parallel backend against torch."""

from mxpreflight.api import Finding, Findings, Packages, Rules, check, numbers, ok, say, skip, unknown
from mxpreflight.api.provisional import MooncakeEp, Tables

rules = Rules("versions.mooncake-ep")
NO_COMPILER = rules.warn(
    "no-compiler",
    "{title} compiles its torch adapter at first use, but cannot find {programs:list}",
    fix="Add {programs:list} to the image, or mount a filled ~/.cache/mooncake/pg_jit",
)
NOT_BUILT = rules.fail(
    "not-built",
    "{title} was built without its EP backend",
    fix="Install a build that has it, or rebuild Mooncake here with `-DWITH_EP=ON`",
    ground="installed",
)
OTHER_TORCH = rules.fail(
    "other-torch",
    "the EP backend of {title} accepts only torch {accepted:join , }, but torch is {installed}",
    fix={
        "": "For torch {torch}, install a Mooncake that was built for it",
        "release": "For torch {torch}, install Mooncake {release}",
    },
    ground="installed",
)


@check("versions.mooncake-ep", rests_on=("packages",))
def against_torch(ep: MooncakeEp, packages: Packages, tables: Tables) -> Findings:
    """Mooncake's expert-parallel backend was built for the installed torch.

    It accepts only the exact releases that it was compiled against, and says so at import. It fails where its own
    files rule this torch out. Where they do not say, it warns by the table of published wheels. Newer releases compile
    an adapter at first use, and it warns where ninja or nvcc is missing.
    """
    installed = packages.version("torch")
    if not installed:
        yield skip(say("torch is not installed"))
        return
    torch = ".".join(map(str, numbers(installed)))
    published: dict[str, list[str]] = {}
    for row in tables.rows("mooncake_ep") if ep.maybe_published else ():
        published.setdefault(row["release"], row["torch"])  # a site's own rows come first
    if ep.lacks:
        yield NO_COMPILER(title=ep.title, programs=ep.lacks)
    elif ep.compiles:
        yield ok(
            say(
                "{title} compiles its adapter for torch {torch} at first use, and ninja is there",
                title=ep.title,
                torch=torch,
            )
        )
    else:
        yield _prebuilt(ep, torch, installed, published)


def _prebuilt(ep: MooncakeEp, torch: str, installed: str, published: dict[str, list[str]]) -> Finding:
    accepted, doubt = ep.torches, None
    if accepted is None:
        row = published.get(ep.version) or published.get(ep.version.partition(".post")[0])
        if row is None:
            why = say(
                "neither its files nor the tables say which torch the EP backend of {title} accepts", title=ep.title
            )
            return unknown(why)
        accepted, doubt = tuple(row), say("that is the wheel as published, and this one's files do not say")
    if not accepted:
        return NOT_BUILT(title=ep.title)
    if torch in accepted:
        return ok(say("the EP backend of {title} accepts torch {torch}", title=ep.title, torch=torch))
    fitting = [release for release, torches in published.items() if torch in torches]
    newest = max(fitting, key=lambda release: (numbers(release), release), default=ep.version)
    return OTHER_TORCH(
        title=ep.title,
        accepted=accepted,
        installed=installed,
        torch=torch,
        release=newest,
        remedy="" if newest == ep.version else "release",
        doubt=doubt,
    )
