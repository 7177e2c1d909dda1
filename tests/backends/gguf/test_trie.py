from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.backends.gguf.trie import Room, fitting, lay_out, trie_size

paths = st.sets(st.lists(st.integers(0, 2), min_size=1, max_size=6).map(tuple), min_size=1).map(sorted)


@settings(derandomize=True)
@given(paths)
def test_each_sequence_reads_its_own_path_and_no_prefix_is_read_twice(paths):
    steps = lay_out(paths)
    for sequence, path in enumerate(paths):
        assert [(s.position, s.token) for s in steps if sequence in s.sequences] == list(enumerate(path))
    prefixes = {path[:end] for path in paths for end in range(1, len(path) + 1)}
    assert len(steps) == trie_size(paths) == len(prefixes)
    assert [paths[s.sequences[0]][: s.position + 1] for s in steps if s.wanted] == paths


@settings(derandomize=True)
@given(paths, st.integers(0, 20), st.integers(1, 9))
def test_as_many_paths_are_taken_as_fit(paths, cells, most):
    def fits(count):
        return trie_size(paths[:count]) + count <= cells and 2 * count <= most

    taken = fitting(paths, [Room(2, 1)] * len(paths), Room(most, cells))
    assert taken == max(count for count in range(1, len(paths) + 1) if count == 1 or fits(count))
