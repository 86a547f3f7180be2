"""Push-to-talk: which frames a button makes a word of.

A press that fits the word buffer is one word, whatever it holds, with the `lead` frames before it.
A longer one is handed to the endpointer, whose words are called sounds here. The press's word is
then the sound that is open, or else the last that ended in it, or else all that fitted. Each later
sound that starts while the button is down is a word too.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

IDLE, HELD, FOLLOW, WAIT = range(4)
STATE_SIZE = 7


@njit(cache=True, nogil=True)
def pressed_words(
    ages: NDArray[np.int64],
    ends: NDArray[np.bool_],
    talk: bool,
    lead: int,
    longest: int,
    state: NDArray[np.int64],
) -> NDArray[np.int64]:
    """For each frame, the length of any word that is declared in it, and the frames since its end.

    `ages` is the length so far of each frame's sound, or 0, and `ends` marks a sound's last frame.
    """
    mode, length, released, following, found, kept, since = state
    words = np.zeros((len(ages), 2), np.int64)
    for t in range(len(ages)):
        opens = mode == IDLE and talk
        onset = talk and (ages[t] == 1 or (opens and ages[t] > 0))
        following = int(onset or (following > 0 and ages[t] > 1))
        if onset or opens:
            found = kept = 0
        kept, since = kept + following, 0 if following else since + 1
        sound_ends = following > 0 and ends[t]
        found |= int(sound_ends)
        length, released = length + 1, 0 if talk else released + 1

        if opens:
            mode, length = HELD, 1
        elif mode == HELD and released == lead:
            mode, words[t, 0] = IDLE, length
        elif mode == HELD and length == longest:
            mode = FOLLOW if following and not sound_ends else WAIT
            if mode == WAIT:
                words[t, 0], words[t, 1] = (kept, since) if found else (length, 0)
        elif mode == FOLLOW and (sound_ends or not following):
            mode, words[t, 0] = WAIT, kept if sound_ends else 0
        elif mode == WAIT:
            mode = FOLLOW if onset else WAIT if talk else IDLE
    state[:] = mode, length, released, following, found, kept, since
    return words
