"""Our reading of a script against what bash and dash do with it."""

import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

both_shells = pytest.mark.parametrize("shell", ["bash", "dash"])
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))

PORTABLE = [
    r"""vllm serve 'a b' "c $N" d\ e "" '' "\$x \a \"" \# a#b # rest""",
    "vllm serve m \\\n  --tp 2 \\\n  --port=1\\\n2",
    "vllm serve m \\\r\n  --tp 2\r\n",
    "vllm serve m \\ \n  --tp 2",
    "vllm serve m \\\n  # --tp 2 \\\n  --port 1",
    """vllm serve --config '{"a": [1, 2]}' "{\\"n\\": $N}" """,
    'vllm serve $SET "$SET" x${SET}y $EMPTY "$EMPTY" $NONE $ "$"',
    'vllm serve ${NONE:-a b} "${NONE:-a b}" ${EMPTY-x} ${EMPTY:-"y  z"} ${N:+--tp $N} ${NONE+x} "${NONE:-\'q\'}"',
    ': ${A:=1} "${N:?}"; vllm serve $A',
    "P=/a/b.c.d; vllm serve ${P##*/} ${P#*/} ${P%.*} ${P%%.*} ${P#x} \"${P%'.d'}\"",
    "A=~/x:~/y; export B=~; vllm serve ~ ~/m '~' a~ --x=~/m $A",
    "A=1; N=5; vllm serve $A",
    "A=1 B=$A N=9 vllm serve $N",
    "A=1 true; vllm serve $A",
    "set -a; A=1; set +a; B=2; vllm serve",
    "export A=$SET B; B=2; unset N; N=3; vllm serve",
    "A=1 exec env B=2 vllm serve",
    "cd sub && cd deep; cd ..; vllm serve $PWD",
    "cd; vllm serve",
    "cd missing; cd missing || cd sub; vllm serve",
    "mkdir -p made && cd made && vllm serve > out.log",
    "ulimit -n 512; ulimit -Sn 100; ulimit -S -l 16; vllm serve",
    "ulimit -Sn 100; ulimit -Hn 200; ulimit -n; ulimit -c 0; vllm serve",
    "ulimit -n unlimited || true; ulimit -Hn 20; vllm serve",
    "(cd sub; export A=1); export B=1 | cat; export C=1 & { export D=1; }; vllm serve",
    "(cd sub && A=1 vllm serve) 2>&1 | tee serve.log",
    "exec >all.log 2>&1; nohup vllm serve m 2 >a.log 2>&1 </dev/null & wait",
    "cat >/dev/null <<'E'\nvllm serve wrong\nit's\nE\ncat <<-E\n\tx\n\tE\nvllm serve right",
    "false && A=1; true || B=1; ! true || C=1; vllm serve $A $B $C",
    'if [ "$N" -gt 4 ]; then A=a; elif [ -d sub ]; then A=b; else A=c; fi; vllm serve $A',
    "case $N in 1|2) A=a;; [3-5]) A=b;; *) A=c;; esac; vllm serve $A",
    'for x in a b c; do [ $x = b ] && continue; A="$A $x"; done; vllm serve $A',
    "while true; do vllm serve; break; done",
    'f() { local A=2; B=$1; return 0; B=no; }; g() { vllm serve "$@"; }; A=1; f x; g $A $B',
    'set -- a "b c" d; shift; vllm serve "$@" $* "$*" $# "x$@y"',
    "set -eu; ls >/dev/null || exit 1; A=1; ls && export B=2 && vllm serve $A",
    "set -f; vllm serve *",
    "A=1; export B=2; sh -c 'vllm serve $A $B'",
    "vllm serve m\necho 'unclosed",
]
BASH_ONLY = [
    'A=(--tp 2\n "a b" # why\n); A+=(c); vllm serve "${A[@]}" ${A[*]} $A',
    "A=1; A+=2; declare -x B=3; export -n N; vllm serve $A $'a\\tb' &> all.log",
    "ulimit -n 300 -l 32; ulimit -Su 5000; ulimit -Sn 10; ulimit -Sn hard; time vllm serve |& cat",
    'function f { [[ $SET == a* ]] && A=1; }; f; cat <<< "x"; vllm serve $A > >(cat)',
    "set -euo pipefail; vllm serve",
    "log/info() { A=1; }; function a+b@c { B=2; }; log/info; a+b@c; vllm serve $A $B",
]
STOPPED = [
    "cd missing && vllm serve",
    "cd missing || exit 1; vllm serve",
    "set -e; cd missing; vllm serve",
    "ulimit -n unlimited && vllm serve",
    "vllm serve > missing/serve.log",
    "set -u; vllm serve $NONE",
    "vllm serve ${EMPTY:?}",
    "vllm serve 'm",
    'vllm serve "m',
    "vllm serve ${N",
    "vllm serve m &&",
    "vllm serve m &; wait",
    "if true; then vllm serve",
    "if true; then\r\nvllm serve\r\nfi\r\n",
    "echo m \\ \n | tee a.log; vllm serve",
    "vllm serve <model>",
]


@both_shells
@pytest.mark.parametrize("script", PORTABLE)
def test_portable_scripts(bench, shell, script):
    bench.agree(shell, "-c", script)


@pytest.mark.parametrize("script", BASH_ONLY)
def test_bash_scripts(bench, script):
    bench.agree("bash", "-c", script)


