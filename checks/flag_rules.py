"""The rules of the checks on a launch's arguments. A key of the `--config` file is judged as its flag is."""

from mxpreflight.api import Rules

from .documents import FIXES

arguments = Rules("launch.arguments", "launch.config")
models = Rules("launch.arguments")
flags = Rules("launch.flags", "launch.config")
config = Rules("launch.config")
ignored = Rules("launch.ignored")

# By what a word picked up on its way from a document or a script. `{mangling}` says what that is.
CURES = {
    "dash": "Retype it with a plain ASCII dash",
    "quote": "Retype it with a plain ASCII quote",
    "space": "Retype it with a plain ASCII space",
    "return": "Save the script with Unix line endings, as `dos2unix` does",
    "indent": "End each continued line with a backslash and nothing after it",
    "joined": "Pass each flag and each value as its own argument",
}

# Words and values

arguments.unknown("unread", "{reason}")

arguments.fail(
    "mangled-flag",
    {
        "": "`{flag}` {mangling}, so {title} rejects it",
        "model": "`{flag}` {mangling}, so {title} takes it for the model",
    },
    fix=CURES,
    ground="measured",
)

arguments.fail(
    "stray-word",
    {
        "after": "{title} rejects a stray word after `{flag}`",
        "first": "{title} rejects a stray word before the first flag",
        "after-empty": "{title} rejects an empty argument after `{flag}`",
        "first-empty": "{title} rejects an empty argument before the first flag",
        "after-mangled": "{title} rejects a stray word after `{flag}`, which {mangling}",
        "first-mangled": "{title} rejects a stray word before the first flag, which {mangling}",
    },
    fix={
        "": "Remove it, or put its flag in front of it",
        "empty": "Remove it; an empty variable may make it",
        "spaces": "Quote the value of `{flag}` if it has spaces, or remove the extra word",
        "model": "Put `{model_flag}` in front of the model",
        "assignment": "Put variable assignments before the command",
        **CURES,
    },
    ground="source",
)

arguments.fail(
    "needless-value",
    "`{flag}` takes no value, so {title} rejects the one given",
    fix={
        "": "Write `{flag}` alone for true, and nothing for false",
        "opposite": "Write `{flag}` alone for true, and `{opposite}` for false",
        "key": "Write `{key}: true` or `{key}: false`, without quotes",
    },
    ground="source",
)

arguments.fail(
    "missing-value",
    {"": "`{flag}` needs a value, so {title} stops", "several": "`{flag}` needs {count} values, so {title} stops"},
    fix={
        "": "Give `{flag}` a value, or remove it",
        "several": "Give `{flag}` {count} values, or remove it",
        "dashed": "If the value starts with a dash, join it to `{flag}` with `=`",
    },
    ground="source",
)
arguments.fail(
    "bad-number",
    {
        "": "`{flag}` needs {number}",
        "seen": "`{flag}` needs {number}, not `{seen}`",
        "empty": "`{flag}` needs {number}, but its value is empty",
        "mangled": "`{flag}` needs {number}, but its value {mangling}",
        "glued": "`{glued}` is glued to the value of `{flag}`",
    },
    fix={"": "Give `{flag}` {number}", "glued": "Put a space before `{glued}`", **CURES},
    ground="source",
)

arguments.fail(
    "not-an-object", "{where} is not a JSON object", fix={"flag": FIXES["flag"], "key": FIXES["key"]}, ground="source"
)

arguments.fail(
    "bad-choice",
    {
        "": "`{flag}` does not take `{seen}`, only {choices:list 12}",
        "unseen": "`{flag}` does not take that value, only {choices:list 12}",
        "near": "`{flag}` does not take `{seen}` in {title}; the nearest is `{nearest}`",
    },
    fix={"": "Give `{flag}` one of those", "near": "Use `{flag} {nearest}`"},
    ground="source",
)

arguments.unknown(
    "unlisted-choice",
    {
        "": "`{flag}` takes `{seen}` only if this build or a plugin adds it to {choices:list 6}",
        "unseen": "`{flag}` takes that value only if this build or a plugin adds it to {choices:list 6}",
    },
)

