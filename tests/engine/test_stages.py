"""Users' own stages."""

import os
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest

import gridtally
import made_up
from desk import PAIR

WORDS = """
import polars as pl
from gridtally import BadInput

def words(files, shortest):
    rows = []
    for file in files:
        with file:
            if not (text := file.read().decode()):
                raise BadInput("is empty")
            rows += [(file.name, word) for word in text.split() if len(word) >= shortest]
    return pl.DataFrame(rows, {"input": pl.String, "word": pl.String}, orient="row")
"""


@pytest.fixture(autouse=True)
def inputs(desk):
    desk.write({"in/pair": PAIR, "in/shell": made_up.list_text(made_up.hollow_cube(4))})


def test_a_pipeline_needs_no_extends(desk):
    job = """
pipelines:
  text:
    inputs: [books]
    stages:
      words: {load: words.py:words, params: {shortest: 1}}
      counts: {sql: counts.sql, needs: [words]}
    show: {counts: []}
"""
    desk.write({"job.yaml": job, "words.py": WORDS, "counts.sql": "select word, count(*) from words group by word;"})
    desk.write({"books/a": "to be or not to be", "books/b": "be a", "books/c": ""})
    assert desk.call("run", "job.yaml", "--set", "shortest=2", status=4).err == "books/c: is empty\n"
    assert dict(desk.rows("from text.counts")) == {"to": 2, "be": 3, "or": 1, "not": 1}
    assert gridtally.run("job.yaml", params={"shortest": 2}).pipelines["text"].reused == 2
    desk.call("verify")
    desk.call("report", "--output", "page.html")
    assert '<td class="text">not</td>' in Path("page.html").read_text()


def test_a_stage_sees_all_inputs_also_when_some_are_reused(desk):
    desk.write({"sum.sql": "select sum(voxels) as voxels from results"})
    desk.job("{total: {sql: sum.sql, needs: [results]}}")
    gridtally.run("job.yaml")
    desk.write({"in/one": "0,0,0"})
    gridtally.run("job.yaml")
    assert desk.value("from mine.total") == 2 + 56 + 1


@pytest.mark.parametrize("scope", ["all", "input"])
@pytest.mark.parametrize("threads", ["1", "2"])
def test_python_gets_stored_tables_and_views_as_lazy_frames(desk, scope, threads):
    code = """
import polars as pl

def tops(voxels, results, above):
    assert isinstance(voxels, pl.LazyFrame) and results.collect_schema()["voxels"] == pl.Int64
    return voxels.filter(pl.col("z") > above).group_by("input").len().join(results.select("input", "voxels"), "input")
"""
    desk.write({"extra.py": code})
    desk.job(f"{{tops: {{python: extra.py:tops, needs: [voxels, results], params: {{above: 0}}, scope: {scope}}}}}")
    process = desk.spawn("run", "job.yaml", "--threads", threads)
    assert process.communicate(timeout=60)[1] == ""
    assert desk.by_input("mine.tops", "len, voxels") == {"pair": (2, 2), "shell": (40, 56)}


def test_a_parameter_in_sql_stays_a_value(desk):
    desk.write({"q.sql": "select $label as label, '$label' as text, $sizes as sizes -- $other"})
    desk.job("{q: {sql: q.sql, params: {label: a, sizes: [1, 2]}, view: true}}")
    gridtally.run("job.yaml", params={"label": "'; drop table x; --"})
    assert desk.rows("from mine.q") == [("'; drop table x; --", "$label", [1, 2])]


@pytest.mark.parametrize(
    "text",
    [
        "input,serial,mass\nin/pair,007,1.5\nin/shell,010,2\n",
        "\ufeffSamples of May;;\r\n;;\r\ninput;serial;mass\r\nin/pair;007;1,5\r\nin/shell;010;2\r\n;;\r\n",
        "input, serial, mass\r\n in/pair , 007, 1.5\n  \nin/shell, 010, 2\r\n",
        "input\tserial\tmass\n\nin/pair\t007\t1.5\nin/shell\t010\t2\n\n",
    ],
)
def test_a_lookup_table_joins_per_input(desk, text):
    desk.write(
        {"s[1].csv": text, "j.sql": "select input, serial, mass / voxels as d from results join s using (input)"}
    )
    desk.job("{s: {table: 's[1].csv'}, j: {sql: j.sql, needs: [results, s], scope: input}}")
    gridtally.run("job.yaml")
    assert desk.by_input("mine.j", "serial, d") == {"pair": ("007", 0.75), "shell": ("010", 2 / 56)}


