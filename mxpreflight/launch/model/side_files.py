"""The files beside a model's shards, and what is wrong with one that is there."""

from collections.abc import Sequence
from typing import Any

from mxpreflight.host import Host, model_files
from mxpreflight.launch.documents import load_json_file
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

NOT_RECORDED = say("the snapshot was taken without this part of the model")


def damage(host: Host, folder: str, name: str) -> Trouble | None:
    """What its two ends show."""
    trouble = Trouble("damaged", folder=folder, path=f"{folder}/{name}")
    try:
        found = host.ask(model_files.damage_at_ends, f"{folder}/{name}")
    except FileNotFoundError:
        return trouble.but(case="link", remedy="access")
    except PermissionError:
        return trouble.but(case="unreadable", remedy="access")
    if found is None:
        return None
    return trouble.but(case=found, remedy=found if found in ("lfs-pointer", "bom") else "")


def settings(host: Host, folder: str, name: str, keys: Sequence[str] = ()) -> dict[str, Any]:
    """Those keys of a JSON config, of which a long value is only True. Raises Rejected where it would not load."""
    trouble = damage(host, folder, name)
    if trouble and trouble.case not in ("not-json", "cut-short"):  # the parser says more about those
        raise Rejected(trouble)
    found = host.ask(model_files.json_settings, f"{folder}/{name}", list(keys))
    if found is None:
        load_json_file(host, f"{folder}/{name}")
        raise Rejected(Trouble("damaged", case="not-json", folder=folder, path=f"{folder}/{name}"))
    return found
