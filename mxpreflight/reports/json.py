"""The report for programs. data/report.schema.json describes it."""

import json

from mxpreflight.messages import ENGLISH
from mxpreflight.reports.report import Report


def render(report: Report) -> str:
    return json.dumps(report.document(), indent=2, ensure_ascii=report.language == ENGLISH) + "\n"
