"""What vLLM asks of quantized weights, and of the type that it computes in."""

from collections.abc import Iterator

from mxpreflight.launch.context import Context
from mxpreflight.launch.model import dtype, methods
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.quantization import is_modelslim, required_file
from mxpreflight.launch.model.use import ModelUse, Split
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

# The known issue vllm-quantization-mismatch reports any two of these.
IN_A_KNOWN_ISSUE = {"awq", "gptq", "fp8", "compressed-tensors"}
LEAST_BLOCK = 32


def split(context: Context) -> Split:
    flags, layout = context.flags, context.layout
    refines = context.witnessed("whole-model.vllm-refines-blocks")
    doubt = None
    if flags.has("moe-backend") or flags.has("kernel-config"):
        doubt = say("the kernels that the launch chooses may pad the weights")
    elif refines is None or flags.has("prefill-context-parallel-size"):
        doubt = say("this release may cut the weights otherwise")
    return Split(
        dense=layout.tp,
        experts=1 if flags.switch("enable-expert-parallel") else layout.tp * layout.dp,
        expert_flag="--enable-expert-parallel",
        doubt=doubt,
        least_block=least_block(context),
    )


def least_block(context: Context) -> int | None:
    return LEAST_BLOCK if context.witnessed("whole-model.vllm-refines-blocks") else None


def objections(context: Context) -> Iterator[Trouble]:
    folder, model, use = context.facts.get(ModelFolder), context.facts.get(Model), context.facts.get(ModelUse)
    asked = use.loading.quantization
    if methods.has_settings(model):
        reported = {asked, model.quantization} <= IN_A_KNOWN_ISSUE
        if methods.contradicts(asked, model) and not reported and context.vendor != "ascend":
            yield Trouble("contradicted", asked=asked, stored=model.quantization)
    elif asked == "ascend":
        yield from required_file(context.host, folder, use, (methods.MODELSLIM,))
    elif asked in ("modelopt", "modelopt_fp4"):
        yield from required_file(context.host, folder, use, (methods.MODELOPT,))
    elif not asked and use.loading.reads_shards:
        yield from _of_modelslim(context, folder)


def _of_modelslim(context: Context, folder: ModelFolder) -> Iterator[Trouble]:
    detects = context.witnessed("whole-model.ascend-detects-modelslim") if context.vendor == "ascend" else False
    if detects or not is_modelslim(context.host, folder):
        return
    if context.vendor == "ascend":
        doubt = say("this vllm-ascend may find the file by itself") if detects is None else None
        yield Trouble("modelslim-unasked", doubt=doubt, folder=folder.path)
    elif context.vendor:
        yield Trouble("modelslim-elsewhere", folder=folder.path)


def refused_types(context: Context) -> Iterator[Trouble]:
    cards, asked = dtype.capabilities(context), context.dtype
    if asked == "bfloat16" and cards and cards[0][0] < dtype.FIRST_WITH_BFLOAT16:
        mixed = cards[-1][0] >= dtype.FIRST_WITH_BFLOAT16
        doubt = say("the engine may look only at another of the cards") if mixed else None
        yield Trouble("card", doubt=doubt, card=cards[0][1], has="{}.{}".format(*cards[0][0]))
    # Left to itself, vLLM takes the Marlin kernels for these, which have both types.
    method = context.flags.text("quantization")
    half_only = method in ("awq", "gptq") and context.witnessed(f"whole-model.vllm-{method}-is-half-only")
    if half_only and dtype.is_bfloat16(context):
        yield Trouble("half-only", method=method)
    model = context.facts.find(Model) if asked == "float16" else None
    if model and model.quantization == "mxfp4":
        yield Trouble("bfloat16-only", method=model.quantization)
