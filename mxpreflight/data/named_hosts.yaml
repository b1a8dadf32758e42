# The hosts that a flag names, beside those of the caches. `except` is a value that names no host.

- {engine: vllm, flag: otlp-traces-endpoint, service: traces, source: vllm-project/vllm vllm/tracing/}
- {engine: vllm, flag: tool-server, service: tools, except: demo, source: vllm-project/vllm vllm/entrypoints/}
- {engine: sglang, flag: otlp-traces-endpoint, service: traces, source: &sglang sgl-project/sglang srt/server_args.py}
- {engine: sglang, flag: oltp-traces-endpoint, service: traces, source: *sglang}
- {engine: sglang, flag: tool-server, service: tools, except: demo, source: *sglang}
- {engine: sglang, flag: encoder-urls, service: encoder, source: *sglang}
- {engine: sglang, flag: encoder-register-urls, service: encoder-registry, source: *sglang}
- {engine: sglang, flag: remote-instance-weight-loader-seed-instance-ip, service: weights, source: *sglang}
