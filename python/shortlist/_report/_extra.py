"""The one optional dependency of reports."""


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise ImportError("plots need Matplotlib: pip install 'shortlist[plot]'") from None
