"""The reader of a PCI device's configuration space."""

import errno
import struct

from mxpreflight.host.files import open_regular
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

HEADER, EXTENDED, WHOLE = 128, 0x100, 0x1000
ACS, ACS_CONTROL = 0x0D, 6


@reader("acs_control")
def acs_control(path: str) -> int:
    """The ACS control register in a `config` file; 0 where the device has none.

    Raises PermissionError without CAP_SYS_ADMIN, where the kernel gives only the header.
    """
    with open_regular(path) as file:
        config = file.read(WHOLE)
    if len(config) <= HEADER:
        raise PermissionError(errno.EPERM, say("Only its header is shown to this user"), path)
    offset, seen = EXTENDED, set()
    while EXTENDED <= offset <= len(config) - 8 and offset not in seen:
        seen.add(offset)
        (header,) = struct.unpack_from("<I", config, offset)
        if header & 0xFFFF == ACS:
            return int(struct.unpack_from("<H", config, offset + ACS_CONTROL)[0])
        offset = header >> 20 & 0xFFC
    return 0
