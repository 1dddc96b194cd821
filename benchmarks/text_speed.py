"""Processor time to prepare a file's texts, and Sastrawi as published against pilah's use of it.

Usage: python benchmarks/text_speed.py FILE COLUMN
"""

import argparse
import os
import re
import tempfile
import time
from dataclasses import replace

import pandas as pd
from Sastrawi.Stemmer.StemmerFactory import StemmerFactory

from pilah.text.preparation import Preparation, prepare
from pilah.text.sentiment import CLEANING
from pilah.text.stems.sastrawi import sastrawi_stemmer


def timed(name, work, items, *arguments):
    started = time.process_time()
    result = list(work(items, *arguments))
    seconds = time.process_time() - started
    print(f"{name:36} {seconds:5.2f} s  {len(items) / seconds:8,.0f} a second")
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("column")
    given = parser.parse_args()
    texts = pd.read_csv(given.file, keep_default_na=False)[given.column].tolist()
    with tempfile.TemporaryDirectory() as os.environ["PILAH_CACHE"]:
        timed("defaults", prepare, texts, Preparation())
        timed("full cleaning, no stems known", prepare, texts, CLEANING)
        for tokenizer in ("regex", "tweet", "treebank", "toktok"):
            settings = replace(CLEANING, tokenizer=tokenizer)
            timed(f"full cleaning, stems known, {tokenizer}", prepare, texts, settings)
    words = sorted(set(re.findall("[a-z]+(?:-[a-z]+)*", " ".join(texts).lower())))
    published, ours = StemmerFactory().create_stemmer().stem, sastrawi_stemmer().stem_word
    expected = timed("Sastrawi as published", lambda words: map(published, words), words)
    stems = timed("Sastrawi in pilah", lambda words: map(ours, words), words)
    print(f"{sum(a != b for a, b in zip(expected, stems, strict=True))} of {len(words):,} differ")
