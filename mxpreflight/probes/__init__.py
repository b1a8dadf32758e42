"""Scripts that run in child processes, often under the server's interpreter, where mxpreflight is not installed.

Each defines `run(say, **arguments)`, imports nothing of ours, and reports by calling `say(key=value, ...)`. Given
the argument `team`, it runs in one or more supervised processes: see `_team.py`. Another program's words go in
`error`. What a probe of --deep finds by itself is a `trouble`: a code, which `deep/troubles.py` words.
"""
