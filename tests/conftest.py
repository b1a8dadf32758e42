import os
import threading

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from support import Machine

# The tests expect English, whatever the developer reads.
for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
    if "zh" in os.environ.get(name, ""):
        os.environ[name] = "C.UTF-8"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules are loaded, so the examples would vary with the tests' order.
providers.is_local_module_file = lambda path: False


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture
def metax(machine):
    return machine.metax_image()


@pytest.fixture
def nvidia(machine):
    return machine.nvidia_image()


@pytest.fixture
def ascend(machine):
    return machine.ascend_image()


def pytest_addoption(parser):
    parser.addoption("--refresh-golden", action="store_true", help="rewrite tests/golden/outputs from today's output")
    parser.addoption("--quarter", type=int, choices=(1, 2, 3, 4), help="run every fourth test, starting at that one")


def pytest_collection_modifyitems(config, items):
    if quarter := config.getoption("quarter"):
        items[:] = items[quarter - 1 :: 4]


@pytest.fixture
def hang():
    """A call that does not return until the test is over."""
    over = threading.Event()
    yield over.wait
    over.set()
