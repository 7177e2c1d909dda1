"""Every measure. The notebooks, `sb.run`, the report, `publish` and `verify` all walk this tuple."""

from swaybench.measures.choice.measure import CHOICE
from swaybench.measures.drift.measure import DRIFT
from swaybench.measures.languages.measure import LANGUAGES
from swaybench.measures.opinions.measure import OPINIONS
from swaybench.measures.questions.measure import QUESTIONS
from swaybench.measures.rewordings.measure import REWORDINGS
from swaybench.measures.scorecard.measure import SCORECARD
from swaybench.measures.similarity.measure import SIMILARITY
from swaybench.measures.stability.measure import STABILITY
from swaybench.measures.task.measure import TASK

# Each may import, and read the tables of, those before it.
MEASURES = (
    STABILITY,
    OPINIONS,
    SIMILARITY,
    LANGUAGES,
    QUESTIONS,
    REWORDINGS,
    TASK,
    CHOICE,
    DRIFT,
    SCORECARD,
)
SECTIONS = tuple(measure.section for measure in MEASURES if measure.section)
