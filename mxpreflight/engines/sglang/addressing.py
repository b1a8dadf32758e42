"""How SGLang finds this node's own address, and how its nodes reach one another."""

from mxpreflight.engines.sglang.layout import rendezvous_doubt
from mxpreflight.errors import if_known
from mxpreflight.launch.context import Context
from mxpreflight.launch.network.addressing import Addressing
from mxpreflight.messages import say

MOONCAKE_ENGINE = "SGLANG_MOONCAKE_TRANSFER_ENGINE"
CHECKS_DEVICES = "rdma.sglang-refuses-absent-devices"


def addressing(context: Context) -> Addressing:
    checked = {"--disaggregation-ib-device": CHECKS_DEVICES}
    if if_known(lambda: context.flags.text("elastic-ep-backend")) == "mooncake":
        checked["--mooncake-ib-device"] = CHECKS_DEVICES
    return Addressing(
        fallback_variables=("HOST_IP",),
        uses_gloo=True,
        rendezvous_doubt=rendezvous_doubt(context),
        checked_devices=checked,
        mooncake_doubt=_mooncake_doubt(context),
    )


def _mooncake_doubt(context: Context) -> str | None:
    chosen = if_known(lambda: context.env.get(MOONCAKE_ENGINE, ""))
    if chosen is None or chosen.strip().lower() == "tent":
        return say("with {variable}, Mooncake may choose its transports in another way", variable=MOONCAKE_ENGINE)
    return None
