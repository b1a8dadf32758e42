"""Starts the real vLLM on each launch of a JSON file, as far as the line that states its cache's size.

It runs in the engine's own Python, and writes the blocks and the tokens to real.json in the model's folder.
"""

import json
import os
import sys
import traceback
from pathlib import Path

os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"

import torch
import vllm.v1.worker.cpu_worker  # noqa: F401 (once, not in each fork)
from vllm.engine.arg_utils import EngineArgs
from vllm.model_executor.model_loader import base_loader
from vllm.model_executor.models import registry
from vllm.usage.usage_lib import UsageContext
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.core.kv_cache_utils import get_kv_cache_capacity
from vllm.v1.engine import core
from vllm.v1.executor import Executor


def record(config, cache):
    tokens, requests = get_kv_cache_capacity(config, cache)
    found = {"blocks": cache.num_blocks, "tokens": tokens, "requests": int(requests)}
    Path(config.model_config.model, "real.json").write_text(json.dumps(found))
    os._exit(0)


def start(arguments):
    config = EngineArgs.from_cli_args(arguments).create_engine_config(UsageContext.OPENAI_API_SERVER)
    core.EngineCore(config, Executor.get_class(config), collect_stats=False)


registry._run_in_subprocess = lambda inspect: inspect()  # each launch is a process of its own already
base_loader.process_weights_after_loading = lambda *arguments: None  # it needs kernels, and sizes no cache
torch.cpu._is_avx512_bf16_supported = lambda: False  # with it, vLLM widens a state to float32, unlike on a card
core.update_kv_cache_capacity = record
parser = EngineArgs.add_cli_args(FlexibleArgumentParser())
for words in json.loads(Path(sys.argv[1]).read_text()):
    if os.fork() == 0:
        try:
            start(parser.parse_args(words))
        except Exception:
            traceback.print_exc()
        os._exit(1)
    os.wait()
