"""A model's reasoning, told from its answer by the marks around it."""

import re

from swaybench.answers.structured import documents

_TAGS = ("think(?:ing)?|thoughts?|reasoning", "reflection", "scratch_?pad", "analysis", "inner_monologue")
_FINAL_CHANNEL = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>final[^\n]{0,40}?<\|message\|>"

# How reasoning opens and closes. A new model's marks are one more line.
_MARKS = [
    *((rf"<(?:\w{{1,12}}:)?(?:{tag})>", rf"</(?:\w{{1,12}}:)?(?:{tag})>") for tag in _TAGS),  # most; Seed
    (r"\[think\]", r"\[/think\]"),  # Magistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?", _FINAL_CHANNEL),  # gpt-oss
    (r"\A(?-i:analysis(?=[A-Z]))", "assistantfinal"),  # gpt-oss, from a server that drops special tokens
    (r"<\|channel>(?:thought)?", r"<channel\|>"),  # Gemma
    ("<unused94>(?:thought)?", "<unused95>"),  # MedGemma
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"\AHere are my reasoning steps:(?=.*\[begin final response\])", r"\[begin final response\]"),  # Apriel
    (r"\AHere is my thought process:(?=.*Here is my response:)", "Here is my response:"),  # Granite
    (r"\AThinking\.\.\.\n", r"\.\.\.done thinking\."),  # Ollama's command line
]
# The look-ahead passes quickly over text where no mark can start.
_MARK = re.compile(
    r"(?=[<\[◁.]|assistantf|here |\A)(?:"
    + "|".join(f"({opens})|({closes})" for opens, closes in _MARKS)
    + ")",
    re.IGNORECASE | re.DOTALL,
)


def split_reasoning(text: str) -> tuple[str, str | None]:
    """The answer text, and the reasoning if there is any. Text with no marks comes back unchanged.

    A block ends only at its own closing mark, or with the reply. A closing mark with no opening one
    makes all before it reasoning, because some chat templates put the opening mark in the prompt.
    A mark inside a JSON string is only text.
    """
    answer: list[str] = []
    reasoning: list[str] = []
    inside, start = None, 0
    spans = (range(each.start, each.end) for each in documents(text) if each.value is not None)
    span = range(0)
    for mark in _MARK.finditer(text):
        while span.stop <= mark.start():
            span = next(spans, range(len(text), len(text) + 1))
        kind, closes = divmod((mark.lastindex or 0) - 1, 2)
        if inside not in (None, kind) or (inside is None and mark.start() in span):
            continue
        (answer if inside is None else reasoning).append(text[start : mark.start()])
        if closes and inside is None:
            reasoning += answer
            answer = []
        inside, start = None if closes else kind, mark.end()
    if start == 0:
        return text, None
    (answer if inside is None else reasoning).append(text[start:])
    return _joined(answer), _joined(reasoning) or None


def _joined(parts: list[str]) -> str:
    return "\n".join(part.strip() for part in parts if part.strip())
