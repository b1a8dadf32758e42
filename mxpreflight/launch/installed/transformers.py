"""Where transformers keeps the lists that every engine relies on."""

from mxpreflight.facts.shelf import STRING, Passage
from mxpreflight.launch.installed.places import Listing
from mxpreflight.messages import say

PACKAGE = "transformers"
CONFIG_FILES = ("models/auto/configuration_auto.py", "models/auto/auto_mappings.py")
TOKENIZER_FILE = "models/auto/tokenization_auto.py"
PAIR = rf"{STRING}\s*[,:]\s*{STRING}"

REGISTERS_A_CONFIG = (r"AutoConfig\.register\(", r"CONFIG_MAPPING\.register\(", r"_CONFIG_REGISTRY\[")

LISTINGS = {
    "model_types": Listing(
        say("model types"),
        (
            Passage(
                PACKAGE, CONFIG_FILES, rf"""{STRING}\s*[,:]\s*["']\w""", within=r"CONFIG_MAPPING_NAMES\b", least=100
            ),
        ),
        registered_by=REGISTERS_A_CONFIG,
    ),
    "tokenizer_classes": Listing(
        say("tokenizer classes"),
        (
            Passage(PACKAGE, (TOKENIZER_FILE,), r'"([A-Z]\w*(?:Tokenizer|TokenizerFast|Backend))"', least=30),
            # AutoTokenizer also takes any class that the package exports.
            Passage(PACKAGE, ("__init__.py",), r'"(\w*(?:Tokenizer|TokenizerFast|Backend))"', part="exported"),
            Passage(
                PACKAGE,
                ("models/*/tokenization_*.py", "models/deprecated/*/tokenization_*.py"),
                r"\n(?:class )?(\w*Tokenizer\w*)(?:[(:]| = )",
                part="defined",
            ),
        ),
        registered_by=(r"AutoTokenizer\.register\(",),
    ),
}

# "TYPE folder", for the model types whose folder under models/ has another name.
FOLDERS = Passage(PACKAGE, CONFIG_FILES, PAIR, within=r"SPECIAL_MODEL_TYPE_TO_MODULE_NAME\b")
