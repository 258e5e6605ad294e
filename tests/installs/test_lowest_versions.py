"""The lowest versions that pyproject.toml allows pass the whole suite."""

import json
import shutil
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.installs.environments import Environment, fresh_clone, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lowest(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("lowest")
    environment, clone = Environment.venv(scratch), fresh_clone(scratch / "clone")
    uv = [sys.executable, "-m", "uv", "pip", "install", "--python", environment.bin / "python"]
    wanted = ["--resolution=lowest-direct", "-r", "pyproject.toml", "--all-extras", "-e", "."]
    run(*uv, *wanted, cwd=clone)
    run("git", "init", "-q", cwd=clone)  # some tests ask git which files there are
    run("git", "add", ".", cwd=clone)
    yield environment
    shutil.rmtree(scratch, ignore_errors=True)


def test_each_floor_is_what_got_installed(lowest):
    """A floor that cannot be installed beside the others is never tested."""
    project = tomllib.loads((lowest.scratch / "clone/pyproject.toml").read_text("utf-8"))["project"]
    listed = lowest.run("python", "-m", "pip", "list", "--format=json").splitlines()[0]
    found = {p["name"].lower().replace("_", "-"): p["version"] for p in json.loads(listed)}
    lines = sum(project["optional-dependencies"].values(), project["dependencies"])
    above = {
        need.name: found[need.name]
        for need in map(Requirement, lines)
        for floor in need.specifier
        if floor.operator == ">=" and found[need.name] not in SpecifierSet(f"=={floor.version}.*")
    }
    assert above == {}


def test_the_suite_passes(lowest):
    """All of `make test`. With CI set, a browser test that cannot run fails, and does not skip."""
    workers = ["-n", "auto", "--maxprocesses", "4"]
    lowest.run("python", "-m", "pytest", "-q", *workers, cwd=lowest.scratch / "clone", CI="true")
