# How the engines parse their arguments. docs/contributing.md explains a row.

# What argparse refuses. Which flags it has, and what each takes, is in data/flags/ for each release.
- id: vllm-parses-with-argparse
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "class FlexibleArgumentParser(ArgumentParser)"
  releases: "0.10.2 to 0.35.0"
  rules:
    - launch.arguments.stray-word
    - launch.config.stray-word
    - launch.arguments.needless-value
    - launch.config.needless-value
    - launch.arguments.missing-value
    - launch.config.missing-value
    - launch.arguments.bad-number
    - launch.config.bad-number
    - launch.arguments.bad-choice
    - launch.config.bad-choice
    - launch.flags.misspelled
    - launch.config.misspelled
    - launch.flags.ambiguous
    - launch.config.ambiguous

- id: sglang-parses-with-argparse
  package: sglang
  file: sglang/srt/server_args.py
  witness: "raw_args = parser.parse_args("
  releases: "0.5.4 to 1.0.1"
  rules:
    - launch.arguments.stray-word
    - launch.config.stray-word
    - launch.arguments.needless-value
    - launch.config.needless-value
    - launch.arguments.missing-value
    - launch.config.missing-value
    - launch.arguments.bad-number
    - launch.config.bad-number
    - launch.arguments.bad-choice
    - launch.config.bad-choice
    - launch.flags.misspelled
    - launch.config.misspelled
    - launch.flags.ambiguous
    - launch.config.ambiguous

- id: vllm-validates-json-objects
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: ".validate_json("
  releases: "0.10.2 to 0.35.0"
  rules: [launch.arguments.not-an-object, launch.config.not-an-object]

- id: sglang-refuses-removed-flags
  package: sglang
  file: sglang/srt/arg_groups/argparse_actions.py
  witness: "parser.error(self.error_message)"
  releases: "0.5.18 to 1.0.1"
  rules: [launch.flags.removed, launch.config.removed]

- id: vllm-config-needs-a-model
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "No model specified!"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.arguments.no-model]

- id: sglang-needs-a-model
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/arg_utils.py]
  witness: ["required=True", "kwargs[\"required\"] = True"]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.arguments.no-model]

- id: sglang-serve-looks-for-the-model
  package: sglang
  file: sglang/cli/utils.py
  witness: "--model-path is required"
  releases: "0.5.5 to 1.0.1"
  rules: [launch.arguments.model-not-in-command]

- id: vllm-serve-refuses-the-model-flag
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "if model_in_cli_args:"
  releases: "0.10.2 to 0.11.0"
  rules: [launch.arguments.model-flag]

- id: vllm-serve-wants-the-model-first
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "should be provided as the first positional argument"
  releases: "0.17.0 to 0.35.0"
  rules: [launch.arguments.model-not-first]

- id: vllm-takes-one-config
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "More than one config file specified"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.config.given-twice]

- id: sglang-takes-one-config
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "Multiple config files specified"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.given-twice]

- id: vllm-config-needs-a-name
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "No config file specified"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.config.no-file]

- id: sglang-config-needs-a-name
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "No config file specified"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.no-file]

- id: vllm-opens-the-config
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "with open(file_path) as config_file"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.config.url]

- id: sglang-opens-the-config
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "Config file not found"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.url]

- id: vllm-config-is-yaml
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "must be of a yaml/yml type"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.config.wrong-suffix]

- id: sglang-config-is-yaml
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "Config file must be YAML format"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.wrong-suffix]

- id: vllm-config-keys-become-flags
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "for key, value in config.items()"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.config.not-a-mapping, launch.config.key-not-text]

- id: sglang-config-is-a-mapping
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "must contain a dictionary at root level"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.not-a-mapping]

- id: sglang-config-keys-become-flags
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "f\"--{key}\""
  releases: "0.5.4 to 1.0.1"
  rules: [launch.config.key-not-text]

- id: vllm-config-maps-become-json
  package: vllm
  file: [vllm/utils/argparse_utils.py, vllm/utils/__init__.py]
  witness: "processed_args.append(json.dumps(value))"
  releases: "0.16.0 to 0.35.0"
  rules: [launch.config.beyond-json]

- id: sglang-config-maps-become-json
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "json.dumps(value)"
  releases: "0.5.14 to 1.0.1"
  rules: [launch.config.beyond-json]

- id: sglang-config-refuses-actions
  package: sglang
  file: [sglang/srt/server_args_config_parser.py, sglang/srt/utils/server_args_config_parser.py]
  witness: "Unsupported config option"
  releases: "0.5.8 to 1.0.1"
  rules: [launch.config.command-line-only]

# So a `false` that vLLM drops from its config file changes nothing there.
- id: metax-async-scheduling-is-off
  package: vllm-metax
  file: vllm_metax/platform.py
  witness: "set_defaults(async_scheduling=False)"
  releases: "0.18.0 to 0.22.0"
