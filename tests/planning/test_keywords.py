import pytest

import heurika as hk


def test_a_misspelt_keyword_is_refused_also_before_there_is_a_table():
    with pytest.raises(hk.InputError, match='did you mean "constraints"'):
        hk.suggest(maximize="y", space={"a": (0, 1)}, constrains=["a <= 0.3"])


@pytest.mark.parametrize(
    ("call", "keywords"),
    [
        (lambda: hk.suggest(maximize="y"), "space= for --space, candidates= for --from"),
        (lambda: hk.read_table({"x": [1, 2, 3], "y": [4, 6, "lost"]}), "missing= for --missing"),
    ],
)
def test_an_error_that_names_options_names_their_keywords_too(call, keywords):
    with pytest.raises(hk.InputError) as caught:
        call()
    assert caught.value.__notes__ == [f"In Python, write {keywords}."]
