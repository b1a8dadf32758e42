"""What a first start builds, writes and fetches."""

from mxpreflight.api import Change, Findings, Rules, Startup, check, ok, say

from .surveys import concluded

_NAMED = "{variable} names {named:shell}, which is no program here"
_RENAME = "Unset {variable}, or set it to the path of one compiler, with no options"
_EXTEND_PATH = "Run `export PATH={folder:shell}:$PATH` before the launch"
_TOOLKIT = "Install the CUDA toolkit and set CUDA_HOME to it"

compiler_rules = Rules("launch.compilers")
compiler_rules.fail(
    "no-c-compiler",
    {
        "": "Triton builds a C module at its first start, but no compiler is on PATH: neither gcc nor clang",
        "named": "Triton builds a C module at its first start, but " + _NAMED,
    },
    fix={"": "Run `apt-get install build-essential` in the image, or set CC to a compiler", "named": _RENAME},
    changes={"named": [Change("{variable}", None)]},
    ground="installed",
)
compiler_rules.fail(
    "no-python-header",
    "Triton builds a C module at its first start, but Python.h is not in {folder}",
    fix="Run `apt-get install {python}-dev` in the image, or its like",
    ground="installed",
)
compiler_rules.fail(
    "no-launcher-compiler",
    {
        "": "triton-ascend builds C++ at its first start, but no compiler is on PATH: neither g++ nor clang++",
        "named": "triton-ascend builds C++ at its first start, but " + _NAMED,
    },
    fix={"": "Run `apt-get install g++` in the image, or set CC to a C++ compiler", "named": _RENAME},
    changes={"named": [Change("{variable}", None)]},
    ground="installed",
)
compiler_rules.fail(
    "no-npu-compiler",
    {
        "": "triton-ascend builds its kernels with {name}, which is not on PATH",
        "inactive": "triton-ascend finds no {name} on PATH, so it stays inactive and no Triton kernel can run",
    },
    fix={"": "Use an image whose CANN has {name}, or add the folder with it to PATH", "off-the-path": _EXTEND_PATH},
    ground="installed",
)
compiler_rules.warn(
    "no-cxx-compiler",
    {
        "": "{user} builds C++ at its first start, but the compiler {usual:list} is not on PATH",
        "named": "{user} builds C++ at its first start, but " + _NAMED,
    },
    fix={"": "Run `apt-get install g++` in the image, or set CXX to a compiler", "named": _RENAME},
    changes={"named": [Change("{variable}", None)]},
)
compiler_rules.warn(
    "no-nvcc",
    {
        "": "{user} builds its kernels with nvcc, which is neither on PATH nor at {path}",
        "named": "{user} builds its kernels with nvcc, but the environment points it to {path}, which is not there",
    },
    fix={
        "": _TOOLKIT + ", or do without those kernels: {way_out}",
        "flashinfer": _TOOLKIT + ", install flashinfer-jit-cache, or do without those kernels: {way_out}",
        "prebuilt": _TOOLKIT + ", or install flashinfer-jit-cache",
    },
)
compiler_rules.warn(
    "no-ninja",
    "FlashInfer builds its kernels with ninja, which is not on PATH",
    fix={"": "Run `pip install ninja`", "off-the-path": _EXTEND_PATH},
)


@check("launch.compilers", rests_on=("packages", "environment", "files", "arguments"))
def compilers(startup: Startup) -> Findings:
    """The compilers that a first start will call are there.

    Triton needs a C compiler and Python.h. triton-ascend needs a C++ compiler, Python.h, and CANN's bisheng and
    bishengir-compile. FlashInfer needs nvcc, a C++ compiler and ninja, unless its kernels are installed ready-built,
    and DeepGEMM needs nvcc. It only warns where a cache may hold what would be built.
    """
    yield from concluded(
        compiler_rules, startup.compilers(), say("a first start finds {met:list}"), say("no compiler is known to run")
    )


folder_rules = Rules("launch.cache-folders")
folder_rules.fail(
    "unwritable",
    "{folder} is not writable, so {users:list} cannot keep {users:choose a cache|caches} in {paths:list}",
    fix="Mount a writable volume there, or run `export {settings}` before the launch",
    ground="measured",
)
folder_rules.fail(
    "no-temporary",
    "Python finds no writable folder for temporary files among {places:list} and the working directory",
    flags=("--tmpfs /tmp:exec",),
    ground="measured",
)
folder_rules.warn(
    "noexec",
    "{folder} is mounted noexec, so {users:list} cannot load the libraries that will be built there",
    fix="Mount it with the option exec, or point {variables:list} at another volume",
)
folder_rules.warn(
    "nearly-full",
    "{folder} has only {free:size} free for the files of {users:list}",
    fix="Free some space, or point {variables:list} at a larger volume",
)


@check("launch.cache-folders", rests_on=("packages", "environment", "files", "arguments"))
def cache_folders(startup: Startup) -> Findings:
    """The folders for compiled kernels and temporary files can be written, and have room.

    Most are under HOME, which a pod's arbitrary user or a read-only root often cannot write. Nothing is written to
    find out. It only warns of a cache that is already filled, and where less than 100 MiB is free.
    """
    met, troubles = startup.folders()
    yield from folder_rules.findings(troubles) or [ok(say("the server can write in {met:list}", met=met))]


_SWITCHED_OFF = ", and {switch} suggests that this node is offline"
_NO_NETWORK = ", and this container has no network"
_VOCABULARY = "gpt-oss will download its vocabulary o200k_base.tiktoken"
_CUBINS = "FlashInfer will download its fastest kernels for these cards"
_SUPPLY = "Fetch {url} into a folder of this container, and set TIKTOKEN_ENCODINGS_BASE to that folder"
download_rules = Rules("launch.downloads")
download_rules.fail(
    "vocabulary-absent",
    "gpt-oss needs o200k_base.tiktoken, which is not in {folder:shell}, the folder that TIKTOKEN_ENCODINGS_BASE names",
    fix=_SUPPLY,
    ground="installed",
)
download_rules.warn(
    "vocabulary-offline", {"": _VOCABULARY + _SWITCHED_OFF, "no-network": _VOCABULARY + _NO_NETWORK}, fix=_SUPPLY
)
download_rules.warn(
    "cubins-offline",
    {"": _CUBINS + _SWITCHED_OFF, "no-network": _CUBINS + _NO_NETWORK},
    fix="Run `pip install 'flashinfer-cubin=={version}'` in the image",
)


@check("launch.downloads", rests_on=("packages", "environment", "files", "arguments"))
def downloads(startup: Startup) -> Findings:
    """Apart from the model, an offline start has nothing to download.

    gpt-oss fetches a vocabulary, and FlashInfer its kernels for Blackwell. No host is contacted: a node counts as
    offline under HF_HUB_OFFLINE or with no interface but loopback, unless it has a proxy.
    """
    yield from concluded(
        download_rules,
        startup.downloads(),
        say("no download is needed for {met:list}"),
        say("no download while offline is foreseen"),
    )
