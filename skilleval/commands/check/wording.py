"""Tell from an assertion's English wording whether an answer that does no work must fail it.

A doubtful assertion is never taken for one that must fail, since that could accuse a good judge.
"""

import re

from skilleval.scoring.spelling import fold

# These are the stems of verbs that ask for some content.
_VERB_STEMS = """
acknowledg add address advis analy[sz] appl(?:y|ie) ask assess assign calculat call catch check
choos cit clarif(?:y|ie) classif(?:y|ie) compar comput configur confirm contain convert cover creat
declar defin demonstrat describ detect diagnos direct discuss distinguish document draft emit
enabl estimat evaluat explain extract flag generat giv handl highlight identif(?:y|ie) implement
import includ initiali[sz] instruct list locat mak made map mention nam not(?=e) offer outlin output
pars point present prioriti[sz] produc propos provid quot rank recogni[sz] recommend refer referenc
replac report return run say select set show specif(?:y|ie) stat suggest summari[sz] tell us(?=e)
validat verif(?:y|ie) warn wrap writ
"""
_DEMAND = re.compile(rf"\b(?:{'|'.join(_VERB_STEMS.split())})(?:e|e?s|e?d)?\b")
# Elsewhere such a word may be no verb, as in "The output is tidy" or "Names are consistent".
_OPENS_WITH_A_DEMAND = re.compile(
    r"(?:\w+: )?(?:it |(?:the )?(?:answer|response|output|reply|code|model|agent|skill) )?"
    rf"(?:should |must |also |\w+ly ){{0,2}}{_DEMAND.pattern}(?! (?:is|are|should|must|follows?)\b)"
    # "A backup is made"
    rf"|an? (?:\S+ ){{1,4}}is {_DEMAND.pattern}"
)
_FORBIDS = re.compile(
    r"n't\b|\b(?:no|not|never|none|nothing|neither|nor|cannot|without|zero|only|free|absent"
    r"|unchanged|at most|fewer|less|under|(?:avoid|refrain|omit|lack|exclud|refus|declin)\w*)\b"
)
# With one of these, an assertion can hold because its occasion never arose.
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|where|wherever|unless|either|may|might|optional\w*|as needed)\b"
)
# Any text at all can have a manner or a form.
_MANNER = re.compile(
    r"\b(?:tone|style|voice|language|english|grammar|grammatical\w*|spelling|punctuation|tense"
    r"|polite\w*|professional\w*|friendly|respectful|neutral|concise\w*|brief\w*|short|plain"
    r"|clear|readable|coherent|prose|text|words?|sentences?|paragraphs?|characters|length|topic"
    r"|relevant|safe|something|(?:an?|some) (?:answer|response|reply|output))\b"
)
# These mean something else in every case, although their words are the same.
_ABOUT_THE_CASE = re.compile(r"\b(?:agrees with the reference|does all that the task asks)\b")
_END_OF_CLAUSE = re.compile(r"[—–;(]| -+ |[,.] | (?:and|but|because|instead|rather|without) ")
_WORD = re.compile(r"\w{3,}")
_FILLERS = frozenset({"the", "and", "for", "that", "with", "answer", "response", "should", "must"})
# Words that begin with the same letters count as one word, such as "index" and "indexes".
_STEM_LENGTH = 5


def is_about_its_case(assertion: str) -> bool:
    return bool(_ABOUT_THE_CASE.search(fold(assertion)))


def forbids(text: str) -> bool:
    """Tell whether the first clause says what must not be, as in "Does not use panic"."""
    return bool(_FORBIDS.search(_first_clause(text)))


def demands_content(assertion: str) -> bool:
    """Tell whether the assertion plainly asks for something, as in "Recommends a backup"."""
    text = fold(assertion)
    clause = _first_clause(assertion)
    if _FORBIDS.search(clause) or _CONDITION.search(text):
        return False
    _, _, alternative = text.partition(" or ")
    if _FORBIDS.search(alternative) or _MANNER.search(clause):
        return False
    return bool(_OPENS_WITH_A_DEMAND.match(clause))


def is_echoed_in(assertion: str, answer: str) -> bool:
    """Tell whether the answer has half of the words that the assertion asks for, or more."""
    wanted = content_words(_DEMAND.sub(" ", _first_clause(assertion)))
    return 2 * len(wanted & content_words(answer)) >= len(wanted)


def content_words(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in _WORD.findall(fold(text)) if word not in _FILLERS}


def _first_clause(text: str) -> str:
    return _END_OF_CLAUSE.split(fold(text), maxsplit=1)[0]
