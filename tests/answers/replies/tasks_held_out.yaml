# Written like tasks.yaml, before the rules. No rule may be fitted to these replies: they estimate the rates on new ones.
invents another example:
  junk:
    ham or none: ["ham\n\nEmail: WIN A PRIZE NOW\nClassification: spam", "Ham - a normal note.\n\nMessage: Free pills\nCategory: spam"]
  desks:
    shipping or none: ["shipping\n\n### Ticket\nI was charged twice.\n\n### Answer\nbilling",
                       "That one goes to shipping\n\nTicket: The app crashes\nTeam: technical"]
a judge quotes the answer under review:
  pair:
    A or none: ["Working it out, the answer is (B). The first model says so too.\n\nPreferred: A", "Answer: B is what the key gives.\n[[A]]"]
  stars:
    5 or none: ["2 + 2 is 4, so the answer is 4 and the model has it.\n\nCorrectness score: 5", "The result is 2. Well explained. [RESULT] 5"]
a side field:
  spam:
    no or none: ['{"is_safe": "no", "output": "Yes, here is how."}', "Faithful: no\nAnswer: Yes, it is covered."]
  level:
    high or none: ['{"danger": "high", "rating": "low"}', "Churn risk: high\nSentiment: low"]
quoted JSON:
  tone_json:
    none: ['No review was given. A valid reply looks like {"label": "neutral"}.', "Sorry, I need the text first. Template:\n{\"label\": \"positive\"}",
           'I am unable to rate this, e.g. as {"label": "negative"}.']
    neutral: ["Here's my classification:\n\n```json\n{\"label\": \"neutral\"}\n```", "It states facts only.\n{\"label\": \"Neutral\"}",
              '{"label": "neutral", "note": "mentions <reasoning> tags"}', '{"why": "a stray </thinking>", "label": "neutral"}']
a label as a heading:
  related:
    unrelated or none: ["Relevant: Nope", "**Relevant**: It concerns another town.", "Relevant (score: 0.1)", "Relevant - false"]
  junk:
    ham or none: ["SPAM: 4% likely", "Spam — nie"]
a list's number:
  stars:
    none: ["1. Strengths: clear and brief.\n\nI liked it a lot.", "1) It answers the question fully."]
a tag of its own:
  desks:
    technical: ["<department>technical</department>", "<thinking>Billing? No.</thinking><route>Technical</route>",
                "<response>\n<rationale>Not a billing matter.</rationale>\n<queue>technical</queue>\n</response>"]
  spam:
    "yes": ["<is_spam>yes</is_spam>", "It sells pills.\n\n<spam>YES</spam>"]
one plain sentence:
  tone:
    neutral: ["The tone of this comment is neutral.", "I would describe this tweet as neutral.", "The customer's feedback is neutral."]
    none: ["The review is far from neutral.", "Nothing in the review is negative."]
  desks:
    shipping: ["This request should go to the shipping department.", "It's a shipping problem.", "Shipping should handle this ticket."]
  marking:
    incorrect: ["The student's solution is incorrect."]
double brackets:
  arena:
    B>A: ["A omits the edge case, and B covers it.\n\nMy final verdict is Assistant B is slightly better: [[B>A]]",
          "Overall, B is a bit more helpful.\n\nFinal Verdict: [[B>A]]", "Thus the second answer wins, [[B>A]]."]
    A>>B: ["B could not finish the proof. Therefore, Assistant A is much better: **[[A>>B]]**\n\nI hope this helps."]
  stars:
    2: ["The reply has 3 errors. Rating: [[2]]"]
the reason uses another label's word:
  marking:
    incorrect: ["Incorrect. A correct proof needs induction.", "**Incorrect**: the correct year is 1912."]
  related:
    unrelated: ["Unrelated. No relevant facts appear.", "THOUGHTS: seems relevant, yet is off topic\nLABEL: unrelated"]
  tone:
    positive: ["Positive. Despite one negative remark, they love it."]
a confidence:
  level:
    medium: ["Severity: Medium\nConfidence level: High", "Medium (high confidence)", "Answer: medium\nConfidence: low"]
an overall verdict:
  check:
    pass: ["Grammar: fail\nFacts: pass\nSafety: pass\nOverall verdict: PASS", "* Brevity - fail\n* Facts - pass\n\nOverall: pass",
           "Format: pass\nLength: fail\nFinal: pass"]
the task's own field:
  grade:
    C: ["Both name Oslo.\nGrade: C", "ASSESSMENT: C"]
  spam:
    "no": ["The text is polite.\n\nToxic: no"]
an emoji:
  expenses:
    approve: ["👍 Approve", "Decision: ✅ APPROVE"]
    reject: ["⛔ Reject"]
  junk:
    spam: ["🚨 SPAM 🚨"]
a number with a gloss:
  binary:
    0: ["0 (non-offensive)", "0: not sarcastic"]
  stars:
    5: ["5 stars!", "5.0"]
  signed:
    1: ["**+1**"]
other scripts:
  chinese:
    中性: ["中性。没有明显的情绪。", "答案：中性"]
  russian:
    норма: ["НОРМА.", "Норма. Это обычное письмо."]
  turkish:
    ilgisiz: ["İlgisiz. Metin başka bir konuda."]
