"""The built-in stop lists, and the words in them that a class often depends on."""

from functools import cache

from pilah.text.language import SingleLanguage
from pilah.text.stems.sastrawi import check_sastrawi
from pilah.text.words.negation import CONTRASTS, NEGATIONS

QUESTION_WORDS = frozenset(
    """apa apakah bagaimana berapa kapan kenapa mana mengapa siapa
    how what when where which who whom whose why""".split()  # noqa: SIM905
)
_SENTIMENT = frozenset(
    """agak amat baik benar berlebihan betul biasa cukup enak jelas kelamaan keterlaluan lama lebih
    mampu masalah meyakinkan paling pantas penting percuma sangat sayang seenaknya sekali semaunya
    sendirian tepat terlalu usah waduh wah yakin
    against few least less more most only too very""".split()  # noqa: SIM905
)
# scikit-learn's list drops content words such as "cry", "fire" and "serious".
_ENGLISH = frozenset(
    """a about above across after again against all along also although am among an and another
    any are around as at be because been before being below between both but by can could did do
    does doing down during each either else even ever every few for from further had has have
    having he her here hers herself him himself his how however i if in into is it its itself just
    least less may me might more most much must my myself now of off on once only onto or other
    others our ours ourselves out over own per same shall she should since so some such than that
    the their theirs them themselves then there therefore these they this those though through
    thus to too toward towards under until up upon us very via was we were what when where whether
    which while who whom whose why will with within would yet you your yours yourself yourselves
    i'm i've i'd i'll you're you've you'll he's she's it's we're we've they're they've that's
    there's 's 'm 're 've 'd 'll""".split()  # noqa: SIM905
)


@cache
def stop_words_of(language: SingleLanguage, sparing: bool) -> frozenset[str]:
    """The lower-case stop words. `sparing` leaves out what sentiment and questions depend on."""
    words = _ENGLISH
    if language == "id":
        check_sastrawi()
        from Sastrawi.StopWordRemover.StopWordRemoverFactory import StopWordRemoverFactory

        words = frozenset(StopWordRemoverFactory().get_stop_words())
    if sparing:
        return words - NEGATIONS - CONTRASTS - _SENTIMENT - QUESTION_WORDS
    return words | NEGATIONS
