"""What only a shell could tell, and what we say in its place."""

import pytest

from mxpreflight.errors import Unknown
from mxpreflight.invocation import COMPUTED

EVERYTHING = {"packages", "files", "processes"}


@pytest.fixture
def bash(bench):
    return lambda script, *words, **machine: bench.resolve("bash", "-c", script, *words, **machine)


@pytest.mark.parametrize("value", ["$(date)", "`date`", "$((RANDOM * 2))", "$RANDOM", "${RANDOM/4/8}", "*", "~bob"])
def test_a_computed_value(bash, value):
    found = bash(f"vllm serve m --tp {value} --port 1")
    assert (found.arguments, found.doubts) == (("m", "--tp", COMPUTED, "--port", "1"), {})


def test_a_computed_variable(bash):
    found = bash("export IP=$(hostname -i); vllm serve --host=$IP")
    assert (found.arguments, found.doubts) == ((f"--host={COMPUTED}",), {})
    with pytest.raises(Unknown):
        found.env["IP"]


@pytest.mark.parametrize("before", ["m", "m --tp 2", "m --tp=2", "m --enforce-eager"])
def test_a_word_that_may_be_more_flags_is_dropped(bash, before):
    found = bash(f"vllm serve {before} $(cat flags)")
    assert (found.arguments, set(found.doubts)) == (tuple(before.split()), {"arguments"})


def test_nothing_is_run(bash, tmp_path):
    assert bash(f"touch {tmp_path}/a; vllm serve $(touch {tmp_path}/b) > {tmp_path}/c").engine == "vllm"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("step", ['source "$(date)"', ". /dev/stdin", 'eval "$(date)"', "export $(cat .env)"])
def test_after_a_source(bash, step):
    found = bash(f'{step}; A=1; cd missing && vllm serve "$NONE" "${{NONE:-2}}" $N $A')
    assert (found.arguments, found.problems) == ((COMPUTED, COMPUTED, "4", "1"), ())
    assert set(found.doubts) == {"environment", "packages"}


@pytest.mark.parametrize("step", ["conda activate a", 'eval "$(conda shell.bash hook)"', ". $(date)/bin/activate"])
def test_an_activation_leaves_defaults_alone(bash, step):
    found = bash(f'{step}; vllm serve "$NONE" "${{NONE:-2}}"')
    assert (found.arguments, set(found.doubts)) == ((COMPUTED, "2"), {"environment", "packages"})


def test_a_login_shell_may_set_variables(bench):
    found = bench.resolve("bash", "-lc", 'set -u; vllm serve "$NONE" ${TP:-2}')
    assert (found.login, found.arguments, set(found.doubts)) == (True, (COMPUTED, "2"), {"environment", "packages"})


@pytest.mark.parametrize(
    ("step", "aspects"),
    [
        ("echo hi; sleep 1; ls; mx-smi; ray start --head; mkdir -p x; pip list; date > start.log", set()),
        ("exec > output.txt; echo >&2; ls 2>/dev/null", set()),
        ("pip3 install x", {"packages"}),
        ("python -m pip install x", {"packages"}),
        ("apt-get install x", {"packages"}),
        ("pkill -f vllm", {"processes"}),
        ("ray stop", {"processes"}),
        ("M=$(hf download a/b)", {"files"}),
        ("ln -s a b", {"files"}),
        ("curl -OL localhost/a", {"files"}),
        ("curl -sSoa localhost/a", {"files"}),
        ("curl -XPOST localhost/a", set()),
        ("cat > lmcache.yaml <<E\na: 1\nE\n:", set()),
        ("date | tee c.yaml", {"files"}),
        ("echo {} > config.json", {"files"}),
        ("until curl -sf localhost:1; do kill -0 1; done; if ls; then pkill a; exit 1; fi", set()),
        ("sh -c 'cp a b'", {"files"}),
        ("while [ ! -f /models/ready ]; do sleep 1; done", {"files"}),
        ("while pgrep vllm; do sleep 1; done", {"processes"}),
        ("./prepare.sh", EVERYTHING),
        ("python prepare.py & :", EVERYTHING),
    ],
)
def test_doubts(bash, step, aspects):
    found = bash(f"{step}; vllm serve m > out.txt; ./afterwards")
    assert (found.engine, set(found.doubts)) == ("vllm", aspects)


def test_messages_hold_no_arguments(bash):
    found = bash("source /hunter2/$RANDOM/env.sh hunter2; curl -u hunter2 x; a hunter2; vllm serve\n --api-key=hunter2")
    assert found.doubts["environment"] == "the command runs `source env.sh` first"
    assert "`--api-key`" in found.notes[0]
    assert "hunter2" not in f"{found.doubts} {found.notes}"


@pytest.mark.parametrize(
    "step",
    [
        "if ping -c1 x; then A=2; fi",
        "ls x && A=2",
        "ls x || A=2",
        "case $(date) in a) A=2;; esac",
        "for x in $(ls); do A=2; done",
        "B=1; C=1; while ls; do A=$B; B=$C; C=2; done",
        "for x in 1 2; do ls && break; A=2; done",
        "f() { ls || return; A=2; }; f",
        "read A",
        "((A += RANDOM))",
    ],
)
def test_an_undecided_assignment(bash, step):
    assert bash(f'A=1; {step}; vllm serve "$A" $N').arguments == (COMPUTED, "4")


