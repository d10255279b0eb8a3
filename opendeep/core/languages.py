"""Language detection by script and function words. Where the text is too short to tell, the answer is None."""

import re
import unicodedata
from collections import Counter

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")  # Latin, Greek and Cyrillic accents; Arabic vowel marks
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
# The letters of each script, and the languages written in it. A script is known by its first, most used language.
_SCRIPT_TABLE = {
    "ja": "\u3040-\u30ff",
    "zh yue wuu": "\u3400-\u9fff",
    "ko": "\uac00-\ud7af",
    "th": "\u0e00-\u0e7f",
    "ru uk bg sr be mk kk ky mn tg tt": "\u0400-\u04ff",
    "el": "\u0370-\u03ff",
    "ar fa ur ps ckb ug": "\u0600-\u06ff",
    "he yi": "\u0590-\u05ff",
    "hi mr ne sa": "\u0900-\u097f",
    "bn as": "\u0980-\u09ff",
    "pa": "\u0a00-\u0a7f",
    "gu": "\u0a80-\u0aff",
    "ta": "\u0b80-\u0bff",
    "te": "\u0c00-\u0c7f",
    "kn": "\u0c80-\u0cff",
    "ml": "\u0d00-\u0d7f",
    "si": "\u0d80-\u0dff",
    "lo": "\u0e80-\u0eff",
    "my": "\u1000-\u109f",
    "ka": "\u10a0-\u10ff",
    "hy": "\u0530-\u058f",
    "am ti": "\u1200-\u137f",
    "km": "\u1780-\u17ff",
    "en": "A-Za-z\u00c0-\u02af\u1e00-\u1eff",
}
_LATIN = "en"
_LETTERS = {names.split()[0]: re.compile(f"[{letters}]") for names, letters in _SCRIPT_TABLE.items()}
_SCRIPT_OF = {language: names.split()[0] for names in _SCRIPT_TABLE for language in names.split()}
_DENSE_SCRIPTS = ("zh", "ja", "ko")  # one character says as much as about three letters
_ALSO_IN_LATIN = ("sr", "kk")
_DISTINCTIVE_LETTERS = {"uk": "їєґі", "sr": "ђћџљњ", "ur": "ٹڈڑںے", "fa": "پچژگکی"}

# The languages for which ranking has a stemmer, function words or a way to split unspaced text, tried in this order.
_RANKED_LANGUAGES = {script: _LETTERS[script] for script in ("ja", "zh", "ko", "th", "ru", "el", "ar", "he", "hi")} | {
    "vi": re.compile("[\u1ea0-\u1ef9ơư]"),
    "tr": re.compile("[ğışİ]"),
}
_SHARE_OF_A_SCRIPT = 0.15
_SHARE_OF_MARKED_LATIN = 0.03


