"""Whether the installed engine can start at all."""

from mxpreflight.api import Change, Findings, Rules, Startup, check, say

from .surveys import concluded

# A fault of the driver, the SDK or torch also keeps the kernels from loading.
BENEATH = (
    *("gpu.libcuda", "gpu.driver-files", "env.cann", "versions.cuda", "versions.maca", "versions.torch"),
    *("versions.torch-npu", "versions.mcoplib"),
)
_CANNOT_LOAD = "{module} of {package} cannot load: it needs {missing:list}"

kernel_rules = Rules("modules.kernels")
kernel_rules.fail(
    "absent",
    "{package} imports {module}, which is not in {folder}",
    fix={
        "": "Install a build of it with kernels for these cards",
        "checkout": "That folder hides the installed package: start from another directory, or take it off PYTHONPATH",
    },
    ground="installed",
)
kernel_rules.fail(
    "other-machine",
    "{module} of {package} is built for {machine}",
    fix="Install the build for this processor",
    ground="measured",
)
kernel_rules.fail(
    "library-absent",
    {
        "": _CANNOT_LOAD + ", which the loader does not find",
        "nearby": _CANNOT_LOAD + ", and the loader does not look in {folder}",
        "other-cuda": _CANNOT_LOAD + " of CUDA {wanted}, but torch is built for CUDA {cuda}",
        "for-nvidia": _CANNOT_LOAD + ", so it was built for NVIDIA's cards",
    },
    fix={
        "": "Install {missing:list} in the image, or add the folder with it to LD_LIBRARY_PATH",
        "nearby": "Run `export LD_LIBRARY_PATH={folder:shell}:$LD_LIBRARY_PATH` before the launch",
        "other-cuda": "Install the build of {package} for CUDA {cuda}, or a torch for CUDA {wanted}",
        "for-nvidia": "Put back the build that the vendor's image came with, in place of the public wheel",
    },
    ground="measured",
)
kernel_rules.fail(
    "old-glibc",
    "{module} of {package} needs {version}, which {libc} does not have",
    fix="Use an image of a newer distribution, or build the package in this one",
    ground="measured",
)
kernel_rules.fail(
    "other-torch",
    "{module} of {package} was built for another torch: {torch} lacks {symbols:plural symbol} that it needs, "
    "such as {symbol}",
    fix="Install the torch that {package} was built for, or a build of it for {torch}",
    ground="measured",
)
kernel_rules.unknown("unread", "{reason}")


@check("modules.kernels", after=BENEATH, rests_on=("packages", "environment", "files"))
def kernels(startup: Startup) -> Findings:
    """The extension modules with the engine's kernels will load.

    Their libraries are looked for as the loader would, with torch's and NVIDIA's wheels already loaded, and each of
    torch's symbols that they need is looked up in the installed torch. Nothing is loaded. It only warns of a module
    that the server may do without.
    """
    yield from concluded(
        kernel_rules, startup.kernels(), say("the loader can load {met:list}"), say("no known kernels are in use")
    )


demand_rules = Rules("versions.enforced")
demand_rules.fail(
    "unmet",
    {
        "": "{owner} cannot start without {requirement}, but {name} is {version}",
        "absent": "{owner} cannot start without {requirement}, which is not installed",
    },
    fix="Run `pip install {requirement:shell}`",
    ground="installed",
)
_MATCH = "Run `pip install '{name}=={own}'` with the index that it came from, or uninstall {name}"
demand_rules.fail(
    "companion-differs",
    "FlashInfer {own} refuses to import beside {name} {version}",
    fix=_MATCH,
    ground="installed",
)
demand_rules.warn(
    "companion-ignored", "FlashInfer {own} ignores {name} {version}, and builds or fetches those kernels", fix=_MATCH
)
demand_rules.unknown("unread", "{reason}")


@check("versions.enforced", rests_on=("packages", "environment", "arguments"))
def enforced(startup: Startup) -> Findings:
    """The requirements that the engine and its libraries enforce as they start are met.

    They are read from the installed files of the engine, transformers, pydantic, numba and FlashInfer. A pin that is
    only declared is no fault: vendors' images break many, and work.
    """
    yield from concluded(
        demand_rules,
        startup.demands(),
        say("the requirements of {met:list} are met"),
        say("no enforced requirement was found"),
    )


extra_rules = Rules("modules.extras")
extra_rules.fail(
    "absent",
    "{setting} needs the package {distribution}, which is not installed",
    fix="Run `pip install {distribution}`, or do without {setting}",
    ground="installed",
)


@check(
    "modules.extras",
    after=("launch.names", "model.quantization-method"),
    rests_on=("packages", "environment", "arguments"),
)
def extras(startup: Startup) -> Findings:
    """The optional packages that the launch asks for are installed.

    They are those of a load format, bitsandbytes, vLLM's ModelScope, and hf_transfer for a download.
    """
    yield from concluded(
        extra_rules, startup.extras(), say("the launch finds {met:list}"), say("no optional package is asked for")
    )


platform_rules = Rules("modules.platform")
platform_rules.fail(
    "several",
    "{engine} takes one platform plugin, but {names:list} are installed and will be loaded",
    fix="Run `export {setting:shell}` before the launch, or uninstall the others",
    changes=[Change("{chooser}", "{value}")],
    ground="source",
)
platform_rules.fail(
    "left-out",
    "{variable} leaves out the platform plugin {name}, so {engine} will not find the cards",
    fix="Run `export {variable}={value:shell}` before the launch, or unset it",
    changes=[Change("{variable}", "{value}")],
    ground="source",
)
platform_rules.warn(
    "other-vendor",
    "{distribution} is for another vendor's cards, but {engine} will take its platform",
    fix="Run `pip uninstall {distribution}`",
)
platform_rules.fail(
    "not-installed",
    "{variable} names the platform plugin {name}, but those installed are: {names:list}",
    fix="Unset {variable}, or name one that is installed",
    changes=[Change("{variable}", None)],
    ground="source",
)
platform_rules.unknown(
    "undecided", "{names:list} decide as they run whether to be the platform, and {engine} stops if two do"
)


@check("modules.platform", rests_on=("packages", "environment"))
def platform(startup: Startup) -> Findings:
    """One platform plugin will be active, and it is the one for these cards.

    Each plugin's entry point is parsed to see whether it always offers its platform. VLLM_PLUGINS, SGLANG_PLUGINS and
    SGLANG_PLATFORM count.
    """
    yield from concluded(
        platform_rules,
        startup.platforms(),
        say("the platform plugin is {met:list}"),
        say("no platform plugin is in use"),
    )