def test_a_here_document_may_end_with_its_substitution(bench):
    ours, starts = bench.compare("bash", "-c", "A=$(cat <<END\nm\nEND)\nvllm serve $A")
    assert (ours.troubles, len(starts)) == ((), 1)


@pytest.mark.parametrize(
    "words",
    [
        ("bash", "--norc", "-euxo", "pipefail", "-c", 'vllm serve "$0" "$@"', "a", "b c"),
        ("bash", "-c", "-f", "--", "vllm serve *"),
        ("dash", "-ec", "ulimit -Sp 5000; vllm serve $1", "sh", "m"),
        ("sh", "-c", "vllm serve m", "--tp", "2"),
    ],
)
def test_shell_options(bench, words):
    bench.agree(*words)


@both_shells
@pytest.mark.parametrize("script", STOPPED)
def test_scripts_that_never_reach_the_server(bench, shell, script):
    found, _ = bench.compare(shell, "-c", script)
    assert len(found.problems) == 1


@pytest.mark.parametrize("script", ["source /dev/null && vllm serve", "A=(1); vllm serve"])
def test_bash_syntax_under_dash(bench, script):
    found, _ = bench.compare("dash", "-c", script)
    assert [(each.code, each.remedy) for each in found.troubles] in ([("not-in-dash", "")], [("syntax", "bash")])


def spelled(template, *parts):
    return st.tuples(*parts).map(lambda texts: template.format(*texts))


names = st.sampled_from(["A", "B", "N", "SET", "EMPTY"])
plain = st.sampled_from(["a", "1", "--x", "=", ":", "/", "~", "#", ",", "\\ ", "\\\n", "\\$", "''", "'a $N'", '""'])
opaque = st.sampled_from(["$(echo p)", "`echo p`", "$((1+1))", "$@", "$1", "$#", '"$@"'])
operators = st.sampled_from([":-", "-", ":+", "+", ":=", "=", "#", "%%"])
pieces = st.recursive(
    plain | opaque | spelled("${{{}}}", names),
    lambda inner: (
        spelled('"{}"', inner) | spelled("{}{}", inner, inner) | spelled("${{{}{}{}}}", names, operators, inner)
    ),
    max_leaves=4,
)
words = pieces.filter(lambda word: not word.replace("\\\n", "").startswith("#"))
steps = st.one_of(
    spelled("{}={}", names, words),
    spelled("export {}={}", names, words),
    spelled("{} {}", st.sampled_from(["export", "unset", "read"]), names),
    spelled("{}={} {}", names, words, st.sampled_from(["true", ":", "ls"])),
    spelled('[ "${}" {} ]', names, st.sampled_from(["= 4", "!= a", ""])),
    spelled("set -- {} {}", words, words),
    st.sampled_from(
        ["true", "false", "ls", "ls missing", "grep -q x /dev/null", "exit 1", "exit 0", "set -a", "set -e"]
    ),
    st.sampled_from(["set -u", "cd sub", "cd ..", "cd missing", "ulimit -Sn 99", "ulimit -n 200", "ulimit -Sl 8"]),
)
commands = st.recursive(
    steps,
    lambda inner: st.one_of(
        spelled("{}{}{}", inner, st.sampled_from(["; ", "\n", " && ", " || "]), inner),
        spelled("( {} )", inner),
        spelled("! {{ {}; }}", inner),
        spelled("{{ {}; }} | cat", inner),
        spelled("if {}; then {}; else {}; fi", inner, inner, inner),
        spelled("for {} in {} b; do {}; done", names, words, inner),
        spelled("while {}; do {}; break; done", inner, inner),
        spelled("case {} in a*) {};; 4|'') {};; esac", words, inner, inner),
        spelled("{{ f() {{ {}; }}; f x; }}", steps),
    ),
    max_leaves=6,
)
scripts = spelled(
    '{}{}{} vllm serve {} {} "$A" "$B"',
    commands,
    st.sampled_from(["; ", "\n", " && ", " || "]),
    st.sampled_from(["", "exec", "A=2 B=$A", "env -u N"]),
    words,
    words,
)


@both_shells
def test_generated_scripts(bench, shell):
    followed = []

    @seeded
    @given(script=scripts)
    def agrees(script):
        ours, starts = bench.compare(shell, "-c", script, "zero", "one two")
        followed.extend([ours.engine == "vllm"] if starts else [])

    agrees()
    assert sum(followed) > 0.6 * len(followed) > 10  # or giving up on every script would pass


TOKENS = (
    "a A=1 A=( if then else fi for in do done while case esac { } ( ) (( )) [[ ]] ! ; ;; & && | || < > >& << <<< <( "
    "' \" ` $ ${ $( $(( $' \\ # function time f() =~ @("
)


@both_shells
def test_only_what_the_shell_rejects_is_a_syntax_error(bench, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    caught = []

    @seeded
    @given(st.lists(st.sampled_from([*TOKENS.split(), "\n", "\r"]), max_size=9), st.sampled_from(["", " "]))
    def agrees(tokens, gap):
        script = gap.join(tokens)
        ours = any(each.code == "syntax" for each in bench.resolve(shell, "-c", script).troubles)
        theirs = subprocess.run([shell, "-n", "-c", script], capture_output=True).stderr
        assert theirs or not ours
        caught.extend([ours] if theirs else [])

    agrees()
    assert sum(caught) > 0.6 * len(caught) > 10  # or finding no error at all would pass
