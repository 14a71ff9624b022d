"""What import-linter cannot hold."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [path for folder in ("core", "web", "plugins", "src/passerby/cli") for path in (ROOT / folder).rglob("*.py")]


def test_no_folder_of_the_core_holds_more_than_18_files():
    assert max(Counter(path.parent for path in SOURCES if path.is_relative_to(ROOT / "core")).values()) <= 18


def test_only_the_store_speaks_sql():
    speaking = [path for path in SOURCES if re.search(r"^\s*(from|import) sqlalchemy", path.read_text(), re.M)]
    assert [path for path in speaking if not path.is_relative_to(ROOT / "core/store")] == []


def test_no_two_public_classes_share_a_name():
    bodies = (ast.parse(path.read_text()).body for path in SOURCES)
    names = Counter(node.name for body in bodies for node in body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = {re.match(r"[\w-]+", x)[0] for x in (*project["dependencies"], *extras["cluster"], *extras["postgres"])}
    imports = re.findall(
        r"^\s*(?:import (\w+)[\w.]*$|from (\w+)[\w.]* import )", "".join(map(Path.read_text, SOURCES)), re.M
    )
    modules = {"".join(found) for found in imports} - {"passerby", *sys.stdlib_module_names}
    makers = packages_distributions()
    assert {makers[module][0].lower().replace("_", "-") for module in modules} <= declared
