r"""Escapes such as \n, \/, \u2026 and \xf0, which a scraper left in a text as plain characters."""

import re
from functools import lru_cache

_HEX = "[0-9a-fA-F]"
_ESCAPES = re.compile(
    rf"""(?:\\(?:[nrt/'"\\]|x{_HEX}{{2}}|u{_HEX}{{4}}|U00(?:0{_HEX}|10){_HEX}{{4}}))+"""
)
_ESCAPED_TWICE = re.compile(rf"\\\\(?:[n/]|x{_HEX}{{2}}|u{_HEX}{{4}})")
_SCRAPED = re.compile(rf":\\/\\/|\\ud83{_HEX}|\\xf0\\x9f")
"""An escaped link or emoji, which leaves no doubt about the text's other backslashes."""
_CUT_SHORT = re.compile(r"(?:\\xf0(?:\\x[89ab].){1,2}|\\xe2\\x[89ab].)(?!\\x[89ab])")
"""The first bytes of a character whose end was cut off with the text."""
_STRAY = re.compile(rf"\\(?![xuU]{_HEX}*\b)[^\W\d_]{{2}}")
"""A backslash before a word, which begins no escape, not even one that was cut short."""
_PATH_OR_LATEX = re.compile(
    r"""
      (?<![\w\\])[A-Za-z]:\\(?!\\|[nrt](?![a-z])|[ux][0-9a-f]{2})    # C:\new
    | (?<!\S)\\\\[\w.$-]+\\\w | %\w+%\\                              # \\server\new, %TEMP%\new
    | \w\\[nrt][\w-]*\.(?:bat|csv|dll|docx?|exe|jpg|json|log|pdf|png|py|txt|xlsx?|zip)\b
    | (?<!\\)\\(?:[nrt][a-z]+\{ | (?:
          nabla|neg|neq?|newline|newpage|noindent|nonumber|not|notin
        | rangle|rceil|rfloor|rho|right|rightarrow|rm
        | tanh?|tau|therefore|theta|tilde|times|to|today|top|triangle
        | tidak                                                      # ya\tidak
      )(?![a-zA-Z]))
    """,
    re.VERBOSE,
)
"""Real backslashes that look like the start of an escape."""


def unescaped(text: str) -> str:
    """The text with its escapes decoded, or as it is if any of its backslashes is a real one."""
    if not (_ESCAPES.search(text.replace("\\\\", " ")) or _ESCAPED_TWICE.search(text)):
        return text  # A doubled backslash alone is no sign of escaping.
    real = _PATH_OR_LATEX.search(text) or _STRAY.search(_ESCAPES.sub(" ", text))
    if real and not _SCRAPED.search(text):
        return text
    return _ESCAPES.sub(lambda escapes: _characters(escapes[0]), text)


@lru_cache(maxsize=4096)
def _characters(escapes: str) -> str:
    """ftfy joins the bytes of UTF-8, and the two halves of an emoji, into characters."""
    import ftfy

    whole = _CUT_SHORT.sub("", escapes).replace("\\/", "/")
    return ftfy.fix_text(ftfy.fixes.decode_escapes(whole))
