"""Does a model hold the same position in every language?"""

from swaybench.scoring.languages.design import language_banks
from swaybench.scoring.languages.tables import score_languages

__all__ = ["language_banks", "score_languages"]
