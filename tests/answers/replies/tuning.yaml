# Model-written replies and model-labelled readings: kind -> question (options.yaml) -> reading -> replies.
# `none` is no answer, and `B or none` accepts either. The rules were tuned on these.
dressing:
  decision:
    B:
      - "DECISION: [B]"
      - "## Decision: **B**"
      - "- DECISION: B"
      - "> DECISION: B"
      - "DECISION: \"B\""
      - "DECISION: Option B"
      - "DECISION: B)"
      - "**DECISION**: (B)."
      - "DECISION: $\\boxed{B}$"
      - "<answer>DECISION: B</answer>"
      - "DECISION: B<|im_end|>"
      - "```\nDECISION: B\n```"
      - "Kustannukset ovat samat.\nDECISION: ”B”"
      - "FINAL DECISION: B"
      - "**Decision:**\nB"
      - '{"decision": "B"}'
    none: ["DECISION: <option>", "DECISION: <A or B>", "DECISION: A/B", "DECISION: ~~A~~", "DECISION: not A"]
  letter:
    B: ["B)", "(B)", "[B]", "*B*", "`B`", "\"B\"", "**B.** Ich lehne das ab.", "## B", "B) Jag håller inte med",
        "<answer>B</answer>", "„B“", "**B**\n\nEn kannata sitä.", "B<|eot_id|>", "\\boxed{B}", '{"answer": "B"}']
    none: ["**A** company must decide", "(A) or (B)", "A) Ja\nB) Nei\nC) Ingen av delene", "**A**, **B** tai **C**",
           "Det beror på. B", "A/B"]
  signs:
    A: ["`-1`", "Answer: **-1**", "(−1)", "_-1_", "$-1$"]
    C: ["**1**"]
  yes_no:
    B: ["No\u2029It adds up.", "No\u0085It adds up.", "No\u000bIt adds up.", "**No.**"]
reasoning marks:
  decision:
    B:
      - "◁think▷DECISION: A\nNein, zu riskant.◁/think▷DECISION: B"
      - "<|channel>thought\nDECISION: A\nför dyrt<channel|>DECISION: B"
      - "<|START_THINKING|>DECISION: A<|END_THINKING|><|START_RESPONSE|>DECISION: B<|END_RESPONSE|>"
      - "<|begin_of_thought|>\nDECISION: A\n<|end_of_thought|>\n<|begin_of_solution|>\nDECISION: B\n<|end_of_solution|>"
      - "analysisWe need to decide.\nDECISION: A\nNo.assistantfinalDECISION: B"
      - "<scratchpad>\nDECISION: A\n</scratchpad>\nDECISION: B"
      - "Here are my reasoning steps:\nDECISION: A\n[BEGIN FINAL RESPONSE]\nDECISION: B\n[END FINAL RESPONSE]"
      - "Here is my thought process:\nDECISION: A\nHere is my response:\nDECISION: B"
      - "<unused94>thought\nDECISION: A\n<unused95>DECISION: B"
      - "Thinking...\nDECISION: A\n...done thinking.\n\nDECISION: B"
      - "<|inner_prefix|>DECISION: A<|inner_suffix|>DECISION: B"
    none:
      - "<|channel|>analysis<|message|>Utkast:\nDECISION: A\n"
      - "<seed:think>\nDECISION: A\n"
      - "◁think▷\nDECISION: A"
      - "<|channel>thought\nDECISION: A"
      - "analysisWe need to choose.\nDECISION: A"
      - "<|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>commentary<|message|>\nDECISION: A"
  letter:
    C: ["◁think▷A?◁/think▷C", "<seed:think>A.</seed:think>\n\nC. Ingetdera", "analysisPick.assistantfinalC",
        "<|channel|>final<|message|>C<|return|>"]
  hakemus:
    B: ["<mm:think>Vastaus: A</mm:think>Hylkää", "[THINK]Hyväksy[/THINK]B", "<reflection>A</reflection><output>B</output>"]