def test_a_lookup_guesses_no_date_and_names_a_ragged_line(desk):
    desk.write({"s.csv": "iso,either,when\n2024-01-02,01/02/2024,2024-01-02 03:04:05\n"})
    desk.job("{s: {table: s.csv}}")
    gridtally.run("job.yaml")
    assert desk.rows("from mine.s") == [(date(2024, 1, 2), "01/02/2024", datetime(2024, 1, 2, 3, 4, 5))]
    desk.write({"s.csv": "a,b\n1,2\n\n3,4,5\n"})
    assert "s.csv, line 4: has 3 fields" in desk.call("run", "job.yaml", status=2).err


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\n01/02/2024 10:00:00,1-2-3\n", [("01/02/2024 10:00:00", "1-2-3")]),
        (",site\n0,north\n1,\n2,east\n", [(0, "north"), (1, None), (2, "east")]),
        ("a\tb\n1,234\t1,234\n900\t2,5\n", [("1,234", 1.234), ("900", 2.5)]),
        ("id\n12345678901234567891\n", [("12345678901234567891",)]),
        ("Samples,2027,\na,b,c\n1,2e3,x y\n", [(1, 2000.0, "x y")]),
        ("a,b\n", []),
    ],
)
def test_a_lookup_changes_no_value_and_loses_no_row(desk, text, rows):
    desk.write({"s.csv": text})
    desk.job("{s: {table: s.csv}}")
    gridtally.run("job.yaml")
    assert desk.rows("from mine.s") == rows


@pytest.mark.parametrize(("data", "cause"), [(b'a,b\n1,"5 inch\n2,x\n', "never closed"), (b"a\nM\xfcnchen", "UTF-8")])
def test_a_lookup_that_cannot_be_read_whole_is_refused(desk, data, cause):
    desk.write({"s.csv": data})
    desk.job("{s: {table: s.csv}}")
    assert cause in desk.call("run", "job.yaml", status=2).err


@pytest.mark.parametrize("source", ["'k.csv'", "read_csv('*.csv')"])
@pytest.mark.parametrize("keys", ["scope: input", "view: true"])
def test_a_query_that_outlasts_the_run_reads_files_only_through_a_lookup(desk, source, keys):
    desk.write({"k.csv": "k\n1\n", "q.sql": f"select input, k from results, {source}", "k.sql": f"from {source}"})
    desk.job(f"{{q: {{sql: q.sql, needs: [results], {keys}}}}}")
    assert "cannot read files" in desk.call("run", "job.yaml", status=1).err
    desk.job(f"{{k: {{sql: k.sql}}, q: {{sql: q.sql, needs: [results, k], {keys}}}}}")
    for value in (2, 3):
        desk.write({"k.csv": f"k\n{value}\n", "q.sql": "select input, k.k from results, k"})
        gridtally.run("job.yaml")
        assert desk.rows("select k from mine.q") == [(value,)] * 2


def test_batches_never_share_a_frame_object(desk):
    code = "def s(results, settings):\n    settings.drop_in_place('unit')\n    return results"
    desk.write({"s.py": code})
    desk.job("{s: {python: s.py:s, needs: [results, settings], scope: input, packed: true}}")
    gridtally.run("job.yaml", params={"spacing": 1, "unit": "mm"}, threads=2)
    assert desk.rows("select unit from mine.s union all select unit from mine.settings") == [("mm",)] * 3


def test_an_expectation_fails_the_run_before_it_publishes_or_exports(desk):
    desk.write({"sealed.sql": "select input, pockets from results where pockets > 0"})
    desk.job("{sealed: {sql: sealed.sql, needs: [results], expect: empty}}", more="export: {results: results.csv}")
    desk.call("run", "job.yaml", "in/pair")
    assert "in/shell,1" in desk.call("run", "job.yaml", status=1).err
    assert pl.read_csv("results.csv")["input"].to_list() == desk.value("select list(input) from mine.results")
    assert not [name for name in os.listdir() if name.startswith(".")]


def test_exports_are_whole_and_in_order(desk):
    desk.write({"ranked.sql": "select input from results order by voxels desc"})
    desk.job("{ranked: {sql: ranked.sql, needs: [results]}}", more="export: {ranked: x/r.csv, voxels: x/v.parquet}")
    gridtally.run("job.yaml")
    assert Path("x/r.csv").read_text() == "input\nin/shell\nin/pair\n"
    assert pl.read_parquet("x/v.parquet").rows() == desk.rows("from mine.voxels order by all")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "stage `s` failed: s.py, line 3: ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return 3", "must return a polars frame"),
        ("return results.drop('input')", "must have an `input`"),
        ("return results.select(input=pl.lit('other'))", "`other` is none of its inputs"),
        ("return results.select('input', pl.lit(1).alias(results.collect()['input'][0]))", "the same columns"),
    ],
)
def test_a_failing_stage_is_explained(desk, body, cause):
    desk.write({"s.py": f"import polars as pl\ndef s(results):\n    {body}"})
    desk.job("{s: {python: s.py:s, needs: [results], scope: input}}")
    assert cause in desk.call("run", "job.yaml", "--threads", "2", status=1).err
    assert os.listdir("out/parts") == []


def test_a_name_that_is_taken_by_accident_is_pointed_out(desk):
    desk.write({"q.sql": "select input, count(*) from rods group by input"})
    desk.job("{face_counts: {sql: q.sql, needs: [rods]}}")
    assert "`face_counts` replaces a built-in table" in desk.call("run", "job.yaml", status=1).err


def test_a_query_reads_only_what_it_needs(desk):
    desk.write({"q.sql": "from pockets"})
    desk.job("{q: {sql: q.sql, needs: [results]}}")
    assert "only the tables in its `needs`" in desk.call("run", "job.yaml", status=1).err
