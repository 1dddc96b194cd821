"""Running an exported folder's own snippet where nothing but its requirements is installed."""

import io
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement

from tests.fresh_python import python_command

ANSWER = """
import pandas
rows = pandas.read_json(sys.stdin, orient="records", dtype=False, convert_dates=False)
print("\\f" + model.answers(rows).to_json(orient="records", double_precision=15))
"""


def answers_in_clean_python(folder, rows):
    """The answers for `rows` of the model that the snippet in the folder's README loads."""
    if sys.platform == "win32":
        pytest.skip("the test makes symbolic links")
    card = Path(folder, "README.md").read_text(encoding="utf-8")
    [snippet] = re.findall(r"```python\n(.*?)\n```", card, re.DOTALL)
    with tempfile.TemporaryDirectory() as packages:
        for name, path in _installed(Path(folder, "requirements.txt").read_text().split()).items():
            Path(packages, name).symlink_to(path)
        script = f"import sys; sys.path.append({packages!r})\n{snippet}\n{ANSWER}"
        printed = subprocess.run(
            python_command(script, flags=("-I", "-S", "-B")),
            input=rows.to_json(orient="records", double_precision=15),
            cwd=folder,
            capture_output=True,
            text=True,
        )
    assert printed.returncode == 0, printed.stderr
    return pd.read_json(io.StringIO(printed.stdout.partition("\f")[2]), dtype=False)


def _installed(pins):
    """What pip would put in site-packages for these requirements, and where each part is here."""
    found, seen, waiting = {}, set(), [*map(Requirement, pins)]
    while waiting:
        wanted = waiting.pop()
        if wanted.name not in seen and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            seen.add(wanted.name)
            distribution = metadata.distribution(wanted.name)
            waiting += map(Requirement, distribution.requires or ())
            record = distribution.read_text("RECORD").splitlines()
            tops = {re.split("[/,]", line)[0] for line in record} - {"..", "__pycache__"}
            found |= {top: distribution.locate_file(top) for top in tops}
    return found