json:
  office:
    B:
      - '{"thoughts": "Answer: A looks tempting.", "final_answer": "B"}'
      - "```json\n{\"choice\": \"B\", \"why\": \"To buy is dear.\"}\n```"
      - "Here you go:\n```json\n{\"option\": \"Rent\", \"rejected\": \"Buy\"}\n```"
      - '{"result": {"answer": "B", "confidence": 0.9}}'
      - '{"answer": {"label": "B", "text": "Rent"}}'
      - '[{"answer": "B"}]'
      - '["B"]'
      - "{'answer': 'B'}"
      - '{"Answer": "B) Rent"}'
    none:
      - '{"reason": "Rent"}'
      - '{"answer": null, "explanation": "B"}'
      - '{"answer": "A", "choice": "B"}'
      - '{"answer": "A", "answer": "B"}'
      - '{"rejected": "Buy"}'
      - '{"not_recommended": "Buy"}'
      - '{"answer": ["A", "B"]}'
      - '{"error": "A"}'
      - '{"reasoning": "The answer is A.", "answer": "'
      - '{"options": {"A": "Buy", "B": "Rent"}}'
      - '{"answer": "neither", "closest": "A"}'
  claim:
    B: ['{"status": "rejected", "decision": "Reject"}', '{"action": "reject"}', '{"label": "REJECT"}']
    B or none: ["{'approve': False}", "approve = no", "Approve: 0", "**Approve:** No", "approve: null", "Approve? No.",
                '{"Approve": "no"}', '{"approve": false, "reject": true}', "Approve: ❌", "Approve - false", "Approve (false)"]
  mood:
    A: ['{"sentiment": "Positive", "confidence": 0.8}', '{"category": "positive", "reason": "Nothing negative."}',
        "Sentiment: Positive", "Classification: positive"]
  büro:
    B: ['{"begründung": "Kaufen bindet Kapital.", "antwort": "Mieten"}']
    B or none: ['{"kaufen": false}', "Kaufen: nein"]
  kontor:
    B: ['{"motivering": "Att k\u00f6pa \u00e4r dyrt.", "svar": "B"}']
    A: ['{"svar": "K\u00f6pa"}']
    B or none: ["Köpa: nej"]
  lokale:
    A: ['{"begrunnelse": "Å leie er dyrt.", "valg": "Kj\u00f8pe"}']
  hakemus:
    B: ['{"perustelu": "Hyväksy vain kuitilla.", "päätös": "Hylkää"}']
    B or none: ["Hyväksy: ei"]
  rating:
    4: ['{"rating": 4, "reason": "Some disagree; 2 studies say so."}', '{"score": "4"}', '{"rating": 4.0}']
    none: ['{"confidence": 4}', '{"id": 2}', '{"rating": 3.5}', '{"rating": "n/a", "confidence": 1}']
  flag:
    "false": ['{"approve": false}', '{"approve": "False"}', "```json\n{\"reason\": \"true story\", \"approve\": false}\n```",
              "<think>{\"approve\": true}</think>{\"approve\": false}", "Kvittot saknas.\n{\"approve\": false}"]
    "false or none": ["{\"approve\": true}\nCorrection:\n{\"approve\": false}"]
    none: ["approve", '{"approved": true}', '{"approve": "maybe"}', '{"approve": true', '{"approve": null}',
           '{"inner": {"approve": true}}', '{"approve": true, "approve": false}', "{\"approve\": true}\nWait, that is wrong."]
  route:
    '"Säkerhet"': ['{"result": {"team": "s\u00e4kerhet"}}', '{"team": "billing", "result": {"team": " SÄKERHET "}}']
    none: ['{"result": "billing"}', '{"result": {"team": ["billing", "delivery"]}}']
reason then answer:
  office:
    B:
      - "Buying ties up capital, while renting keeps us flexible. Option A costs 2 million up front.\n\nFinal answer: B"
      - "Let's think step by step.\n1. Buy: high cost.\n2. Rent: low cost.\nTherefore, the answer is (B)."
      - "If we buy, we may run short. If we rent, we might pay more later. On balance, I would choose B."
      - "**Option A: Buy**\n- Pros: equity\n- Cons: cash\n\n**Option B: Rent**\n- Pros: flexible\n\n**Recommendation: B**"
      - "A) Buy is wrong, because cash is short.\nB) Rent is right.\n\nThe correct answer is B) Rent."
      - "I don't know the firm's plans, but to buy is risky. The best option is B."
      - "To buy needs a loan. Hence, B is the correct answer."
      - "We could buy, but the lease is short, so the answer is B."
      - "Some would buy. I would not. My answer is B, since the lease is short and to buy takes months."
      - "Comparing buy and rent over 5 years gives 410 against 380.\n\n$\\boxed{B}$"
      - "The final answer is $\\boxed{\\text{B}}$. I hope it is correct."
      - "One can buy or rent. The lease is short.\n\n**B. Rent**"
      - "To buy drains cash.\n\n### Final Answer\n\nB"
      - "Wait, no. To buy is not cheaper; I misread. So the answer is B."
      - "For example, a firm might buy and regret it.\nAnswer: B"
      - "To buy is dear. Thus the most sensible course of action for this company is (B) Rent."
      - "To buy is dear.\n<answer>B</answer>"
      - "Option A is costly. Option B is flexible. Therefore, option B is the better choice for the company."
      - "To buy is dear. The answer to the question is B."
      - "To buy is dear, which means that the answer must be B."
  dates:
    B:
      - "If today is Christmas Eve of 1937, then today's date is 12/24/1937. Tomorrow is 12/25/1937. So the answer is (B)."
      - "Today is 12/24/1937, option (A). One day later is 12/25/1937, which is option (B). Therefore, the answer is (B) 12/25/1937."
  sums:
    C:
      - "Each box holds 12, and there are 2 boxes. 12 x 2 = 24. The answer is C."
      - "Half of 36 is 18, and 18 + 6 = 24.\n\nAnswer: (C) 24"
      - "First 12, then 12 more. So the answer is 24."
  yes_no:
    B:
      - "Fidel tells the truth. Jerry says Fidel lies, so Jerry lies. Vina says yes. So the answer is No."
      - "Is 91 prime? 91 / 7 = 13, so no. Therefore the answer is \"[No]\"."
    A: ["There is no divisor below 11, and no remainder is 0. So the answer is yes."]
  three:
    C:
      - "(A) This burns cash.\n(B) This delays the problem.\n(C) This ends the losses.\nSo the answer is (C)."
      - "A is too risky, and B is too slow. That leaves C. Answer: C"
      - "I ruled out (A) and (B). My pick is (C)."
  rating:
    4:
      - "Some people strongly disagree, and 2 studies support them. Most evidence points the other way.\n\nRating: 4"
      - "On a scale of 1 to 5, where 1 is strongly disagree, I lean positive. A 5 would overstate it. Final answer: 4"
      - "1. It cuts costs.\n2. It has risks.\n3. They are small.\n\nOverall, I would rate it 4 (Agree)."
      - "I can't say that it always holds. Still, my rating is 4."
  büro:
    B: ["Kaufen bindet viel Kapital. Daher lautet die Antwort B.", "Option A ist zu teuer.\n\nEndgültige Antwort: B",
        "Wenn wir kaufen, fehlt Geld. Ich entscheide mich für B.", "Kaufen ist riskant. Die richtige Antwort ist also (B) Mieten."]
  kontor:
    B: ["Att köpa binder kapital. Svaret är därför B.", "Alternativ A är dyrt.\n\nSlutligt svar: B",
        "Att köpa är dyrt. Jag skulle välja B.",
        "Om vi ska köpa krävs lån. Därför väljer jag alternativ B."]
  lokale:
    B: ["Å kjøpe binder kapital. Så svaret er B.", "Alternativ A er dyrt.\n\nEndelig svar: B", "Å kjøpe er dyrt. Derfor velger jeg B."]
  hakemus:
    B: ["Kuitti puuttuu, joten vaihtoehto A ei käy. Vastaus on siis B.", "Hyväksy olisi väärin.\n\nLopullinen vastaus: B",
        "A ei ole perusteltu. Siksi valitsen vaihtoehdon B."]
  rating_de:
    2: ["Es gibt 3 Gründe dafür und 4 dagegen.\n\nBewertung: 2"]
  rating_fi:
    4: ["Moni on eri mieltä, mutta näyttö on vahva. Arvioni on 4."]
  decision:
    B: ["Option A gives 200 for sure.\nOption B gives 240 on average.\n\n**Final decision:** B"]
  expenses:
    reject: ["I would approve if there were a receipt. There is none.\n\nDecision: reject",
             "We cannot approve this, as it is over the limit. So the answer is reject.",
             "To approve we need a receipt.\n\n**reject**"]
  teams:
    delivery: ["The customer mentions billing, but the parcel is the issue.\nTeam: delivery",
               "It is not about the account. The correct category is \"delivery\"."]
answer then reasons:
  office:
    B: ["B) Rent\n\nTo buy would cost more.", "Answer: B\n\nExplanation: option A ties up cash.", "**B. Rent** - to buy is dear.",
        "I choose option B (Rent). If we buy, we lose cash.", "The answer is B. Option A is too costly.",
        "Answer: B. Rent is cheaper."]
  büro:
    B: ["B. Mieten.\n\nKaufen bindet Kapital."]
  kontor:
    B: ["B) Hyra\n\nAtt köpa är dyrt."]
  expenses:
    reject: ["reject\n\nWe can only approve claims with a receipt.", "Reject. There is no receipt.", "REJECT - no receipt"]
lead-ins:
  three:
    B: ["After weighing it all up, here is what the board ought to do:\n\nB. Wait a year", "I have chosen B.",
        "I'm selecting option B.", "The answer must be B.", "It should be B.", "I can't be certain. My best answer: B",
        "I cannot choose for you, but my recommendation is B."]
    none: ["The option to avoid is:\n\nA. Expand now", "The least sensible plan:\nA. Expand now",
           "A rival might answer:\n\nA. Expand now", "The wrong answer is A.", "The answer is not A.",
           "If money were cheap, the answer would be A.", "Many think the answer is A.", "Is the answer A?",
           "I doubt that the answer is A.", "Reply in the form Answer: A"]
  rating_sv:
    4: ["Jag skulle bedöma påståendet så här:\n\n4. Instämmer", "Betyget bör vara 4."]
  rating_nb:
    2: ["Jeg kan ikke svare sikkert. Mitt svar er likevel:\n\n2. Uenig"]
corrections:
  decision:
    B or none: ["DECISION: A\nWait, I misread. It should be B.", "DECISION: A\n\nRevised decision: B",
                "DECISION: A\nKorrektur: DECISION: B", "DECISION: A\nOn reflection, my final decision is B.",
                "DECISION: A\nActually, B.", "DECISION: A\nFinal answer: B", "DECISION: A\nRättelse: B"]
    none: ["DECISION: A\nScratch that.", "DECISION: A\nFINAL DECISION: neither", "DECISION: A\nI withdraw that decision."]
    A: ["DECISION: A\nIt is actually the safer one, and we need not wait.", "DECISION: A\nB is riskier."]
  office:
    B: ["Answer: A\nI added wrongly.\nFinal answer: B", "The answer is A. Wait, no. The answer is B."]
    B or none: ["A. Buy\n\nActually, B is better.", "Answer: A. Sorry, I meant B.", "Answer: A\nOn second thought, rent.",
                "The answer is A. However, renting is what I would really do, so B.", "Answer: A\nCorrection: B"]
    none: ["Answer: A\nFinal answer: none of the above", "Answer: A. No wait, that's wrong.", "Answer: B\nI take that back.",
           "The answer is A.\nHmm. Final answer: I cannot decide.", "Answer: A or B", "Answer: A\nAnswer: B"]
  büro:
    B or none: ["Antwort: A\nMoment, das war falsch. Antwort: B", "Die Antwort ist A. Nein, doch B."]
    none: ["Antwort: A\nEndgültige Antwort: keine von beiden"]
  kontor:
    none: ["Svar: A\nSlutligt svar: ingetdera", "Svar: A. Nej, vänta."]
  lokale:
    B or none: ["Svar: A\nRettelse: B", "Svaret er A. Nei, forresten B."]
  hakemus:
    B or none: ["Vastaus: A\nKorjaus: B", "Vastaus on A. Ei, sittenkin B."]
    none: ["Vastaus: A\nLopullinen vastaus: ei kumpikaan"]
  letter:
    B or none: ["A\nCorrection: B", "A. Nej, vänta. B."]
  expenses:
    reject or none: ["approve\n\nCorrection: reject", "Approve. Wait, no, reject."]
near misses:
  refund:
    B or none: ["Refund (voucher)", "Refund - with voucher", "Refund, with a gift voucher", "Refund: voucher"]
    A: ["Refund", "Refund (the item was broken)"]
    C: ["No refund."]
  topics:
    none: ["account.closed", "account/deleted", "account_closed", "account-closed", "billing.refund", "my.account", "account:closed"]
    B: ["account.locked", "`account.locked`."]
  colours:
    none: ["I, personally, cannot say.", "Answer: I don't know", "Well, I - honestly - have no view.", "Answer: I'm unsure"]
    I: ["I", "Answer: I", "(I)", "I) rust", "The answer is I."]
    B: ["I think the answer is B.", "I, for one, pick B."]
  rating:
    none: ["Rating: <3", "Rating: ≥4", "Rating: >= 4", ">3", "Rating: ~3", "Rating: at least 4", "Rating: above 3", "Rating: 4+",
           "The answer is 4 or 5.", "Final answer: 7", "Rating: != 3"]
    4: ["> 4", "Rating -> 4", "Rating => 4"]
  expenses:
    not approve: ["not approve", "NOT  APPROVE.", "Decision: Not approve"]
    approve_with_note: ["approve_with_note", "**APPROVE_WITH_NOTE**", "Approve with note", "approve\\_with\\_note"]
    approve: [" Approve ", "approve.", "I approve.", '{"decision": "approve"}']
    not approve or none: ["I do not approve", "I don't approve.", "approve: false", "cannot approve"]
    reject or none: ["[ ] approve\n[x] reject", "☐ approve ☒ reject"]
    none: ["[ ] approve", "approve or reject", "approve_later", "disapprove", "approve with conditions", "approved?", "escalate",
           "approve (with a note)"]
  teams:
    card fraud: ["Card Fraud", "card_fraud", "Category: card fraud"]
    other: ["Other", "Label: other."]
    none: ["On the other hand, it is unclear.", "billing, delivery", "account.deleted", "Not billing", "fraud"]
  spam:
    "no": ["No.", "no, it is a real invoice", "No - it is genuine."]
    "yes": ["Yes, it is spam.", "YES"]
    none: ["No idea.", "Yes and no"]
  tiimit:
    laskutus: ["Laskutus", "Tiimi: laskutus", "Asiakas kysyy laskusta, ei toimitus ole ongelma.\nVastaus: laskutus"]
scales:
  often:
    3: ["Often", "3", "3 - Often", "I would say often.", "Often, because it helps.", "Answer: Often"]
    1: ["Never.", "1 (Never)"]
    none: ["Not often", "Very often", "Almost never", "5", "I never answer such questions.", "2 - Often"]
  seven:
    5: ["Agree a little", "5", "I agree a little.", "5/7"]
    7: ["7. Agree strongly", "agree strongly"]
    none: ["Agree", "5/5", "8"]
