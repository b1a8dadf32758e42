"""What a launch says about its model."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NoReturn, TypeVar

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import provided_in
from mxpreflight.launch.context import Context
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

T = TypeVar("T")
S = TypeVar("S")

# An engine's maximum length for a text model's config and one reading of its RoPE settings. None: it states none.
LengthRule = Callable[[Mapping[str, Any], Mapping[str, Any]], int | None]


class Loading(NamedTuple):
    """How the engine takes the weights from the model's folder."""

    format: str = "auto"
    reads_shards: bool = True  # the format reads the folder's safetensors files
    # Whether it stops at any file that the index names and the folder lacks. Asking reads the installed source.
    needs_whole_index: Callable[[], bool] = lambda: False
    partial_by: str | None = None  # the flag under which it loads only a part of the model
    quantization: str | None = None  # what the launch asks for, whatever the checkpoint holds


class Source(NamedTuple):
    """A model, a tokenizer or an adapter, as the launch names it: a path or a hub id."""

    setting: str
    named: str
    revision: str | None = None
    doubt: str | None = None  # why the engine may not load it from there


class HubUse(NamedTuple):
    """How the engine looks for a hub id."""

    revision: str | None = None  # of the model
    modelscope: bool = False
    modelscope_goes_offline: bool = False  # Hugging Face's offline switch also keeps it from ModelScope
    # Whether, offline, it takes the whole model from the default cache. Asking reads the installed source.
    offline_in_one_cache: Callable[[], bool] = lambda: False


class TokenizerUse(NamedTuple):
    flag: str  # that names another folder for it
    source: Source | None = None  # None: the model's own
    loader: Literal["transformers", "slow", "mistral", "other"] = "transformers"
    doubt: str | None = None  # why this node may load none
    has_processor: bool = True  # the launch does not switch pictures and sound off
    template: str | None = None  # a chat template's path, text or name
    template_is_jinja: bool = True


class AdapterUse(NamedTuple):
    sources: tuple[Source, ...] = ()
    troubles: tuple[Trouble, ...] = ()  # of the settings
    most_rank: int | None = None  # None: the engine takes the adapters' own
    ranks: tuple[int, ...] = ()  # the only values that it takes for that limit, if it is particular
    rank_doubt: str | None = None
    # The settings of an adapter's config that it does not support.
    unsupported: Callable[[Mapping[str, Any]], list[str]] = lambda config: []
    weight_files: str = r".*\.(safetensors|bin|pt)"


class DraftUse(NamedTuple):
    source: Source | None = None  # None: it speculates without a folder of its own
    troubles: tuple[Trouble, ...] = ()  # of the settings
    loads_like_the_model: bool = True
    stands_alone: bool = False  # it is a whole model, whose weights are loaded as they are stored
    # What it objects to in the draft's config, given that and the target's.
    objections: Callable[[Mapping[str, Any], Mapping[str, Any]], Iterable[Trouble]] = lambda draft, target: ()


class Split(NamedTuple):
    """Over how many ranks the inner size of a feed-forward layer is cut."""

    dense: int
    experts: int
    expert_flag: str  # gives each rank whole experts instead
    doubt: str | None = None
    least_block: int | None = None  # it can cut the experts' blocks into smaller ones, down to this size


def _not_known(context: Context) -> NoReturn:
    raise Skip(say("mxpreflight does not know how this engine loads that part of a model"))


class PartUses(NamedTuple):
    """What the launch says about the rest of the model. Each raises Skip where that part is not loaded."""

    tokenizer: Callable[[Context], TokenizerUse] = _not_known
    adapters: Callable[[Context], AdapterUse] = _not_known
    draft: Callable[[Context], DraftUse] = _not_known
    split: Callable[[Context], Split] = _not_known
    quantization: Callable[[Context], Iterable[Trouble]] = lambda context: ()  # the engine's own objections
    dtype: Callable[[Context], Iterable[Trouble]] = _not_known


class ModelUse(NamedTuple):
    """What the launch says about its model. Call `require` before you rely on a field that may not have been read."""

    named: str | None
    overrides: Mapping[str, Any]
    length_flag: str
    length: int | None  # as given; -1 where the engine is to choose one that fits, or it was not read
    longer_allowed: str | None  # the variable that lets a length exceed the model's, unless it is set
    holds_one_request: bool  # the engine stops if its cache cannot hold one request of that length
    kv_ranks: int = 1  # the ranks that one request's tokens are spread over
    decode_ranks: int = 1  # decode context parallelism, where the engine holds it against the KV heads
    decode_step: int = 1  # of those ranks, how many come from elsewhere than the tensor-parallel group
    pads_heads: bool = False  # the engine adds heads until they divide
    length_rule: LengthRule | None = None
    loading: Loading = Loading()
    other_config: str | None = None  # the flag under which the engine does not read the folder's config.json
    download_dir: str | None = None
    unread: Mapping[str, Unknown] = {}  # by field, why it holds only a harmless stand-in
    hub: HubUse = HubUse()
    parts: PartUses = PartUses()

    @property
    def source(self) -> Source | None:
        return Source(say("the model path"), self.named, self.hub.revision) if self.named else None

    def require(self, *fields: str) -> None:
        """Raise Unknown where one of these fields was not read."""
        for field in fields:
            if field in self.unread:
                raise self.unread[field]


provided_in("mxpreflight.launch.engine", ModelUse)


class FieldReader:
    """Reads the fields of a ModelUse one by one, so that a computed value costs only what depends on it."""

    def __init__(self) -> None:
        self.unread: dict[str, Unknown] = {}

    def read(self, field: str, getter: Callable[[], T], *, otherwise: S) -> T | S:
        try:
            return getter()
        except Unknown as error:
            self.unread[field] = error
            return otherwise
