"""Estimates position bias from a log with propensities."""

from .._core import ExaminationFit
from .._logs import Log, Request
from .._progress import Bar
from .._textio import Messages, counted

# With fewer, a position's estimate has a standard error above a tenth of itself.
_ENOUGH_CLICKS = 100
_FURTHEST = 2**32


def fit_examination(log: Log, messages: Messages) -> list[float]:
    fit, used, unused = ExaminationFit(), 0, 0
    with Bar(log.length, " decisions") as bar:
        for done, event in enumerate(log.events()):
            if isinstance(event, Request) and event.propensities is not None:
                positions = [min(position, _FURTHEST) for position in event.positions]
                fit.add(event.shown, positions, event.rewards, event.propensities)
                used += 1
            elif isinstance(event, Request):
                unused += 1
            if done % 256 == 0:
                bar(done)
    if not used:
        raise messages.error(
            "it has no propensities, without which a position's effect cannot be told from that "
            "of the labels put there; log them with propensities=True, or give the chances"
        )
    try:
        chances, clicks = fit.finish()
    except ValueError as error:
        raise messages.error(str(error)) from None
    # Rounded, so that giving what is printed trains the same model.
    chances = [float(f"{chance:.3g}") for chance in chances]
    without = f", without {counted(unused, 'decision')} with no propensity" if unused else ""
    messages.note(f"fitted the examination {','.join(f'{each:g}' for each in chances)}{without}")
    if min(clicks) < _ENOUGH_CLICKS:
        messages.warn(
            f"the fitted examination is rough: position {clicks.index(min(clicks)) + 1} rests on "
            f"the worth of {counted(round(min(clicks)), 'click')}, and each needs about "
            f"{_ENOUGH_CLICKS}"
        )
    return chances
