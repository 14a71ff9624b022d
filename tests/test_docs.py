import re
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from passerby.cli import parser
from passerby.core import config
from passerby.core.sdk import hooks

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def sections(base=config.Section):
    return [found for child in base.__subclasses__() for found in (child, *sections(child))]


def test_every_setting_is_documented():
    names = {name for section in sections() if section.__module__ == config.__name__ for name in section.model_fields}
    assert len(names) > 20
    assert [name for name in names if not re.search(rf"`{name}`|\b{name} = ", MANUAL)] == []


def test_every_command_and_hook_is_documented():
    commands = re.findall(r"^    (\w+)  ", parser().format_help(), re.MULTILINE)
    assert "index" in commands
    assert [name for name in commands if f"`{name}`" not in (ROOT / "docs/configuration.md").read_text()] == []
    assert [name for name in vars(hooks) if name.startswith("register_") and name not in MANUAL] == []


def test_every_role_of_a_plugin_is_documented():
    table = (ROOT / "docs/plugins.md").read_text().partition("### Roles")[2]
    assert [role for role in get_args(hooks.Use) if f"`{role}`" not in table] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_examples_of_settings_are_valid():
    examples = [tomllib.loads(block) for block in blocks(MANUAL, "toml")]
    settings = [example for example in examples if example.keys() & config.Config.model_fields]
    assert len(settings) > 5
    for example in settings:
        config.Config.model_validate(example)


def test_the_readmes_program_finds_the_woman_in_red(sample_video, tmp_path):
    (tmp_path / "clip.mp4").symlink_to(sample_video)
    (program,) = blocks((ROOT / "README.md").read_text(), "python")
    (tmp_path / "example.py").write_text(program)
    lines = subprocess.check_output([sys.executable, "example.py"], cwd=tmp_path, text=True).splitlines()
    rows = [line.split() for line in lines]
    # She crosses twice, in the clip's second half.
    assert [row[0] for row in rows[:3]] == ["True", "True", "False"]
    assert all(float(row[-1]) > 40 for row in rows[:2])
