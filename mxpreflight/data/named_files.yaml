# The files and folders that a launch names. docs/contributing.md explains a row.

- engine: vllm
  source: vllm-project/vllm vllm/entrypoints/, vllm/logger.py and vllm/multimodal/; vllm-project/vllm-ascend
  files:
  - {setting: --ssl-keyfile, filled: true, unless: &no-api --headless --grpc --api-server-count=0, witness: values.vllm-tls}
  - {setting: --ssl-certfile, filled: true, unless: *no-api, witness: values.vllm-tls}
  - {setting: --ssl-ca-certs, filled: true, needs: --ssl-certfile, unless: *no-api, witness: values.vllm-tls}
  - {setting: --uds, kind: socket, unless: *no-api, witness: values.vllm-socket}
  # launch.settings judges a template whose path starts with a dot or a slash.
  - setting: --chat-template
    path: '(?!\.{0,2}/)[^{}\n]+'
    built_in: vllm/transformers_utils/chat_templates
    witness: values.vllm-chat-template
  - {setting: $VLLM_LOGGING_CONFIG_PATH, filled: true, unless: --logging-config --log-config-file,
     witness: values.vllm-logging-config}
  - {setting: --logging-config.pylogging_config_file, filled: true, unless: --log-config-file,
     witness: values.vllm-logging-config}
  - {setting: --log-config-file, unless: *no-api}
  - {setting: --tool-parser-plugin, path: &python '.*/.*|.*\.py', unless: *no-api}
  - {setting: --reasoning-parser-plugin, path: *python}
  - {setting: --allowed-local-media-path, kind: folder}
  - {setting: --mm-encoder-fp8-scale-path}
  - {setting: --additional-config.expert_map_path}
  - {setting: --additional-config.eplb_config.expert_map_path}
  - {setting: $VLLM_NCCL_SO_PATH, path: '.*/.*'}
  - {setting: $VLLM_TUNED_CONFIG_FOLDER, kind: folder}

- engine: sglang
  source: sgl-project/sglang srt/server_args.py, srt/utils/common.py, the template manager and each flag's reader
  files:
  - {setting: --ssl-keyfile, witness: values.sglang-tls}
  - {setting: --ssl-certfile, witness: values.sglang-tls}
  - {setting: --ssl-ca-certs, witness: values.sglang-tls}
  # Any other word may be the name of a built-in template.
  - setting: --chat-template
    path: '(?!\.{0,2}/)([^{}\n]*/[^{}\n]*|[^{}\n]+\.(jinja|json))'
    unless: &no-templates --node-rank --grpc-mode --smg-grpc-mode --encoder-only
    witness: values.sglang-chat-template
  - {setting: --completion-template, path: '.*/.*|.*\.json', unless: *no-templates,
     witness: values.sglang-completion-template}
  - {setting: $SGLANG_LOGGING_CONFIG_PATH, filled: true, witness: values.sglang-logging-config}
  - {setting: --quantization-param-path}
  - {setting: --init-expert-location, path: '[^{}]+\.(pt|json)'}
  - {setting: --deepep-config, path: '[^{}]+\.json'}
  - {setting: --pdmux-config-path, needs: --enable-pdmux}
  - {setting: --ds-channel-config-path, needs: --enable-double-sparsity}
  - {setting: --speculative-ngram-external-corpus-path}
  - {setting: --flexkv-config-file}
  - {setting: --kt-weight-path, kind: folder}
