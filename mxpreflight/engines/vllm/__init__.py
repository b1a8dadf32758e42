"""vLLM."""

from mxpreflight.invocation.engines import EngineKind, register

register(
    EngineKind(
        name="vllm",
        title="vLLM",
        module=f"{__name__}.engine",
        programs=("vllm",),
        program_modules=("vllm.entrypoints.cli.main",),
        server_modules=("vllm.entrypoints.openai.api_server",),
        front_ends=("dynamo.vllm",),
        company=f"{__name__}.company",
        open_files=65535,
        worker_names=("vllm::", "vllmworker", "vllmengine"),
        rank_names=("VLLM::Worker",),
        idle_calls=(r"[:.]dequeue\n.*[:.]worker_busy_loop$", r"[:.]_process_input_queue$"),
        address_variables=("VLLM_HOST_IP",),
        examples=("vllm serve hub/id -tp 2", "python -m vllm.entrypoints.openai.api_server --model hub/id"),  # verbatim
        optional_modules=("lmcache.integration.vllm.vllm_v1_adapter", "mooncake.store", "ray", "deep_ep"),
    )
)
