"""The notebook runs the whole job, and needs nothing of the train extra."""

import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement

from toxcurate.curate.speech.devices import has_gpu

ROOT = Path(__file__).parents[1]
NOTEBOOK = ROOT / "docs" / "examples" / "tour.ipynb"
CELLS = [c for c in json.loads(NOTEBOOK.read_bytes())["cells"] if c["cell_type"] == "code"]
# As Jupyter does, it runs each cell and shows the value of the last line.
KERNEL = """
import ast, json, sys
names, shown = {}, []
for source in json.load(sys.stdin):
    cell = ast.parse(source)
    last = cell.body.pop().value if isinstance(cell.body[-1], ast.Expr) else ast.Constant(None)
    exec(compile(cell, "cell", "exec"), names)
    value = eval(ast.unparse(last), names)
    shown.append(getattr(value, "_repr_html_", value.__repr__)())
print(json.dumps([shown, list(sys.modules)]))
"""


def train_modules():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extra = {Requirement(line).name for line in project["optional-dependencies"]["train"]}
    return {module for module, names in packages_distributions().items() if extra & set(names)}


def test_the_notebook_stores_no_output():
    assert not any(cell["outputs"] for cell in CELLS)


def test_the_notebook_runs_without_the_train_extra(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", KERNEL],
        input=json.dumps(["".join(cell["source"]) for cell in CELLS]),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    shown, modules = json.loads(done.stdout)
    assert all(page.count("<tr") > 1 for page in shown[1:-1])
    assert not any("<td>failed</td>" in page for page in shown)
    assert "You are a useless fool." in shown[-2]
    assert (tmp_path / "tour" / "report.html").is_file()
    assert {"torch", "transformers"} <= train_modules()
    assert has_gpu() or not train_modules() & set(modules)
