import numpy as np
from scalynet.studies.phrases.scoring import at_rate, figures
from scalynet.studies.phrases.streams import Script


def script(condition, phrase, edges, ends=()):
    return Script(condition, phrase, 0, np.array(edges, float), np.array(ends, float))


TAKES = script("quiet", "a", [0, 3, 6, 9, 12], [1, 4, 7, 10])
HEARD = [
    (TAKES, [("a", 1.1, 9), ("a", 2, 9), ("b", 4.1, 9), ("a", 7.3, 5), ("a", 12.2, 4)]),
    (script("speech", None, [0, 7200]), [("a", t, s) for t, s in enumerate([8, 4, 4, 1])]),
    (script("speech", None, [0, 1]), [("b", 0, 1)]),
    (script("music", None, [0, 60]), [("a", 1, 2), ("b", 1, 2)]),
]


def test_a_take_is_caught_once_and_only_by_its_own_phrase():
    row = figures(HEARD, ["a"])
    assert (row["takes"], row["quiet_caught"], row["noise_caught"]) == (4, 0.75, None)
    assert (round(row["false_an_hour"], 2), row["false_in_music"], row["delay_ms"]) == (2, 1, 300)


def test_a_threshold_never_allows_more_than_the_rate_even_on_a_tie():
    row = figures(at_rate(HEARD, ["a", "b"], 1), ["a", "b"])
    assert (row["quiet_caught"], round(row["false_an_hour"], 2)) == (0.5, 1)  # a's 8, and b's 1
    assert figures(at_rate(HEARD, ["a", "b"], 0), ["a"])["quiet_caught"] == 0.25
