"""Token counts without a tokenizer. They err on the high side, since an overflow is silent."""

_DIGITS_AND_SIGNS = b"0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\n"


def estimate_tokens(text: str) -> int:
    """Letters go about four to a token; digits, signs and other scripts cost about one each."""
    data = text.encode(errors="replace")
    letters = len(data.translate(None, _DIGITS_AND_SIGNS))
    signs = len(data) - letters
    beyond_ascii = len(data) - len(text)
    return round(letters / 4 + signs * 0.8 + beyond_ascii * 0.5) + 1
