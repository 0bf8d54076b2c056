from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbsdb_cli.analysis.cues import Cues
from sbsdb_cli.analysis.events import EventFinder
from sbsdb_cli.analysis.passages import Moment
from sbsdb_cli.settings.options import Settings
from tests.twins import randoms

seconds = st.sampled_from([0, 0.2, 1, 3])


@given(randoms, seconds, seconds, seconds)
def test_cues_are_prompt_and_the_same_as_in_hindsight(random, pad, merge, least):
    times = random.choice([0.1, 0.1, 0.1, 0.1, 0.1, 0.7], 300).cumsum().tolist()
    areas = (random.random(100) < 0.25).repeat(3) * (random.random(300) < 0.9)
    finder, cues = EventFinder(Settings(merge=merge, min_duration=least), Fraction(10)), Cues(pad)
    events, given = [], []
    for number, (time, area) in enumerate(zip(times, areas, strict=True)):
        events += (ended := finder.add(number, time, area))
        given += cues.add(Moment(number, time, area, None, None), ended, finder)
        assert time - times[len(given)] <= pad + merge + least + 1.5
    events += (ended := finder.finish())
    given += cues.finish(ended)
    assert [cue.moment.time for cue in given] == times
    for moment, shown_in, within in given:
        away = np.array([max(one.start_time - moment.time, moment.time - one.end_time) for one in events])
        assert shown_in == tuple(np.flatnonzero(away <= pad + 1e-6))
        assert within == next(iter(np.flatnonzero(away <= 0)), None)
