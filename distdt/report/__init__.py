"""One self-contained HTML page for a run of any kind."""

from distdt.report.page import is_report, render_report

__all__ = ["is_report", "render_report"]
