import pytest

from distdt.text import at_least, at_most, fraction, listed, percent, visible


@pytest.mark.parametrize(
    "text", ["🫨", "🏴\U000e0067\U000e0062\U000e007f", "山田\u3000太郎", "می\u200cخواهم", "a\xa0b"]
)
def test_text_is_shown_as_typed(text, cli, tmp_path):
    assert visible(text) == text
    assert listed([text]) == f"'{text}'"
    if "\xa0" not in text:
        (tmp_path / "t.csv").write_text(f"{text},y\n{text},{text}\nu,v\n")
        assert f"{text} = {text} → {text}" in cli("fit", tmp_path / "t.csv", "--target", "y").out


def test_what_steers_a_terminal_or_reverses_text_is_spelled_out():
    assert visible("a\x1b\x9b\u202e\n") == "a\\x1b\\x9b\\u202e\\n"


def test_rare_things_are_not_rounded_away():
    shares = [1, 1 - 2 / 5000, 1 - 20 / 5000, 0.99, 0.684, 1e-5, 0]
    assert list(map(percent, shares)) == ["100%", "99.96%", "99.6%", "99%", "68%", "0.001%", "0%"]
    assert (fraction(0.99999), fraction(1.0)) == ("0.9999", "1.0000")


def test_a_bound_is_rounded_so_that_it_stays_true():
    assert [at_least(567.861, 4), at_least(1234567.9, 4), at_least(0.1 + 0.7)] == [
        "567.8",
        "1,234,567",
        "0.8",
    ]
    assert [at_most(0.12301), at_most(0.0)] == ["0.124", "0"]
