import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.cli.options import parse
from mxpreflight.errors import UsageError
from mxpreflight.messages import size
from mxpreflight.request import Request
from mxpreflight.text import numbers, parse_size
from support import GIB, cli


@pytest.mark.parametrize(
    ("text", "count"),
    [("200GiB", 200 * GIB), ("200g", 200 * GIB), ("200Gi", 200 * GIB), (" 1.5 TB ", 15 * 10**11), ("512", 512)],
)
def test_sizes(text, count):
    assert parse_size(text) == count


@given(st.integers(0, 1 << 50))
def test_a_printed_size_reads_back(count):
    assert parse_size(size(count)) == pytest.approx(count, rel=0.05)


@given(st.text())
def test_any_text_is_a_size_or_is_refused(text):
    try:
        assert parse_size(text) >= 0
    except ValueError as error:
        assert "not a size" in str(error)


def test_versions_compare_by_number():
    assert numbers("2.33.1.13") < numbers("3.0") < numbers("3.10.33")
    assert numbers("2.5.014") == (2, 5, 14)
    assert numbers("unknown") == ()


def test_the_environment_sets_every_kind_of_option():
    env = {"MXPREFLIGHT_REQUIRE": " RDMA=4, gpus=8,,module:My.Mod\r", "MXPREFLIGHT_NO_PROBES": "True"}
    options = parse([], env | {"MXPREFLIGHT_PINNED": "2g", "MXPREFLIGHT_FAIL_ON": "Never", "MXPREFLIGHT_WAIT": ""})
    assert options.request == Request("read", 8, 4, ("module:My.Mod",), 2 * GIB)
    assert (options.fail_on, options.wait, options.seconds) == ("never", 0, 15)


def test_the_command_line_beats_the_environment():
    options = parse(["--deep", "--format=json"], {"MXPREFLIGHT_NO_PROBES": "1", "MXPREFLIGHT_FORMAT": "nonsense"})
    assert (options.depth, options.format, options.seconds) == ("deep", "json", 600)


def test_the_launch_is_left_as_typed():
    assert parse(["exec", "--", "vllm", "--format", "--", "x"], {}).operands == ["vllm", "--format", "--", "x"]


def test_a_bad_variable_is_named():
    with pytest.raises(UsageError, match="MXPREFLIGHT_DEEP: 'maybe'"):
        parse([], {"MXPREFLIGHT_DEEP": "maybe"})


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("--pinned lots", "--pinned"),
        ("--pinned", "--pinned"),
        ("--require gpus=x", "--require"),
        ("--timeout 0", "--timeout"),
        ("--timeout nan", "--timeout"),
        ("--format xml", "--format"),
        ("--frobnicate", "--frobnicate"),
        ("--deep --no-probes", "--deep"),
        ("--only limits.memlok", "limits.memlock?"),
        ("--ignore known.nothing-like-it", "--ignore"),
        ("--python /no/such/python", "--python"),
        ("--plugins /no/such/folder", "--plugins"),
        ("vllm serve m", "put `--` before"),
        ("list gpu.nothing", "gpu.nothing"),
        ("exec --pinned lots -- true", "--pinned"),
        ("exec --only nothing -- true", "--only"),
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(arguments, named):
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr
