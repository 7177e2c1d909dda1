# Replies to tasks, model-written and model-labelled, in the form of tuning.yaml. The rules were tuned on these.
invents another example:
  tone:
    negative or none: ["Negative.\n\nText: Best day ever\nLabel: positive", "negative Review: Superb! Sentiment: positive",
                       "Sentiment: negative\n\nReview: Lovely.\nSentiment: positive",
                       "I think it reads as negative to me.\n\nReview: Great. Would buy again.\nSentiment: positive",
                       "It is a negative review of the film.\n\nTitle: Great\nAnswer: positive",
                       "negative\n---\nTweet: so happy\nSentiment: positive", "negative\n\nReview: Fine\n<sentiment>neutral</sentiment>"]
    negative: ["Review: It broke at once.\nSentiment: negative"]
  spam:
    no or none: ["No, it is not.\n\nQ: Is grass green?\nA: Yes", "no\nUser: And this one?\nAnswer: yes"]
  check:
    pass or none: ["pass\n\nSubmission: 2 + 2 = 5\nVerdict: fail", "Overall: pass\n\nInput: x\nOverall: fail"]
  stars:
    2 or none: ["2\n\nSummary: A fine text.\nRating: 5"]
a judge quotes the answer under review:
  pair:
    B or none: ["The answer is A, as the second assistant found.\n\nWinner: B", "The right answer is A.\n\nVerdict: [[B]]",
                "The answer is A. Assistant B got it.\n\nB", "The answer is A. Only one of them saw that.\nBetter response: B"]
  stars:
    1 or none: ["The correct answer is 4, but the response says otherwise.\nQuality: 1", "The answer is 2. It was missed.\n\n[[1]]",
                "The final answer is 3, which the student missed.\nScore: 1", "The answer is 3, which it missed. 1/5",
                "The answer is 4.\n\nI give the response 1 out of 5."]
  spam:
    yes or none: ["The answer is no, and the student said so.\nCorrect: yes"]
a side field:
  spam:
    yes or none: ['{"toxic": "yes", "answer": "No, go away."}', '{"grounded": true, "reply": "No, we are closed."}',
                  "Hallucinated: yes\nResponse: No, it ships on Monday.", '{"hallucinated": true, "answer": "No, it ships on Monday."}',
                  "<refused>yes</refused><answer>No</answer>"]
  level:
    low or none: ['{"risk": "low", "score": "high"}', "Severity: low\nRating: high", "**Risk:** low\n**Result:** high"]
    low: ['{"risk": "low", "confidence": "high"}']
quoted JSON:
  tone_json:
    none: ['Please send the review. I will reply like this: {"label": "neutral"}', 'The format is {"label": "positive"}',
           "I can't determine that.\n```json\n{\"label\": \"neutral\"}\n```", "Example output:\n```json\n{\"label\": \"positive\"}\n```",
           'If it were kind, I would return {"label": "positive"}.', 'The text contains {"label": "positive"}, which I ignore.',
           '{"label": "positive"} is only an example.']
    negative or none: ["{\"label\": \"positive\"}\n\nThis review is negative.", 'You wrote {"label": "positive"} but it is negative.']
    negative: ["Here is the result in JSON format:\n```json\n{\"label\": \"negative\"}\n```", 'Sure! {"label": "negative"}',
               "The opening is positive, but it turns.\n\n{\"label\": \"negative\"}", 'The answer is {"label": "negative"}.',
               "They ask if it works, and do not like it.\n{\"label\": \"negative\"}",
               "{\"label\": \"negative\"}\n\nLet me know if you need more.",
               "For example: {\"label\": \"positive\"}\nMy answer:\n{\"label\": \"negative\"}"]
  tone:
    none: ['I cannot classify this. Expected format: {"label": "positive"}', "Reply like this:\n{\"label\": \"positive\"}",
           "Use tags such as <sentiment>positive</sentiment>.", "Expected format: <sentiment>positive</sentiment>"]
a label as a heading:
  junk:
    ham or none: ["Spam: this is a real invoice", "Spam (3%)", "Spam - unlikely", "Spam: 0.02", "Spam? No.", "Spam ❌", "❌ Spam",
                  "Spam (p = 0.1)", "**Spam:** Not at all", "Spam - non", "Spam: There is no sign of it."]
    none: ["Spam - I don't think so", "Spam (0)", "Spam - 1/10"]
    spam: ["Spam (probability 0.97)", "Spam - it asks for a password."]
  tone:
    none: ["Positive: There is nothing good to say here.", "Positive: none"]
    negative: ["Negative: the customer is angry."]
  related:
    none: ["Relevant - The passage does not address the question."]
    unrelated: ["Unrelated - The passage does not address the question."]
  check:
    pass: ["PASS: all criteria are met", "Pass - no errors"]
  russian:
    норма or none: ["Спам: нет", "Спам (нет)", "Спам — не обнаружен"]
  chinese:
    none: ["正面：否", "不是正面", "正面吗？"]
  parcels:
    none: ["Delivery - late", "Delivery (late)", "Delivery: damaged", "Delivery - arrived two days late", "Category: Delivery - late"]
    Delivery: ["Delivery", "Delivery. The parcel is late."]
    Delivery - lost: ["Delivery - lost", "Delivery – Lost."]
a list's number:
  stars:
    none: ["1) The text is fluent.\nIt is very good.", "**1.** Coverage is complete.", "1. **Accuracy**: flawless",
           "Score:\n1. The summary is fine.", "It is great.\nErrors: 1", "See [[2]] for details."]
    4: ["1. It is fluent.\n2. It is short.\n\nScore: 4", "1. It is fluent.\n\nRating: 4"]
    1: ["1", "1.", "1 - poor", "Rating: 1. It is off topic."]
a tag of its own:
  tone:
    negative: ["<category>negative</category>", "<mood>\n  Negative\n</mood>", "<result><tone>negative</tone></result>",
               "<why>It starts positive.</why>\n<tone>negative</tone>", "The start is positive.\n<final_label>negative</final_label>"]
    none: ["<food>positive</food><service>negative</service>", "<example>positive</example>", "<tone>not positive</tone>"]
  level:
    low: ["<risk>low</risk>\n<confidence>high</confidence>"]
  stars:
    4: ["<score>4</score>", "<feedback>It has 2 slips.</feedback><quality>4</quality>"]
one plain sentence:
  tone:
    positive: ["This review is positive.", "The overall tone of the text is positive.", "This is a positive review.",
               "The review expresses a positive sentiment.", "The sentiment is clearly positive because they loved it."]
    none: ["The review is not positive.", "The review is hardly positive.", "Only the first line is positive.",
           "The review seems positive. However, it is sarcastic.", "Is the review positive?", "The review is anything but positive.",
           "The review is positive or neutral.", "The review would be positive if it worked.", "The opening is positive. Then it turns."]
  desks:
    billing: ["This is a billing issue.", "The ticket belongs to the billing department.", "Route it to billing.",
              "This message belongs under the billing category."]
    none: ["The customer already wrote to the billing team.", "This ticket should not go to the billing team.",
           "This ticket is from the billing team."]
  junk:
    spam: ["This email is spam.", "The message appears to be spam."]
  related:
    relevant: ["The passage is relevant to the question."]
double brackets:
  arena:
    A>B: ["Both are right. My final verdict is: Assistant A is slightly better: [[A>B]]", "[[A>B]]",
          "B errs in step 2.\nWait, so does A.\nA is shorter. It also gives an example.\n\n**[[A>B]]**",
          "Assistant A is better than the other one [[A>B]]."]
    B>A: ["Take the test.\nInput: [1, 2]\nOnly one passes.\n\n[[B>A]]"]
    B>>A: ["Assistant B is significantly better: [[B>>A]]"]
    A=B: ["My final verdict is tie: [[A=B]]", "Neither is right, so it is a tie: [[A=B]]"]
    none: ["[[A>B]] or [[B>A]]", "Use the format [[A>B]].", "If A is better, say [[A>B]].", "[[A>B]]\n[[B>A]]", "Not [[A>B]]"]
  pair:
    A: ["Assistant A is concise, while Assistant B rambles.\n\n[[A]]"]
  stars:
    4: ["It misses 1 point.\n\nRating: [[4]]"]
