"""What an image's name says of it, and the command that a container runs."""

import re
from collections.abc import Sequence

from mxpreflight.data import shipped
from mxpreflight.errors import Unknown
from mxpreflight.host.container import Container
from mxpreflight.invocation import engines, servers, wrappers
from mxpreflight.invocation.process import base_name, shown
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

_REFERENCE = r"(?:[\w.:\[\]-]+/)?[a-z0-9][a-z0-9._/-]*(?::\w[\w.-]{0,127})?(?:@[\w+.-]+:[0-9a-fA-F]{32,})?"
_TRANSPORT = r"(?:docker|docker-archive|docker-daemon|oci|oci-archive|dir|containers-storage|ipfs):.+"


class Image(NamedTuple):
    """An image of data/images.yaml."""

    package: str
    entrypoint: tuple[str, ...]
    earlier_entrypoint: tuple[str, ...]
    official: bool  # otherwise it is a copy under another name, which may have been changed
    release: str | None


def is_reference(text: str) -> bool:
    return re.fullmatch(f"{_REFERENCE}|{_TRANSPORT}", text, re.ASCII) is not None


def is_program(word: str) -> bool:
    """Whether a command that starts with this word is plainly a whole command."""
    name, kinds = base_name(word), engines.known().values()
    known = ("sh", "bash", "env", "sleep", "mxpreflight", *(program for kind in kinds for program in kind.programs))
    return name in known or servers.is_python(word) or name.endswith(".sh")


def recognise(reference: str) -> Image | None:
    path, _, name = reference.partition("@")[0].rpartition("/")
    name, _, tag = name.partition(":")
    for row in shipped("images"):
        if name == base_name(row["repository"]):
            # A mirror puts its own host in front.
            official = f"/{path}/{name}".endswith(f"/{row['repository']}")
            release = re.fullmatch(r"v(\d+\.\d+\.\d+)(?:-(?:x86_64|aarch64|cu\d+|ubuntu\d+))*", tag)
            return Image(
                package=row["package"],
                entrypoint=tuple(row["entrypoint"]),
                earlier_entrypoint=tuple(row["earlier_entrypoint"]),
                official=official,
                release=release[1] if release and official else None,
            )
    return None


def command_of(container: Container) -> tuple[str, ...]:
    """What it runs, without our own hook. Raises Unknown where only the image says that."""
    command = container.command
    entrypoint = _entrypoint(container) if container.entrypoint is None else container.entrypoint
    if not (entrypoint or command):
        raise Unknown(
            say(
                "it runs the command of its image, {image}, which is not seen from outside",
                image=shown(container.image),
            )
        )
    return without_hook((*entrypoint, *command))


def _entrypoint(container: Container) -> tuple[str, ...]:
    """That of an image that we do not know is taken to run the command, as those of the vendors do."""
    image, command = recognise(container.image), container.command
    if image and (image.official or not (command and is_program(command[0]))):
        # Both read the same flags. The earlier one wants --model, and the later one takes the model as a word.
        names_by_flag = any(word.partition("=")[0] == "--model" for word in command)
        return image.earlier_entrypoint if names_by_flag else image.entrypoint
    if command and command[0].startswith("-"):
        raise Unknown(
            say(
                "its words go to the entrypoint of {image}, which is not seen from outside",
                image=shown(container.image),
            )
        )
    return ()


def without_hook(argv: Sequence[str]) -> tuple[str, ...]:
    return tuple(wrappers.behind_our_hook(argv) or argv)