@pytest.mark.parametrize(
    "script",
    [
        "if [ $(date) = a ]; then vllm serve a; else vllm serve b; fi",
        "[ $(date) = a ] && cd sub && vllm serve a",
        "curl x || vllm serve a",
        "if [ $(date) != a ]; then exec ./worker; fi; vllm serve a",
        "if [ $(date) != a ]; then ray start --block; fi; vllm serve a",
        "ls done && exit 0; vllm serve a",
        "f() { ls && return 0; vllm serve a; }; f",
    ],
)
def test_a_server_that_may_not_start_is_in_doubt(bash, script):
    found = bash(script)
    assert (found.arguments, found.problems, "start" in found.doubts) == (("a",), (), True)


@pytest.mark.parametrize(
    "script", ["cd missing && vllm serve a || ./fallback", "$(cat prefix) vllm serve a", "sudo vllm serve a"]
)
def test_a_server_that_is_not_seen_to_start_is_not_judged(bash, script):
    found = bash(script)
    assert (found.engine, found.problems, len(found.notes + found.troubles)) == (None, (), 1)


@pytest.mark.parametrize(
    "step", ["until nc -z a 1; do sleep 1; done", "ping a || { echo no; exit; }", "if ! ls; then exit 1; fi"]
)
def test_waiting_and_guards_leave_the_server_certain(bash, step):
    found = bash(f"{step}; vllm serve a")
    assert (found.arguments, found.doubts, found.notes) == (("a",), {}, ())


def test_several_servers(bash):
    found = bash("for i in 0 1; do CUDA_VISIBLE_DEVICES=$i vllm serve --port 800$i & done; wait")
    assert (found.arguments, found.env["CUDA_VISIBLE_DEVICES"]) == (("--port", "8000"), "0")
    assert (len(found.servers), found.notes) == (2, ())


@pytest.mark.parametrize(
    ("script", "at_once"),
    [
        ("vllm serve a & vllm serve b | tee b.log & vllm serve c", [{1, 2}, {0, 2}, {0, 1}]),
        ("vllm serve a | cat; vllm serve b", [set(), set()]),
        ("vllm serve a & wait; vllm serve b & kill $!; vllm serve c", [set(), set(), set()]),
        ("(vllm serve a; vllm serve b) & vllm serve c", [{2}, set(), {0}]),
    ],
)
def test_which_servers_run_at_once(bash, script, at_once):
    assert [server.at_once for server in bash(script).servers] == at_once


def test_the_other_steps(bash):
    found = bash("vllm serve a & cd sub; A=1 router --port 1")
    (step,) = found.steps
    assert (step.argv, step.env["A"], step.cwd) == (("router", "--port", "1"), "1", f"{found.cwd}/sub")


def test_words_after_the_script(bash):
    assert "$0" in bash("vllm serve m", "--tp", "2").notes[0]
    assert bash('vllm serve m "$@"', "--", "--tp", "2").notes == ()


def test_windows_line_ends(bash):
    found = bash("export A=1\r\nvllm serve m\r\n")
    assert (found.arguments, found.env["A"]) == (("m\r",), "1\r")
    assert "Windows" in found.notes[0]


def test_zsh_does_not_split(bench):
    assert bench.resolve("zsh", "-c", "vllm serve $SET").arguments == ("a  b",)


@pytest.mark.parametrize(
    ("capabilities", "users", "raised"),
    [("a80425fb", "0 0 4294967295", False), ("a90425fb", "0 0 4294967295", True), ("a90425fb", "0 1000 1", False)],
)
def test_raising_a_hard_limit(bash, capabilities, users, raised):
    machine = {
        "limits": {"memlock": [65536, 65536], "nofile": [1024, 4096], "nproc": [-1, -1]},
        "texts": {"/proc/self/status": f"CapEff:\t00000000{capabilities}\n", "/proc/self/uid_map": users},
    }
    found = bash("ulimit -l unlimited; vllm serve", **machine)
    assert (found.limits["memlock"][0], found.problems) == (float("inf") if raised else 65536, ())
    fixes = [fix for _, fix in bash("ulimit -l unlimited && vllm serve", **machine).problems]
    assert ["--ulimit memlock=-1" in fix for fix in fixes] == ([] if raised else [True])


@pytest.mark.parametrize(
    "script",
    [
        "#" * 70_000 + "\n",
        "( " * 5000,
        "echo " + "$(" * 5000,
        "echo " + '"${A:-' * 5000,
        "f() { f; }; f; ",
        "f() { echo $(f); }; f; ",
        "f() { : ${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-${A:-$(f)}}}}}}}}}}}}; }; f; ",
        "A=aa; " + "A=$A$A; " * 60,
        "set -- a; " + 'set -- "$@" "$@"; ' * 60,
        "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + ":; " + "done; " * 9,
    ],
    ids=lambda script: script[:20],
)
def test_past_a_limit(bash, script):
    found = bash(script + "vllm serve")
    assert (found.engine, found.problems) == (None, ())
    assert "than" in found.notes[0]


def test_a_shell_that_starts_itself_is_one_more_unknown_program(bash):
    found = bash("""export S='sh -c "$S"'; sh -c "$S"; vllm serve""")
    assert "more than 8 deep" in found.notes[0]
    assert set(found.doubts) == EVERYTHING


@pytest.mark.parametrize("script", ['set -- q; X="a  b"; vllm serve m "$@"${X}', 'set -- ""; vllm serve m "$@"$X'])
def test_dash_splits_a_word_after_all_arguments_in_its_own_way(bench, script):
    ours, _ = bench.compare("dash", "-c", script)
    assert "arguments" in ours.doubts


def test_a_program_that_is_found_is_still_there_in_another_environment(bench):
    script = 'conda activate x; if command -v vllm; then C=(vllm serve); else C=(python -m other); fi; "${C[@]}" m'
    assert bench.resolve("bash", "-c", script).arguments == ("m",)
