"""Lay out a report, and write it for a terminal, Markdown, HTML, JUnit or CSV."""
