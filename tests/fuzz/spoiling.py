"""Strategies that start from good input, since random input seldom gets past a parser's first check."""

from hypothesis import strategies as st

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=5,
)


@st.composite
def spoiled(draw, good, scraps):
    """Text or bytes with a few stretches replaced by one of `scraps`."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(good)))
        good = good[:start] + draw(scraps) + good[start + draw(st.sampled_from([0, 0, 1, 2, 9, 60])) :]
    return good
