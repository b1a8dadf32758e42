"""The draft model of speculative decoding, examined as a model."""

from collections.abc import Iterator

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.launch.context import Context
from mxpreflight.launch.documents import load_json_file
from mxpreflight.launch.model import folder as folders
from mxpreflight.launch.model import weights as shards
from mxpreflight.launch.model.config import Model, described
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import left_to_settings
from mxpreflight.launch.model.use import DraftUse, ModelUse, Source
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble


class Draft(NamedTuple):
    troubles: tuple[Trouble, ...] = ()
    model: Model | None = None
    size: int = 0  # of its weights, where they were read
    least: int = 0  # of those that are certain to take memory of their own
    doubt: str | None = None  # why the engine may load other files than these


@fact
def draft(context: Context, use: ModelUse) -> Draft:
    own = use.parts.draft(context)
    source = own.source
    if source is None:
        return Draft()
    return MountTimer(context.host, source.named).call(lambda: _examined(context, use, own, source))


def _examined(context: Context, use: ModelUse, own: DraftUse, source: Source) -> Draft:
    use = use._replace(overrides={}, loading=use.loading._replace(partial_by=None, quantization=None))
    folder = folders.examine(context, use, source)
    left_to_settings(folder.place, source)
    doubt = source.doubt or folder.place.doubt
    if folder.trouble:
        if source.named == use.named:
            raise Skip(say("follows from model.files"))
        return Draft(troubles=(folder.trouble,), doubt=doubt)
    if folder.gguf:
        raise Unknown(say("the draft {name} is a GGUF file, which was not examined", name=source.named))
    model = described(load_json_file(context.host, f"{folder.path}/config.json"), {})
    found = Draft(model=model, doubt=doubt)
    if source.named == use.named or not (own.loads_like_the_model and use.loading.reads_shards):
        return found
    try:
        weights = shards.examine(context, folder, model, use)
    except Unknown as error:
        return found._replace(troubles=(Trouble("unread", reason=str(error)),))
    # A head for EAGLE or MTP may share its largest tensors with the model.
    least = weights.least if own.stands_alone and not doubt else 0
    return found._replace(troubles=weights.troubles, size=weights.size, least=least)


def troubles(context: Context, use: ModelUse) -> Iterator[Trouble]:
    own = use.parts.draft(context)
    if own.troubles:
        yield from own.troubles
        return
    found = context.facts.get(Draft)
    target = context.facts.find(Model) if found.model else None
    objections = own.objections(found.model.stored, target.config) if found.model and target else ()
    for trouble in (*found.troubles, *objections):
        yield trouble.but(doubt=trouble.doubt or found.doubt)
