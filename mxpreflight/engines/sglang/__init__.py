"""SGLang."""

from mxpreflight.invocation.engines import EngineKind, register

register(
    EngineKind(
        name="sglang",
        title="SGLang",
        article="an",
        module=f"{__name__}.engine",
        programs=("sglang",),
        server_modules=("sglang.launch_server",),
        front_ends=("dynamo.sglang", "sglang_router.launch_server"),
        company=f"{__name__}.company",
        open_files=65535,
        worker_names=("sglang::",),
        rank_names=("sglang::schedul",),
        # With DP attention, idle ranks also keep telling each other that they have no batch, and so do those of a pair.
        idle_calls=(
            r"[:.](recv_requests|self_check_during_idle|on_idle|\w*prepare_mlp_sync_batch\w*)$",
            r"[:.](pop_bootstrapped|process_decode_queue|process_disagg_prefill_inflight_queue)$",
        ),
        address_variables=("SGLANG_HOST_IP",),
        examples=(
            "sglang serve --model-path hub/id --tp 2",
            "python3 -m sglang.launch_server --model-path hub/id",
        ),  # verbatim
        optional_modules=("lmcache.integration.sglang.sglang_adapter", "mooncake.ep", "mooncake.mooncake_ep_buffer"),
    )
)
