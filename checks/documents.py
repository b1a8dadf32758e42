"""JSON and YAML that the server will not load. The checks of flags, caches and models share these rules."""

from mxpreflight.api import Rules

PARTS = ("model.tokenizer", "model.processor", "model.quantization", "model.adapters", "model.draft")
rules = Rules("launch.settings", "launch.arguments", "launch.config", "model.files", *PARTS)

# By the remedy that the reader of the document asks for.
FIXES = {
    "": "Correct it at that place",
    "config": "Correct {where} there",
    "model": "Correct config.json, or download it again",
    "flag": """Correct the JSON, and put it in single quotes: `{flag} '{{"name": "value"}}'`""",
    "key": """Write the value as JSON in single quotes: `{key}: '{{"name": "value"}}'`""",
}

_YAML = "{where} is not valid YAML at line {line}, column {column}"
rules.fail(
    "not-yaml",
    {
        "": _YAML,
        "tab": _YAML + ": a tab where YAML wants spaces",
        "colon": _YAML + ": a colon out of place; check the indentation and the line above",
        "no-colon": _YAML + ": a key with no colon and space after it",
        "odd-colon": _YAML + ": a full-width colon, or a typographic space after the colon",
        "fence": _YAML + ": a Markdown code fence",
        "unclosed": _YAML + ": a quote or bracket is not closed, or a comma is missing",
        "alias": _YAML + ": an alias with no anchor",
        "documents": _YAML + ": a second document",
        "tag": _YAML + ": a tag that safe loading refuses",
        "template": _YAML + ": a mapping used as a key, as in a template that was not filled in",
        "indentation": _YAML + ": uneven indentation, or text after a closing quote",
        "unquoted": _YAML + ": a value that must be quoted",
        "escape": _YAML + ": an invalid backslash escape",
        "control": _YAML + ": a control character, or text that is not UTF-8",
        "value": "{where} is not valid YAML: it holds an impossible date, number or tagged value",
    },
    fix=FIXES,
    ground="measured",
)

_JSON = "{where} is not valid JSON at line {line}, column {column}"
rules.fail(
    "not-json",
    {
        "": _JSON,
        "empty": _JSON + ": it is empty",
        "short": _JSON + ": it ends early",
        "bom": _JSON + ": a byte order mark",
        "quotes": _JSON + ": JSON needs straight double quotes",
        "not-ascii": _JSON + ": a character that is not ASCII, outside a string",
        "python": _JSON + ": JSON spells these true, false and null",
        "comment": _JSON + ": JSON has no comments",
        "comma": _JSON + ": a comma with nothing after it",
        "no-comma": _JSON + ": expecting ',' delimiter",
        "no-colon": _JSON + ": expecting ':' delimiter",
        "no-key": _JSON + ": expecting property name enclosed in double quotes",
        "no-value": _JSON + ": expecting value",
        "extra": _JSON + ": extra data",
        "unclosed": _JSON + ": unterminated string",
        "control": _JSON + ": invalid control character",
        "escape": _JSON + ": invalid \\escape",
    },
    fix=FIXES,
    ground="measured",
)

rules.fail(
    "not-utf8",
    "{where} is not UTF-8 at line {line}, so it cannot be read; it may have been saved as {encoding}",
    fix=dict.fromkeys(
        FIXES,
        "Save it as UTF-8. From {encoding}: "
        "`iconv -f {encoding} -t UTF-8 {where:shell} > {where:shell}.new && mv {where:shell}.new {where:shell}`",
    ),
    ground="measured",
)
