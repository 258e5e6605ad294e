"""Tie a test to the words that it checks, so that neither changes alone."""

from instructor.lectures import lecture


def lecture_says(number, *phrases):
    for phrase in phrases:
        assert phrase in lecture(number).prose, f"lecture {number} does not say {phrase!r}"
