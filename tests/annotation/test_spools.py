from operator import itemgetter

from hypothesis import given
from hypothesis import strategies as st
from pytest import MonkeyPatch

from annotation import spools
from annotation.spools import BLOCK, Spool, sorted_by_key


def test_a_spool_reads_like_a_list_even_while_it_grows():
    spool, rows = Spool(load=str), []
    for size in (0, 1, BLOCK - 1, BLOCK, 3):
        for number in range(len(rows), len(rows) + size):
            spool.append(number)
            rows.append(str(number))
        assert (len(spool), spool[-2:], spool[::150]) == (len(rows), rows[-2:], rows[::150])
        assert list(zip(spool, spool, strict=True)) == list(zip(rows, rows, strict=True))
        assert spool[:1] == rows[:1]  # The file is now at its start.


@given(st.lists(st.tuples(st.text("aB门", max_size=2), st.integers())))
def test_sorting_on_disk_is_stable(pairs):
    with MonkeyPatch.context() as patch:
        patch.setattr(spools, "BLOCK", 2)
        patch.setattr(spools, "ROWS_SORTED_AT_ONCE", 5)
        assert list(sorted_by_key(pairs)) == [v for _, v in sorted(pairs, key=itemgetter(0))]
