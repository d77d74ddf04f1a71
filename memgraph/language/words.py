"""A list of common English and Chinese words, for segmenting and for telling names from ordinary words.

It joins the word lists of all-MiniLM-L6-v2 and paraphrase-multilingual-MiniLM-L12-v2 (Apache-2.0) with the
commonest entries of jieba's dictionary (MIT).
"""

import functools
import gzip
from importlib.resources import files


@functools.cache
def common_words() -> frozenset[str]:
    return frozenset(gzip.decompress((files(__package__) / "words.txt.gz").read_bytes()).decode().split("\n"))


def is_common(word: str) -> bool:
    """Whether the list has the word, or one that differs only in its ending."""
    return any(word[: len(word) - cut] in common_words() for cut in range(min(4, max(len(word) - 3, 1))))
