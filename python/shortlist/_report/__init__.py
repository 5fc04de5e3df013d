"""What a simulation measured, and its views as text, plots and a page."""

from ._report import Report

__all__ = ["Report"]
