"""Packages that belong together, and packages that overwrite each other."""

import re
from collections.abc import Iterator, Mapping

from mxpreflight.api import Finding, Findings, Invocation, Packages, Rules, check, numbers, ok, say, skip
from mxpreflight.api.provisional import CudaTorch, Vendor

PUBLIC_BUILD = re.compile(r"\d+(\.\d+)*(\.post\d+)?(\+(cpu|cu\d+))?")
# How many numbers of their CUDA must be torch's. The first two compare them as they are imported.
CUDA_DEPTH = {"torchvision": 1, "torchaudio": 2, "flashinfer-jit-cache": 1}

sibling_rules = Rules("versions.siblings")
OTHER_TORCH = sibling_rules.warn(
    "other-torch",
    "{name} {version} was built for torch {wanted}, but torch is {torch}, so it may not load",
    fix="Run `pip install {name} torch=={torch}` with the index that torch came from",
)
OTHER_CUDA = sibling_rules.warn(
    "other-cuda",
    "{name} {version} was built for CUDA {built}, but torch for CUDA {cuda}, so it will not load",
    fix="Reinstall {name} from an index for CUDA {cuda}",
)


@check("versions.siblings", after=("versions.torch", "versions.torch-npu", "versions.cuda"), rests_on=("packages",))
def siblings(packages: Packages, cuda_torch: CudaTorch | None) -> Findings:
    """torchvision, torchaudio and FlashInfer's built kernels go with the installed torch.

    Only public builds are compared: vendors pair their own torch with siblings of other releases, and those work. It
    warns, since not every launch imports them.
    """
    torch = packages.version("torch")
    versions = {name: version for name in CUDA_DEPTH if (version := packages.version(name))}
    public = {name: version for name, version in versions.items() if PUBLIC_BUILD.fullmatch(version)}
    if not (torch and PUBLIC_BUILD.fullmatch(torch) and public):
        yield skip(say("no public build of torch has a sibling here"))
        return
    cuda = cuda_torch.cuda if cuda_torch else None
    found = [_other_torch(packages, name, torch) or _other_cuda(packages, name, cuda) for name in public]
    if any(found):
        yield from filter(None, found)
    else:
        titles = [f"{name} {version}" for name, version in public.items()]
        yield ok(say("torch {torch} goes with {siblings:list}", torch=torch, siblings=titles))


def _other_torch(packages: Packages, name: str, torch: str) -> Finding | None:
    """Those that use torch's stable interface pin none."""
    for line in packages.requires(name):
        pin = re.fullmatch(r"torch *\(?== *([\d.]+)[^;]*", line)
        if pin and numbers(pin[1], 2) != numbers(torch, 2):
            return OTHER_TORCH(subject=name, name=name, version=packages.version(name), wanted=pin[1], torch=torch)
    return None


def _other_cuda(packages: Packages, name: str, cuda: str | None) -> Finding | None:
    version = packages.version(name)
    # The metadata of a wheel from PyPI has no local part, but the package's own version has.
    tag = re.search(r"\+cu(\d\d)(\d)\b", f"{version} {packages.text(name, 'version.py')}")
    if not (cuda and tag):
        return None
    built = f"{tag[1]}.{tag[2]}"
    if numbers(built, CUDA_DEPTH[name]) == numbers(cuda, CUDA_DEPTH[name]):
        return None
    return OTHER_CUDA(subject=name, name=name, version=version, built=built, cuda=cuda)


# By module, the distributions that may install it. Others that share a module, such as OpenCV's, do no harm.
RIVALS = {
    "triton": r"(pytorch-)?triton(-\w+)?|flagtree",
    "flashinfer": r"flashinfer(-python)?",
    "sgl_kernel": r"sgl(ang)?-kernel",
}
Sizes = Mapping[str, int | None]

OVERWRITTEN = Rules("modules.owners").warn(
    "overwritten",
    {
        "": "{owners:list} both install the module {module}, and the files of {wanted} have been overwritten",
        "unrecorded": "{owners:list} both install the module {module}, and may have overwritten each other's files",
    },
    fix="Run `pip uninstall {names}`, then install {wanted} again",
)


@check("modules.owners", rests_on=("packages",))
def owners(packages: Packages, invocation: Invocation, vendor: Vendor | None) -> Findings:
    """No package has overwritten the Triton, FlashInfer or sgl_kernel that this machine needs.

    pip lets two distributions install one module, and the later one wins. That is sound where the vendor's came last,
    so the sizes in their RECORD files are held against the files on the disk.
    """
    findings = [each for module in RIVALS for each in _of_module(packages, module, invocation, vendor)]
    yield from findings or [skip(say("no two packages install one module of kernels"))]


def _of_module(packages: Packages, module: str, invocation: Invocation, vendor: Vendor | None) -> Iterator[Finding]:
    names = [name for name in packages.names if re.fullmatch(RIVALS[module], name)]
    records = {name: packages.recorded(name, module) for name in names} if len(names) > 1 else {}
    sites = {name: (packages.metadata_folder(name) or "").rpartition("/")[0] for name in records}
    place = packages.module(module) if records else None
    records = {
        name: record
        for name, record in records.items()
        if f"{module}/__init__.py" in record and place == f"{sites[name]}/{module}"
    }
    if len(records) < 2:
        return
    titles = {name: f"{name} {packages.version(name)}" for name in records}
    wanted = _wanted(packages, titles, invocation, vendor)
    intact = {name: _is_intact(packages, name, records) for name in wanted}
    if whole := next((name for name in wanted if intact[name]), None):
        message = say(
            "{owners:list} both install {module}, and its files are those of {whole}",
            owners=list(titles.values()),
            module=module,
            whole=whole,
        )
        yield ok(message, subject=module)
    else:
        case = "unrecorded" if None in intact.values() else ""
        seen = {"owners": list(titles.values()), "names": " ".join(titles), "wanted": titles[wanted[0]]}
        yield OVERWRITTEN(subject=module, case=case, module=module, **seen)


def _wanted(packages: Packages, titles: Mapping[str, str], invocation: Invocation, vendor: Vendor | None) -> list[str]:
    """The vendor's build, else the one that the engine asks for, else any."""
    vendors = [name for name, title in titles.items() if vendor and vendor.name in title]
    asked = [name for name in titles if any(packages.declares(kind.name, name) for kind in invocation.kinds)]
    return vendors or (asked if vendor is None or vendor.name == "nvidia" else []) or list(titles)


def _is_intact(packages: Packages, name: str, records: Mapping[str, Sizes]) -> bool | None:
    """None where its RECORD has no sizes. A file that a vendor patched has nobody's size, and does not count."""
    own, rivals = records[name], [record for other, record in records.items() if other != name]
    shared = [path for path in own if any(path in rival for rival in rivals)]
    if all(own[path] is None for path in shared):
        return None
    sizes = packages.sizes(name, shared)
    return not any(size != own[path] and size == rival.get(path) for path, size in sizes.items() for rival in rivals)