KEY_FIXES = {
    "": "Remove `{key}`",
    "unseen": "Remove that key",
    "near": "Write `{nearest}`",
    "extra": "Remove `{key}`, or move it into `{extra}` if the connector reads it",
}

# Vendors add keys of their own, so this never fails.
arguments.warn(
    "unknown-key",
    {
        "": "{title} as released rejects `{key}` in `{flag}`",
        "unseen": "{title} as released rejects one of the keys in `{flag}`",
    },
    fix=KEY_FIXES,
)

# The model

MODEL_FIRST = "Put the model straight after `serve`"

models.fail(
    "no-model",
    {"": "{title} needs a model", "config": "no model is named, neither as the first argument nor in {path}"},
    fix={"": "Add `{flag} MODEL`", "config": MODEL_FIRST + ", or add `model:` to the file"},
    ground="source",
)
models.fail("model-flag", "`vllm serve` refuses `--model` in {title}", fix=MODEL_FIRST, ground="source")
models.fail(
    "model-not-first",
    "with `--served-model-name`, {title} needs the model as the first argument",
    fix=MODEL_FIRST,
    ground="source",
)
models.fail(
    "model-not-in-command",
    {
        "": "`sglang serve` looks for the model on the command line only, under --model-path",
        "either": "`sglang serve` looks for the model on the command line only, under --model-path or --model",
    },
    fix="Write `--model-path MODEL` in the command",
    ground="source",
)

# Flags

# From REMOVED_FLAGS in SGLang's srt/server_args.py, and the deprecation notes in vLLM's engine/arg_utils.py.
SUCCESSORS = {
    "remove": "Remove `{flag}`",
    "--cuda-graph-sizes": "Use `--cudagraph-capture-sizes`",
    "--disable-cuda-graph": "Use `--disable-decode-cuda-graph --disable-prefill-cuda-graph`",
    "--disable-fast-image-processor": "Use `--image-processor-backend pil`",
    "--disable-log-requests": "Remove `--disable-log-requests`: requests are logged only if that is enabled",
    "--enable-dp-attention": "Use `--attn-dp-size N` in place of `--dp-size N --enable-dp-attention`",
    "--enable-flashinfer-allreduce-fusion": "Use `--flashinfer-allreduce-fusion-backend auto`",
    "--guided-decoding-backend": "Use `--structured-outputs-config.backend`",
    "--monokernel-backend": "Use `--enable-amd-monokernel` for amd, or `--enable-nvidia-megakernel` for msa",
    "--override-pooler-config": "Use `--pooler-config`",
    "--rope-scaling": "Set the model's RoPE parameters through `--hf-overrides`",
    "--rope-theta": "Set the model's RoPE parameters through `--hf-overrides`",
    "--task": "Use `--runner` and `--convert`, as in `--runner pooling --convert embed`",
}
FLAG_FIXES = {
    "": "Remove `{flag}` unless this build or a plugin adds it",
    "later": "Remove `{flag}`, or use an image with {release} or later",
    "glued": "Put a space before `{glued}`",
    "near": "Write `{nearest}`",
    **SUCCESSORS,
}

flags.fail(
    "no-such-flag",
    {
        "": "{title} has no `{flag}`",
        "earlier": "{title} has no `{flag}`; it was removed after {release}",
        "later": "{title} has no `{flag}`; it is in {release}",
        "near": "{title} has no `{flag}`; the nearest is `{nearest}`",
    },
    fix=FLAG_FIXES,
    ground="installed",
)

flags.unknown(
    "unlisted-flag",
    {
        "": "{title} as released has no `{flag}`",
        "no-table": "{title} as released has no `{flag}` (judged by the flags of {table})",
    },
    fix=FLAG_FIXES,
)

flags.fail(
    "misspelled",
    "{title} has no `{flag}`; the nearest is `{nearest}`",
    fix={"": "Write `{nearest}`", "run-on": "Write `{nearest}`, then a space and its value"},
    ground="source",
)

flags.fail(
    "ambiguous",
    "`{flag}` is ambiguous in {title}: it could be {names:list 5}",
    fix={"": "Write the flag in full, as in `{shortest}`", "number": "Write `{letters} {number}`"},
    ground="source",
)

