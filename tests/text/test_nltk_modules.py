import json
import subprocess

import nltk

from tests.fresh_python import python_command

TEXT = "They're gonna running :-) to #generalizations... (@you, http://a.b/c) $3.50!"

LIGHTLY = """
import json, sys
from pilah.text.stems.stemming import STEMMERS
from pilah.text.words.tokens import tokenize
found = [tokenize(sys.argv[1], name) for name in ("tweet", "treebank", "toktok")]
found.append(STEMMERS["en"]._library_stem("generalizations"))
print(json.dumps([found, [name for name in ("nltk", "sklearn") if name in sys.modules]]))
"""


def test_nltks_tokenisers_and_stemmer_do_as_usual_without_the_rest_of_it():
    found, imported = json.loads(subprocess.check_output(python_command(LIGHTLY, TEXT)))
    kinds = nltk.TweetTokenizer, nltk.TreebankWordTokenizer, nltk.ToktokTokenizer
    expected = [" ".join(kind().tokenize(TEXT)) for kind in kinds]
    assert (found, imported) == ([*expected, nltk.PorterStemmer().stem("generalizations")], [])
