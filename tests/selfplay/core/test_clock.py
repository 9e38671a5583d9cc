import pytest

from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import LeagueError


@pytest.mark.parametrize(
    ("text", "parts", "written"),
    [
        ("10+0.1", (10, 0.1, 0), "10+0.1"),
        ("40/60+0.5", (60, 0.5, 40), "40/60+0.5"),
        ("1:30+1", (90, 1, 0), "90+1"),
        (" 40/1:00 ", (60, 0, 40), "40/60"),
        ("180:00+15s", (10800, 15, 0), "10800+15"),
        ("0+.05", (0.05, 0.05, 0), "0.05+0.05"),
    ],
)
def test_a_time_control_reads_as_match_runners_write_it(text, parts, written):
    assert TimeControl.parse(text) == TimeControl.parse(written) == TimeControl(*parts)
    assert str(TimeControl.parse(text)) == written


@pytest.mark.parametrize("text", ["", "fast", "-1", "10+", "0", "0+0", "nan", "1e3", "1+9999", "٣"])
def test_any_other_text_is_refused(text):
    with pytest.raises(LeagueError, match=r"time control|must be from"):
        TimeControl.parse(text)


def test_a_clock_gains_its_increment_and_its_next_period():
    clock = TimeControl.parse("2/10+1").start()
    assert (clock := clock.after(4))[1:] == (7, 1)
    assert (clock := clock.after(4))[1:] == (14, 2)
    assert TimeControl(1).start().after(1.25)[1:] == (-0.25, 0)
    assert clock.control.seconds_for(5) == 35
