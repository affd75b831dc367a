import json
import math
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from support.studies import read_tsv
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.report.layout import write_page
from trialrig.analysis.report.numbers import column_texts, listed
from trialrig.analysis.report.sections import Code, Heading, Plot, Section, Table
from trialrig.analysis.report.style import panels, plain

TEXT = "=cmd|<i>$x$ $\\no$ {{7*7}} 不安\x07"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("n", [1200.0, math.nan, math.inf], ["1,200", "–", "∞"]),
        ("mean", [0.12345, -12.345, 0.00004, 0.0, 3e9], ["0.123", "−12.3", "4.0e−05", "0", "3.0e+09"]),
        ("p", [0.0004, 0.0312, 1.0], ["< 0.001", "0.031", "1.000"]),
        ("max_r_hat", [1.0042], ["1.004"]),
        ("participant", ["007", None], ["007", "–"]),
        ("complete", [True, False], ["yes", "no"]),
    ],
)
def test_cells_read_as_a_paper_prints_them(name, values, expected):
    assert column_texts(name, pd.Series(values))[0] == expected


def test_lists_read_as_sentences():
    assert [listed("abcde"[:count], most=2) for count in (1, 3, 5)] == ["a", "a, b and c", "a, b and 3 more"]


def test_text_stays_text_in_the_page_the_figure_and_the_table(tmp_path):
    figure, (axis,) = panels(1, 1)
    axis.set_title(plain(TEXT))
    table = Table("t", pd.DataFrame({"note": [TEXT]}), {"note": TEXT}, TEXT, {"note": TEXT})
    parts = [TEXT, Heading(TEXT), Code(TEXT), table, Plot("f", figure, TEXT)]
    section = Section(TEXT, [TEXT], [TEXT], parts, [TEXT], [TEXT])
    page = write_page(Outputs(tmp_path), TEXT, [section]).read_text("utf-8")
    assert "<i>" not in page and "&lt;i&gt;$x$ $\\no$ {{7*7}}" in page
    drawn = [node.text for node in ElementTree.parse(tmp_path / "figures/f.svg").iterfind(".//{*}text")]
    assert TEXT.replace("\x07", " ") in drawn
    assert read_tsv(tmp_path / "t.tsv")["note"].tolist() == ["'" + TEXT]
    assert json.loads((tmp_path / "t.json").read_text("utf-8")) == {"note": {"Description": TEXT}}


def test_the_page_does_not_grow_with_the_people_and_the_files_lose_nothing(tmp_path):
    def size(count):
        people = [f"{number:05}" for number in range(count)]
        table = Table("people", pd.DataFrame({"participant": people}), {}, "People.", {"participant": "Id"})
        section = Section("S", warnings=[f"{who} slept." for who in people], parts=[table])
        page = write_page(Outputs(tmp_path), "T", [section]).read_text("utf-8")
        assert read_tsv(tmp_path / "people.tsv")["participant"].tolist() == people
        assert len(read_tsv(tmp_path / "report_warnings.tsv")) == count
        assert re.search(rf"the file has all {count:,}", page)
        return len(page)

    assert size(4500) - size(450) < 20
