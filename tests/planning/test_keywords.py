import pytest

import heurika as hk


def test_a_misspelt_keyword_is_refused_also_before_there_is_a_table():
    with pytest.raises(hk.InputError, match='did you mean "constraints"'):
        hk.suggest(maximize="y", space={"a": (0, 1)}, constrains=["a <= 0.3"])