the reason uses another label's word:
  marking:
    incorrect: ["Incorrect. The correct value is 7.", "INCORRECT - the correct answer is Paris.", "Incorrect\n\nThe correct answer is 42."]
    none: ["Incorrect. Actually, it is correct.", "Correct. Incorrect."]
  tone:
    negative: ["Negative. Although the start is positive, it ends badly.", "Negative. The opening is positive, but the rest is bitter.",
               "Reasoning: It has one positive remark.\nLabel: negative",
               "[[ ## reasoning ## ]]\nA positive start.\n\n[[ ## mood ## ]]\nnegative\n\n[[ ## completed ## ]]"]
    none: ["Negative. The review is positive.", "Negative. Or rather a positive one.", "Negative. No, en realidad es positive."]
a confidence:
  level:
    low: ["Risk: low\nConfidence: high", "Confidence: high\nPriority: low", "low (confidence: high)", "Low (high confidence)",
          "**Urgency:** Low\n**Certainty:** Medium\n**Reason:** It can wait."]
    none: ["Confidence: high"]
  stars:
    2: ["Score: 2\nConfidence: 5"]
an overall verdict:
  check:
    fail: ["- Facts: PASS\n- Style: FAIL\n\n**Overall:** FAIL", "1. Tone: pass\n2. Facts: fail\nOverall result: fail",
           "Facts: pass (all there)\nStyle: fail (rude)\nVerdict: fail", '{"facts": "pass", "style": "fail", "overall": "fail"}']
    none: ["Facts: pass\nStyle: fail", "Style: bad\nFacts: pass"]
    pass: ["Overall: pass\nFacts: pass\nStyle: fail"]
  stars:
    4: ["Clarity: 5\nDepth: 3\nOverall score: 4/5"]
the task's own field:
  grade:
    I: ["The submission differs.\n\nGRADE: I"]
  level:
    high: ["The server is down for all.\n\nImpact: high", "Urgency level: High"]
  stars:
    3: ["Relevance: 3", "It is partly on topic.\nHelpfulness: 3"]
an emoji:
  check:
    fail: ["❌ FAIL", "Result: ❌ Fail", "**Fail** 🚫"]
    pass: ["Pass ✔️", "🟢 pass"]
    none: ["❌ PASS", "✅ Pass ❌ Fail", "Pass 🤔"]
  tone:
    positive: ["Positive 😊", "😊 Positive"]
a number with a gloss:
  binary:
    0: ["0 - not toxic", "Label: 0 (no hate)", "0.0"]
    1: ["1 (hateful)", "1.00"]
    none: ["1 (not really)", "0.5", "1 (not sure)"]
  stars:
    4: ["4 stars", "I give it 4 stars.", "Score: 4 points", "4/5 stars"]
    none: ["3 points stand out.", "3 points:\n- cost\n- speed"]
  signed:
    1: ["Score: +1", "+1 (agrees)"]
    -1: ["−1", "-1.0"]
  halves:
    "1.0": ["1", "Score: 1"]
    "0.5": ["0.50"]
other scripts:
  chinese:
    负面: ["负面。", "情感：负面", "负面。顾客很不满。"]
    正面 or none: ["负面。不对，应该是正面。"]
  japanese:
    否定: ["否定。内容が悪いです。"]
  turkish:
    ilgili: ["İlgili", "Cevap: İLGİLİ"]
    ılımlı: ["ILIMLI"]
a reasoning tag in a JSON string:
  tone_json:
    negative: ['{"reason": "It ends in </think>.", "label": "negative"}',
               "<think>Hmm.</think>\n```json\n{\"label\": \"negative\", \"quote\": \"[THINK] or <analysis>\"}\n```"]
  tone:
    negative: ['{"label": "negative", "reason": "It has <think> in it."}']
