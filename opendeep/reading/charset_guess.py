"""Guesses the charset of text that is not Unicode."""

import re
from collections import Counter

WESTERN = "cp1252"

_CENTRAL_ALPHABETS = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž")
# The letters beyond ASCII of each language that is written in a charset. The first charset wins a tie.
_ALPHABETS = {
    WESTERN: ("äöüßé", "àâçéèêëîïôùûœ", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäæöøé", "áæðéíóöúýþ"),
    "cp1250": _CENTRAL_ALPHABETS,
    "iso8859-2": _CENTRAL_ALPHABETS,
    "cp1254": ("âçğıİîöşüû",),
    "cp1257": ("ąčęėįšūųž", "āčēģīķļņšūž"),
}
_OTHER_SCRIPTS = "cp1251 koi8-r cp1253 iso8859-7 cp1255 cp1256 cp874 gb18030 cp950 cp932 euc_jp cp949"
_PUNCTUATION = frozenset("\xa0\xad‘’‚“”„–—…•·€°§«»›‹™")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")
_ASCII = bytes(range(128))
_MAX_BYTES = 8_000


def high_bytes(sample: bytes) -> bytes:
    return sample.translate(None, _ASCII)


def guess(sample: bytes) -> str:
    """Accents are scattered among plain letters, while any other script fills whole words."""
    if sum(map(len, _HIGH_RUN.findall(sample))) <= len(high_bytes(sample)) / 2:
        return _latin_charset(sample)
    from charset_normalizer import from_bytes

    start = sample[: sample.find(b" ", _MAX_BYTES) + 1 or None]
    best = from_bytes(start, cp_isolation=[WESTERN, *_OTHER_SCRIPTS.split()], preemptive_behaviour=False).best()
    return best.encoding if best else WESTERN


def _latin_charset(sample: bytes) -> str:
    """charset-normalizer confuses these, so they are told apart by whose letters make up one language's alphabet."""
    high = high_bytes(sample)
    if len(set(high)) < 4 or len(high) < len(sample) / 50:  # a few foreign names prove nothing
        return WESTERN
    shares = {charset: _share_in_one_alphabet(high, charset) for charset in _ALPHABETS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= max(0.9, shares[WESTERN] + 0.05) else WESTERN


def _share_in_one_alphabet(high: bytes, charset: str) -> float:
    counts = Counter(high.decode(charset, "replace"))
    alphabets = (_PUNCTUATION.union(letters, letters.upper()) for letters in _ALPHABETS[charset])
    return max(sum(counts[character] for character in alphabet) for alphabet in alphabets) / len(high)
