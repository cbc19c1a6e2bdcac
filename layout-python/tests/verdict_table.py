"""The table of tests/tests/verdicts/table.rs, for the tests of both targets.

Each function asserts the grades, and gives the number of rows that it has taken.
"""

import json
from pathlib import Path
from typing import NamedTuple

import cl_layout
import numpy as np

GRADES = ["none", "warning", "unproven", "error"]


class Row(NamedTuple):
    name: str
    grade: str
    rule: str | None
    dtype: np.dtype
    takes_value: bool
    source: str

    @property
    def runs(self):
        return self.grade in ["none", "warning"] and self.rule != "signedness"


def rows(target):
    table = json.loads((Path(__file__).parents[2] / "tests/data/verdicts.json").read_text())
    return [
        Row(
            row["case"],
            row["grade"],
            row["rule"],
            eval(row["dtype"], {"np": np}),
            row["takes_value"],
            row["sources"][target],
        )
        for row in table
        if row["sources"][target]
    ]


def source_of(rows):
    return "".join(row.source for row in rows)


def is_right(row, findings):
    """The worst of the findings must have the row's grade, and one of those its rule."""
    worst = max((finding.grade for finding in findings), key=GRADES.index, default="none")
    rules = [finding.rule for finding in findings if finding.grade == worst]
    return worst == row.grade and (row.rule is None or row.rule in rules)


def check_all(rows, check):
    """Each kind of row goes apart, so that it must decide the outcome by itself."""
    wrong, taken = {}, 0
    for grades in [["none", "warning"], ["unproven"], ["error"]]:
        group = [row for row in rows if row.grade in grades]
        report = check({row.name: row.dtype for row in group}, source_of(group))

        findings = {ty["name"]: [] for ty in report.data["types"]}
        for finding in report.errors + report.warnings:
            findings[finding.path.split(".")[0]].append(finding)

        for row in group:
            taken += 1
            if not is_right(row, findings[row.name]):
                wrong[row.name] = findings[row.name]
        if report.ok != ("none" in grades):
            wrong[grades[0]] = "the check has the wrong outcome"

    assert not wrong, "\n".join(f"{name}: {found}" for name, found in wrong.items())
    return taken


def launch_all(rows, launch):
    wrong = {}
    for row in rows:
        try:
            launch(row)
        except cl_layout.ArgumentError as error:
            report = error.report
            if row.runs or report is None or not is_right(row, report.errors + report.warnings):
                wrong[row.name] = error
        else:
            if not row.runs:
                wrong[row.name] = "it ran"

    assert not wrong, "\n".join(f"{name}: {found}" for name, found in wrong.items())
    return len(rows)


def rows_by_value(rows):
    """A record by value is converted by its names, which may fix the other rows."""
    return [row for row in rows if row.runs and row.takes_value]
