"""The benchmark leaves no command out, and its lines still run."""

import click
import pytest

from host_twin.cli import main
from tools.bench.cases import GROUPS, LEARNING
from tools.bench.inputs import Inputs

CASES = [case for _, cases in GROUPS.values() for case in cases]


def commands(group, context):
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from (f"{name} {below}" for below in commands(command, context))
        else:
            yield name


def test_every_command_is_timed():
    lines = [case.line for case in CASES]
    untimed = [
        name
        for name in commands(main, click.Context(main))
        if not any(line.startswith(f"{name} ") for line in lines)
    ]
    assert untimed == ["station serve"], "it has a part of its own; the rest need a case in tools/bench"


@pytest.mark.heavy
def test_the_lines_that_need_no_pytorch_run_on_their_small_inputs(tmp_path):
    runs = {
        (line, min(case.sizes.values()))
        for case in CASES
        if case not in LEARNING
        for line in (case.line, case.floor.line)
    }
    for line, size in sorted(runs):
        assert Inputs(tmp_path, size).run(line) > 0