def fold(text: str) -> str:
    """Lower case, with no accents or thousands commas."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("ı", "i").replace("ى", "ي")
    return _THOUSANDS.sub("", text.casefold())


FUNCTION_WORDS = {
    language: frozenset(fold(words).split())
    for language, words in {
        "en": "a about according also an and any are as at be been being but by can could did do does for from had has "
        "have he her hers him his how i if in into is it its many me much of on one or our s she so some than that the "
        "their them then there these they this those to was we were what when where which while who whom whose why "
        "will with would you your",
        "de": "als am an auf aus bei das dem den der des die ein eine einem einen einer eines er es für hat hatte im "
        "in ist mit nach nicht sich sie sind über und viele vom von wann war waren warum was welche welchem "
        "welchen welcher welches wer werden wie wird wo wurde wurden zu zum zur",
        "es": "a al como con cuál cuáles cuándo cuántas cuánto cuántos de del dónde el en era es está fue ha la las lo "
        "los para por qué quién quiénes se son su sus un una y",
        "fr": "à au aux avec ce combien comment d dans de des du elle en est et été était il l la le les où par "
        "pour pourquoi qu quand que quel quelle quelles quels qui se sont sur un une",
        "it": "a al che chi come con cosa da dei del della di dove è gli ha il in la le nel nella per perché qual "
        "quale quando quanti si sono un una",
        "pt": "a ao as com como da das de do dos é em foi na no o onde os para por quais qual quando quantos que quem "
        "se são um uma",
        "nl": "aan de die door een en het hoe hoeveel in is met naar op te van voor waar wanneer was wat welk welke "
        "werd wie zijn",
        "tr": "bir bu da de hangi için ile kaç kim kimdir mi ne neden nedir nerede nasıl olan olarak ve",
        "vi": "ai bao các cho có của đã đâu được gì khi là một nào nhiêu những ở trong và vào với",
        "ru": "был была были было в во где для за и из к как какая какие каким какого какое какой каком когда кто на "
        "о от по почему с сколько у чего чем что это",
        "el": "από για είναι ήταν η και με να ο οι ποια ποιο ποιοι ποιος πόσα πόσες πότε που πώς σε στη στην στο τα τη "
        "την της τι το τον του των",
        "ar": "أي أين إلى التي الذي على عن في كان كانت كم كيف لماذا ما ماذا متى من هو هي",
        "hi": "और कब कहाँ का कि कितनी कितने किया किस किसने की के को कौन क्या गया था थी थे ने पर में से है हैं",
    }.items()
}
# Frequent in running text, unlike the question words above.
_COMMON_WORDS = {
    "en": "the and of to with that for from this are was were which have has its by it is as at be been their",
    "de": "der die das und ist von mit den dem ein eine für nicht auf im sich wird wurde auch zu des aus bei",
    "fr": "le les des est et une dans pour sur du qui au aux avec par pas ce cette sont été la un de",
    "es": "el los las es y una del por con para que se su fue como más al la un de en",
    "it": "il gli della che è di per una con non sono nel nella alla dei delle più anche la un del",
    "pt": "os uma não com para por que foi são dos das em do da ao é pelo pela mais um de",
    "nl": "het een van en is dat met voor op zijn niet werd wordt ook aan bij naar uit de",
}
_ENOUGH_COMMON_WORDS = 4
_ENOUGH_LETTERS = 20


def guess_language(text: str) -> str | None:
    """A two-letter code, or None if nothing gives the language away, as with a few keywords."""
    if not text.isascii():
        for language, pattern in _RANKED_LANGUAGES.items():
            share = _SHARE_OF_MARKED_LATIN if language in ("vi", "tr") else _SHARE_OF_A_SCRIPT
            if len(pattern.findall(text)) > max(1.0, share * len(text)):
                return language
    # Capitalised words inside the text are names: "Rio de Janeiro" has one lower-case word, "Los Angeles" none.
    words = [fold(word) for n, word in enumerate(re.findall(r"\w+", text)) if n == 0 or word.islower()]
    votes = Counter({language: sum(word in known for word in words) for language, known in FUNCTION_WORDS.items()})
    language, count = votes.most_common(1)[0]  # English wins a tie
    return language if count > (0 if language == "en" else 1) else None


def language_by_script(query: str) -> str | None:
    """The likeliest language of a query that is mostly in another script than Latin."""
    scripts = _count_scripts(query)
    script = max(scripts, key=scripts.__getitem__, default=_LATIN)
    if script in (_LATIN, ""):
        return None
    hinted = (language for language, letters in _DISTINCTIVE_LETTERS.items() if set(letters) & set(query.lower()))
    return next((language for language in hinted if _SCRIPT_OF[language] == script), script)


def is_clearly_not(language: str, text: str) -> bool:
    """Whether a title and snippet are in another script than the language, or in another of seven common languages."""
    language = base_language(language)
    scripts = _count_scripts(text)
    script = _SCRIPT_OF.get(language, _LATIN)
    own = scripts[script] + (scripts[_LATIN] if language in _ALSO_IN_LATIN else 0)
    if scripts.total() >= _ENOUGH_LETTERS and own < scripts.total() / 5:
        return True
    if script != _LATIN:
        return False
    words = set(re.findall(r"\w+", text.lower()))
    shared = {name: len(words.intersection(common.split())) for name, common in _COMMON_WORDS.items()}
    if language not in shared:  # Catalan would pass for Spanish, Afrikaans for Dutch; none passes for English
        return shared["en"] > _ENOUGH_COMMON_WORDS
    return max(shared.values()) >= max(_ENOUGH_COMMON_WORDS, 3 * shared[language])


def base_language(language: str) -> str:
    return language.partition("-")[0]


def locale(language: str, region: str | None = None) -> str:
    """The code in the form `de`, `de-AT` or `zh-TW`."""
    base, _, variant = language.partition("-")
    country = {"hans": "cn", "hant": "tw"}.get(variant, variant if len(variant) == 2 else region)
    return f"{base}-{country.upper()}" if country else base


def _count_scripts(text: str) -> Counter[str]:
    """Letters by script, in the order in which they appear. Those of an unknown script have the empty name."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, unicodedata.normalize("NFKC", text))).items():
        script = next((script for script, letters in _LETTERS.items() if letters.match(letter)), "")
        scripts[script] += count * (3 if script in _DENSE_SCRIPTS else 1)
    if scripts["ja"] * 10 > scripts["zh"]:  # Han characters among kana are Japanese
        scripts["ja"] += scripts.pop("zh", 0)
    return +scripts