flags.fail("removed", "`{flag}` has been removed, and {title} stops when it is given", fix=SUCCESSORS, ground="source")

flags.warn(
    "dashed-secret",
    "a word after `{flag}` starts with a dash, but {title} as released has no such flag",
    fix="Correct the flag, or use a key with no dash in front",
)

# The config file

config.fail(
    "given-twice",
    "`--config` is given twice, but only one file is allowed",
    fix="Merge the files into one",
    ground="source",
)
config.fail("no-file", "`--config` names no file", fix="Write `--config FILE.yaml`, or remove it", ground="source")
config.fail(
    "url", "`--config` takes a local file, not a URL", fix="Download the file first, or mount it", ground="source"
)
config.fail("wrong-suffix", "the name of {path} must end in .yaml or .yml", fix="Rename the file", ground="source")
config.fail(
    "absent",
    "the config file {path} does not exist",
    fix="Mount the file there, or correct `--config`",
    ground="measured",
)
config.unknown("not-yet-written", "the config file {path} is not there yet, but may be in time: {why}")
config.fail(
    "folder",
    "the config file {path} is a folder",
    fix="Check the mount: Docker makes a folder where the file to be mounted is missing",
    ground="measured",
)
config.fail(
    "not-a-mapping",
    {"": "{path} is not a mapping of flags to values", "empty": "{path} is empty"},
    fix="Write one `name: value` on each line, with a space after the colon",
    ground="source",
)
config.fail(
    "key-not-text",
    "{path} has a key that is not text",
    fix="Use flag names as keys, without their dashes",
    ground="source",
)
config.fail("beyond-json", "`{flag}` holds a date or a set, which JSON lacks", fix="Put it in quotes", ground="source")
config.fail(
    "command-line-only",
    "{title} does not take `{key}` from a config file",
    fix="Pass `{flag}` on the command line",
    ground="source",
)

# Settings that are lost

ignored.warn(
    "mangled-flag",
    {
        "": "`{flag}` {mangling}, so {title} ignores it",
        "value": "`{flag}` {mangling}, so {title} takes it as a value of `{taker}`",
    },
    fix=CURES,
)
ignored.warn(
    "glued-flag",
    "`{flag}` is glued to the value of `{taker}`, so it has no effect",
    fix="Put a plain space before `{flag}`",
)
ignored.warn("odd-character", "the value of `{flag}` {mangling}, which becomes part of it", fix=CURES)
ignored.warn(
    "unknown-key",
    {
        "": "{title} as released ignores `{key}` in `{flag}`",
        "unseen": "{title} as released ignores one of the keys in `{flag}`",
    },
    fix=KEY_FIXES,
)
ignored.warn(
    "unread-config",
    "{title} accepts `--config=FILE` and abbreviations of it, but never reads the file",
    fix="Write `--config FILE`, in full and with a space",
)
ignored.warn("nested-config", "{path} names another config file, which is never read", fix="Merge the two files")
ignored.warn(
    "dropped-false",
    "{title} drops `{key}: false` from {path}, so the setting keeps its default",
    fix="Write `no-{name}: true` in its place",
)
ignored.warn(
    "false-after-switch",
    "`{flag}` takes no value, so it is on and the `false` after it is ignored",
    fix={"": "Remove `{flag} false`", "opposite": "Write `{opposite}`"},
)
ignored.warn(
    "model-without-flag",
    "the API server module ignores a model without `--model`, and serves its default one",
    fix="Put `--model` in front of the model, or use `vllm serve`",
)
ignored.warn(
    "negative-fraction",
    "{title} takes the negative fraction after `{flag}` for a dotted flag",
    fix="Join the two: `{flag}=VALUE`",
)
ignored.warn(
    "split-key",
    "the dotted form splits `{key}` into nested objects, so LMCache never sees it",
    fix='Give `{flag}` as one JSON value, with "{key}" as a single key',
)
ignored.warn(
    "replaced-value",
    {
        "": "the dotted form of `{flag}` replaces its other value; {title} does not merge them",
        "file": "the dotted form of `{flag}` replaces its other value in {path}; {title} does not merge them",
    },
    fix="Put all of `{flag}` in one JSON value",
)
