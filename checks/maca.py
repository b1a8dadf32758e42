"""MetaX's software stack: the SDK, the driver, and the packages built for them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mxpreflight.api import (
    Cards,
    Change,
    Findings,
    Invocation,
    Packages,
    Rules,
    Skip,
    Unknown,
    check,
    numbers,
    ok,
    say,
    unknown,
)
from mxpreflight.api.provisional import Maca, MacaStack, Tables

Row = Mapping[str, Any]

RESTORE = "Go back to the image's own packages; add others with `pip install --no-deps`, so that pip replaces none"
VENDOR_TAGS = ("metax", "maca", "hpcc", "mars")
ENGINE_OF_PACKAGE = {"vllm-metax": "vllm", "sglang": "sglang"}  # the packages in the table of MetaX's releases


def _dotted(parts: tuple[int, ...]) -> str:
    return ".".join(map(str, parts))


def _published(tables: Tables, package: str, version: str) -> list[Row]:
    rows = tables.rows("metax_releases")
    return [row for row in rows if row["package"] == package and numbers(row["version"]) == numbers(version)]


sdk_rules = Rules("versions.maca")
_SET_PATH = {"": "Set MACA_PATH=/opt/maca", "no-sdk": "Use a MACA image, or mount the SDK and set MACA_PATH"}
PATH_UNSET = sdk_rules.fail(
    "unset",
    "MACA_PATH is not set, and MetaX's Triton dies without it",
    fix=_SET_PATH,
    changes=[Change("MACA_PATH", "/opt/maca")],
    ground="installed",
)
NO_FOLDER = sdk_rules.fail(
    "no-folder",
    "MACA_PATH names {path!r}, which is not a folder",
    fix=_SET_PATH,
    changes=[Change("MACA_PATH", "/opt/maca")],
    ground="installed",
)


@check("versions.maca", rests_on=("environment", "files"))
def sdk(maca: Maca, invocation: Invocation) -> Findings:
    """MACA_PATH names an installed MACA SDK.

    MetaX's Triton finds its headers and libraries through that variable alone. It fails where the installed Triton's
    source shows that. With no launch, or under a login shell, it only warns, because the command may yet set it.
    """
    remedy = "" if maca.usual_present else "no-sdk"
    if not maca.variable:
        yield PATH_UNSET(remedy=remedy, doubt=_path_doubt(maca, invocation))
    elif not maca.present:
        yield NO_FOLDER(path=maca.path, remedy=remedy, doubt=_path_doubt(maca, invocation))
    elif not maca.version:
        yield unknown(say("{path}/Version.txt is missing, or does not start with `Version:`", path=maca.path))
    else:
        yield ok(f"MACA {maca.version}")


def _path_doubt(maca: Maca, invocation: Invocation) -> str | None:
    if not invocation.engine:
        return say("a launch may yet set it")
    if not maca.triton_needs_it:
        return say("the installed Triton's source does not show that it needs the variable")
    return None


OLD_DRIVER = Rules("versions.driver").warn(
    "old",
    "driver {driver} is older than any on record as serving MACA {maca} without trouble",
    fix="If launches hang or fail, update the host's driver to {enough} or later",
)


@check("versions.driver")
def driver(maca: Maca, tables: Tables, cards: Cards) -> Findings:
    """The kernel driver is no older than one on record as serving this MACA series, or a later one.

    MetaX publishes no rule that ties the two, so this never fails.
    """
    if not cards.cards or not maca.version:
        raise Skip(say("the driver or the SDK was not seen"))
    installed = numbers(cards.driver or "")
    if not installed:
        raise Unknown(say("{tool} does not show the kernel driver's version", tool=cards.tool))
    served = [(numbers(row["maca"], 2), numbers(row["driver"])) for row in tables.rows("metax_drivers")]
    series = maca.series[:2]
    enough = _oldest_driver(served, series) if series else None
    # A series that has no row is held to the one before it, and between the two nothing is known.
    earlier = [each for each, _ in served if each <= series]
    least = _oldest_driver(served, max(earlier)) if earlier else None
    if enough and installed >= enough:
        yield ok(say("driver {driver} suits MACA {maca}", driver=cards.driver, maca=maca.version))
    elif enough and least and installed < least:
        yield OLD_DRIVER(driver=cards.driver, maca=maca.version, enough=_dotted(enough))
    else:
        why = say(
            "no driver is on record for MACA {maca}; this host has {driver}", maca=maca.version, driver=cards.driver
        )
        raise Unknown(why)


def _oldest_driver(
    served: Sequence[tuple[tuple[int, ...], tuple[int, ...]]], series: tuple[int, ...]
) -> tuple[int, ...] | None:
    """Of those that served this series or a later one."""
    return min((driver for each, driver in served if each >= series), default=None)


torch_rules = Rules("versions.torch")
PUBLIC_TORCH = torch_rules.fail(
    "public-torch",
    "torch {version} is a public build; MetaX's has +metax in its version",
    fix=RESTORE,
    ground="installed",
)
PUBLIC_TRITON = torch_rules.warn(
    "public-triton", "triton {version} is a public build; MetaX's has +metax in its version", fix=RESTORE
)


@check("versions.torch", rests_on=("packages",))
def vendor_torch(stack: MacaStack, packages: Packages) -> Findings:
    """torch and Triton are MetaX's builds.

    A `pip install` that pulls in the public torch replaces the vendor's, and the public one sees no MetaX card.
    """
    torch, triton = stack.builds.get("torch"), stack.builds.get("triton")
    if not torch:
        why = say(
            "torch is not installed for {python}; name the server's interpreter with --python", python=packages.python
        )
        raise Unknown(why)
    if _is_tagged(torch.version):
        yield ok(f"torch {torch.version}", subject="torch")  # verbatim
    else:
        yield PUBLIC_TORCH(version=torch.version, subject="torch", doubt=_torch_doubt(stack, torch.version))
    if triton and _is_tagged(triton.version):
        yield ok(f"triton {triton.version}", subject="triton")  # verbatim
    elif triton:
        yield PUBLIC_TRITON(version=triton.version, subject="triton")


def _is_tagged(version: str) -> bool:
    return any(tag in version.lower() for tag in VENDOR_TAGS)


def _torch_doubt(stack: MacaStack, version: str) -> str | None:
    if stack.torch_names_maca:
        return say("torch/version.py names MACA")
    if any(word in version for word in ("git", "a0", "dev")):
        return say("a build from source may be for MACA")
    return stack.purpose_doubt


build_rules = Rules("versions.builds")
OTHER_MACA = build_rules.warn(
    "other-maca",
    "the SDK is MACA {maca}, but some packages were built for another series: {packages:list}",
    fix="Use the packages and the SDK of one image",
)
OTHER_TORCH = build_rules.warn(
    "other-torch",
    "torch is {torch}, but some extensions were built for another: {packages:list}; they will lack symbols",
    fix=RESTORE,
)


@check("versions.builds", after=("versions.torch", "versions.mcoplib"), rests_on=("packages",))
def builds(maca: Maca | None, stack: MacaStack) -> Findings:
    """Each package's build tag agrees with the installed MACA and torch.

    Only major and minor numbers are compared, as MetaX's own images mix the others. The tags need no table, so a
    release newer than ours is still judged.
    """
    series = maca.series[:2] if maca else ()
    torch = numbers(stack.builds["torch"].version, 2) if "torch" in stack.builds else ()
    for_maca = {name: build.maca for name, build in stack.builds.items() if build.maca and series}
    for_torch = {name: build.torch for name, build in stack.builds.items() if build.torch and torch}
    other_maca = [f"{name} (MACA {_dotted(built)})" for name, built in for_maca.items() if built[:2] != series]
    other_torch = [
        f"{name} (torch {_dotted(built)})" for name, built in for_torch.items() if built != torch
    ]  # verbatim
    if maca and other_maca:
        yield OTHER_MACA(maca=maca.version, packages=other_maca, subject="maca")
    if other_torch:
        yield OTHER_TORCH(torch=_dotted(torch), packages=other_torch, subject="torch")
    if (for_maca or for_torch) and not (other_maca or other_torch):
        tagged = list(for_maca | for_torch)
        if series:
            yield ok(say("the build tags of {packages:list} agree with the SDK and torch", packages=tagged))
        else:
            yield ok(say("the build tags of {packages:list} agree with torch", packages=tagged))


engine_rules = Rules("versions.engine")
NO_PLUGIN = engine_rules.warn(
    "no-plugin", "vLLM {vllm} has no vllm_metax plugin, so it will find no platform", fix="Use a vllm-metax image"
)
OTHER_RELEASE = engine_rules.fail(
    "other-release",
    "vLLM is {vllm}, but vllm_metax {plugin} targets vLLM {plugin}",
    fix="Use the vllm-metax image for the release that you want, or go back to vLLM {plugin}",
    ground="source",
)


@check("versions.engine", rests_on=("packages",))
def plugin(stack: MacaStack, packages: Packages, tables: Tables, invocation: Invocation) -> Findings:
    """vLLM is the release that the vllm_metax plugin targets.

    The plugin patches vLLM's internals and has the number of the release that it was written for. Every plugin that
    was read imports a name that a vLLM two releases away lacks. A neighbouring release fails only where the table of
    MetaX's releases shows the same.
    """
    vllm, build = packages.version("vllm"), stack.builds.get("vllm-metax")
    if not vllm or not invocation.may_import("vllm"):
        raise Skip(say("vLLM is not in use"))
    if not build:
        # The earliest images had a patched vLLM, and other plugins exist.
        if "maca" in vllm or any(name.startswith("vllm-plugin") for name in packages.names):
            raise Unknown(say("vLLM {vllm} runs on MetaX without vllm_metax, and no table covers that", vllm=vllm))
        yield NO_PLUGIN(vllm=vllm)
        return
    target = _dotted(numbers(build.version))
    # A build from source after a tag calls itself the next release, and one without tags 0.1.
    from_source = "dev" in vllm or "dev" in build.version.partition("+")[0]
    depth = 2 if from_source else 3
    if numbers(vllm, depth) == numbers(target, depth):
        yield ok(say("vLLM {vllm} with vllm_metax {target}", vllm=vllm, target=target))
    elif from_source:
        yield OTHER_RELEASE(vllm=vllm, plugin=target, doubt=say("a build from source may misstate its release"))
    else:
        doubt = _may_load(vllm, target, tables) or _may_go_unused(packages, invocation) or stack.purpose_doubt
        yield OTHER_RELEASE(vllm=vllm, plugin=target, doubt=doubt)


def _may_load(vllm: str, target: str, tables: Tables) -> str | None:
    ours, theirs = numbers(vllm, 2), numbers(target, 2)
    read = [numbers(each) for row in _published(tables, "vllm-metax", target) for each in row.get("imports_from", ())]
    neighbours = ours[:1] == theirs[:1] and abs(ours[-1] - theirs[-1]) <= 1
    if ours in read or (neighbours and not read):
        return say("a plugin may load under a release this near to its own")
    return None


def _may_go_unused(packages: Packages, invocation: Invocation) -> str | None:
    installed = [kind for kind in invocation.kinds if packages.version(kind.name)]
    return say("a launch may take another engine") if len(installed) > 1 else None


UNPUBLISHED = Rules("versions.matrix").warn(
    "unpublished",
    "{package} {version} was published with {published:list}, not with {installed:list}",
    fix="If it misbehaves, use MetaX's image for {package} {version} unchanged",
)


@check("versions.matrix", after=("versions.torch", "versions.engine", "versions.mcoplib"), rests_on=("packages",))
def matrix(maca: Maca | None, stack: MacaStack, packages: Packages, tables: Tables, invocation: Invocation) -> Findings:
    """The engine, MACA, torch, mcoplib and Python are a set that MetaX has published.

    Other sets have been seen to work, so a difference warns. A release that the table lacks is `unknown`.
    """
    found = {name: stack.builds[name].version for name in ("torch", "mcoplib") if name in stack.builds}
    found["python"] = packages.python_version
    if maca and maca.version and maca.series:
        found["maca"] = maca.version
    for name, engine in ENGINE_OF_PACKAGE.items():
        version = packages.version(name) if invocation.may_import(engine) else None
        if not version:
            continue
        release = _dotted(numbers(version))
        rows = _published(tables, name, version)
        if not rows:
            why = say("{name} {release} is not in the table of MetaX's releases", name=name, release=release)
            yield unknown(why, subject=name)
        elif differences := min((dict(_differences(found, row)) for row in rows), key=len):
            published, installed = list(differences), list(differences.values())
            yield UNPUBLISHED(package=name, version=release, published=published, installed=installed, subject=name)
        else:
            yield ok(say("{name} {release} is in a published set", name=name, release=release), subject=name)


def _differences(found: Mapping[str, str], row: Row) -> Iterator[tuple[str, str]]:
    """Each part as it was published, and as it is installed."""
    for part, version in found.items():
        stated = row.get(part, [])
        published = [stated] if isinstance(stated, str) else stated
        depth = 3 if part == "mcoplib" else 2
        if published and numbers(version, depth) not in [numbers(each, depth) for each in published]:
            name = {"maca": "MACA", "python": "Python"}.get(part, part)
            yield f"{name} {'/'.join(published)}", f"{name} {_dotted(numbers(version))}"


mcoplib_rules = Rules("versions.mcoplib")
_ONE_IMAGE = "Use the mcoplib and the SDK of one image"
NO_VERSION_FILE = mcoplib_rules.fail(
    "no-version-file",
    "mcoplib needs MACA {minimum}, and exits when it cannot read {path}/Version.txt",
    fix=_ONE_IMAGE,
    ground="installed",
)
OLD_SDK = mcoplib_rules.fail(
    "old-sdk",
    "mcoplib needs MACA {minimum} or later and exits on import, as the SDK is {maca}",
    fix=_ONE_IMAGE,
    ground="installed",
)


@check("versions.mcoplib", after=("versions.maca",), rests_on=("packages", "environment"))
def mcoplib(maca: Maca, stack: MacaStack, invocation: Invocation) -> Findings:
    """The SDK meets mcoplib's own minimum.

    Importing mcoplib exits with status 1 on an older SDK, and also when Version.txt is missing.
    """
    if not (minimum := stack.mcoplib.get("Min_Compatibility_Maca_Version")):
        raise Skip(say("no installed mcoplib states a minimum"))
    doubt = _may_do_without_mcoplib(invocation) or stack.purpose_doubt
    is_dated = numbers(minimum) >= (1000,)
    if not maca.has_version_file:
        if not maca.present:
            raise Skip(say("follows from versions.maca"))
        yield NO_VERSION_FILE(minimum=minimum, path=maca.path, doubt=doubt)
    elif not maca.version:
        raise Skip(say("the SDK's version was not read; see versions.maca"))
    elif maca.series and not is_dated and (*maca.series, 0)[:3] < numbers(minimum):
        yield OLD_SDK(minimum=minimum, maca=maca.version, doubt=doubt)
    else:
        yield ok(say("MACA {maca} meets mcoplib's minimum of {minimum}", maca=maca.version, minimum=minimum))


def _may_do_without_mcoplib(invocation: Invocation) -> str | None:
    if not any(map(invocation.may_import, ENGINE_OF_PACKAGE.values())):
        return say("this engine may not import mcoplib")
    if "USE_PRECOMPILED_KERNEL" in invocation.env and invocation.env.known().get("USE_PRECOMPILED_KERNEL") != "1":
        return say("under USE_PRECOMPILED_KERNEL=0, vllm_metax loads kernels of its own")
    return None


OWN_KERNELS = Rules("versions.kernels").warn(
    "duplicate",
    "vLLM has its own kernels ({modules:list}), which register the same operators as mcoplib's",
    fix="Use the image's own vLLM, or build it with `VLLM_TARGET_DEVICE=empty`, in place of the public wheel",
)


@check("versions.kernels", rests_on=("packages",))
def kernels(stack: MacaStack, packages: Packages, invocation: Invocation) -> Findings:
    """vLLM brings no kernels of its own beside mcoplib's.

    The public wheel's vllm._C registers the same operators as mcoplib._C, and torch aborts when both load. Whether
    both will load cannot be seen beforehand, so this warns.
    """
    if "mcoplib" not in stack.builds or not packages.module("vllm") or not invocation.may_import("vllm"):
        raise Skip(say("vLLM and mcoplib are not both used"))
    if own := [name for name in ("vllm._C", "vllm._C_stable_libtorch", "vllm._moe_C") if packages.module(name)]:
        yield OWN_KERNELS(modules=own)
    else:
        yield ok(say("only mcoplib brings kernels"))
