"""What `import pilah` offers: the commands' flags, the types, and examples that run."""

import doctest
import inspect
import keyword
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer

import pilah
from docs import generate
from pilah.cli.app import app
from pilah.execution.inline import Inline
from pilah.workflows.search import launch
from tests.fresh_python import python_command
from tests.tracking.made import a_store

DOCUMENTED = generate.documented()
FUNCTIONS = {name: thing for name, thing in DOCUMENTED.items() if inspect.isfunction(thing)}
COMMANDS = typer.main.get_command(app).commands
ONLY_COMMANDS = {"datasets", "spaces", "serve"}
NOT_OURS = {"Any", "Callable", "DataFrame", "Literal", "Mapping", "None", "Path", "PathLike"}
NOT_OURS |= {"Sequence", "Series", "Optional", "Union"}


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - ONLY_COMMANDS))
def test_a_function_takes_each_flag_of_its_command_as_a_keyword(command):
    function = FUNCTIONS["versions" if command == "models" else command]
    options = [p for p in COMMANDS[command].params if p.param_type_name == "option"]
    flags = {option.opts[0].removeprefix("--").replace("-", "_") for option in options}
    flags = {flag + "_" * keyword.iskeyword(flag) for flag in flags}
    assert flags - {"json", "yes"} <= inspect.signature(function).parameters.keys()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_describes_each_parameter_and_the_result(name):
    sections = generate.sections(FUNCTIONS[name])
    described = [entry[0] for entry in generate.entries(sections["Parameters"])]
    assert sorted(described) == sorted(inspect.signature(FUNCTIONS[name]).parameters)
    assert generate.entries(sections["Returns"])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_types_of_arguments_and_results_are_exported(name):
    annotations = " ".join(map(str, FUNCTIONS[name].__annotations__.values()))
    assert set(re.findall(r"\b[A-Z]\w+", annotations)) - NOT_OURS <= set(pilah.__all__)


def test_the_floors_are_colabs_versions_so_that_installing_moves_none_and_ci_tests_them():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    floors = {requirement.partition(",")[0] for requirement in project["project"]["dependencies"]}
    assert {"pandas>=2.2.3", "scikit-learn>=1.6.1", "numpy>=2.1.3"} <= floors
    assert {"rich>=13.9.4", "psutil>=5.9.5", "typer>=0.27.3"} <= floors


def test_a_misspelt_keyword_is_refused_with_the_right_one():
    with pytest.raises(pilah.InputError, match="Did you mean 'sheet'"):
        pilah.promote("forum", shet="2024")


def test_reaching_search_loads_no_heavy_library_before_its_workers_can_start():
    code = "import sys, pilah; pilah.search; print({'pandas', 'optuna', 'mlflow'} & {*sys.modules})"
    assert subprocess.check_output(python_command(code), text=True).strip() == "set()"


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    """The folder in which the API page's opening lines have run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("forum"))
        patch.setattr(launch, "_executor", lambda request: Inline())
        a_store()
        exec(generate.PRELUDE, {})
    return folder


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_example_gives_what_it_shows(name, forum, project, monkeypatch):
    shutil.copytree(forum, project, dirs_exist_ok=True)
    monkeypatch.setattr(launch, "_executor", lambda request: Inline())
    text = generate.sections(DOCUMENTED[name])["Examples"]
    example = doctest.DocTestParser().get_doctest(text, {"pilah": pilah}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert attempted and not failed
