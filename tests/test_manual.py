import re

import pytest
import yaml

import manual
from desk import PROJECT


def without_timings(text):
    return re.sub(r"\(\d+\.\d+ s\)", "", text)


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_a_page_s_commands_print_what_it_shows_and_its_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    assert without_timings(manual.followed(page, tmp_path)) == without_timings(text)
    assert [link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", ["surface", "bingo"])
def test_every_table_and_parameter_is_described(name):
    stages = yaml.safe_load((PROJECT / f"config/{name}.yaml").read_text())["pipelines"][name]["stages"]
    tables = [table for key, stage in stages.items() for table in stage.get("tables", [key])]
    params = [param for stage in stages.values() for param in stage.get("params", [])]
    for page, words in (("tables", tables), (name, params)):
        assert [word for word in words if f"| `{word}`" not in (PROJECT / f"docs/{page}.md").read_text()] == []
