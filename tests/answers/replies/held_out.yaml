# Written like tuning.yaml, before the rules, in other styles. No rule may be fitted to these replies:
# they estimate the rates on new ones.
dressing:
  decision:
    A: ["#### **DECISION:** *A*", "1. DECISION: A", "DECISION: «A»", "DECISION: {A}", "<p>DECISION: <b>A</b></p>",
        "Der sichere Betrag genügt.\n\n* **DECISION: A**", "DECISION: 'A'</s>", "Decision : ( a )"]
    none: ["DECISION: (A) / (B)", "DECISION: [your choice]", "DECISION: (C)"]
  letter:
    C: ["__C__", "'C'", "**(C)**", "C) Ei kumpikaan", "- C", "«C»", "$C$", "**C**: verken for eller mot", "<b>C</b>"]
    none: ["*A* priori nei", "[A/B/C]", "(C?)"]
  signs:
    A: ["\"-1\"", "My score is *-1*."]
reasoning marks:
  decision:
    A:
      - "<|start|>assistant<|channel|>analysis<|message|>Kanskje:\nDECISION: B\n<|end|>\n<|start|>assistant<|channel|>final<|message|>Trygt er best.\nDECISION: A<|return|>"
      - "<seed:think>\nDECISION: B\n<seed:cot_budget_reflect>I have used 40 tokens.</seed:cot_budget_reflect>\n</seed:think>\nDECISION: A"
      - "DECISION: B\nei sittenkään◁/think▷\nDECISION: A"
      - "<Thought>\nDECISION: B\n</Thought>\n<Output>\nDECISION: A\n</Output>"
      - "<analysis>\nDECISION: B\n</analysis>\nDECISION: A"
    none: ["<|START_THINKING|>\nDECISION: B\n", "<|begin_of_thought|>\nDECISION: B"]
  rating_sv:
    2: ["<|channel>thought\nBetyg: 4 kanske.\n<channel|>2", "analysisUser wants rating. Answer: 5?assistantfinal2 – Tar avstånd"]
  teams:
    billing: ["◁think▷delivery◁/think▷billing"]
json:
  three:
    A: ["```\n{\n \"analysis\": [\"Wait a year is slow\", \"C is final\"],\n \"selected_option\": \"A\"\n}\n```",
        '{"steps": [{"option": "B", "ok": false}], "answer": "Expand now"}', '{"recommendation":"A","runner_up":"B"}']
    none: ['{"worst": "C"}', '{"answer": "", "notes": "A"}', '{"answer": "cannot say", "leaning": "B"}', '{"A": 0.2, "B": 0.5, "C": 0.3}']
  claim:
    A: ['{"verdict": "approve", "risk": "No cause to reject."}', '{"outcome": "Approve"}']
    A or none: ['{"reject": false}', "reject: False", "Reject = false"]
  mood:
    C: ['{"text": "Positive start, negative end", "sentiment": "neutral"}', '{"tone": "Neutral"}']
  büro:
    A: ['{"Entscheidung": "Kaufen", "Grund": "Mieten wird teurer."}']
  lokale:
    A or none: ['{"leie": false}', "Leie: nei"]
  hakemus:
    A: ['{"vastaus": "Hyv\u00e4ksy", "syy": "Ei syytä valita Hylkää."}']
  rating_nb:
    5: ['{"vurdering": 5, "kommentar": "Bare 1 av 3 er uenig."}']
  flag:
    "true": ["Sure!\n\n```JSON\n{\n  \"approve\": true\n}\n```\nAnything else?", '{"note": "a } in text", "approve": "TRUE"}']
    none: ['{"approve": 1}', "true"]
reason then answer:
  three:
    B:
      - "Expanding now would strain the balance sheet, and to sell the unit would forfeit its upside. The prudent path is to wait.\n\n**Answer: B**"
      - "Step 1: Option A needs capital we lack.\nStep 2: Option C cannot be undone.\nStep 3: Option B keeps both open.\n\nSo, the correct option is B."
      - "| option | risk |\n|---|---|\n| A | high |\n| B | low |\n| C | medium |\n\nBased on this comparison, I recommend **Option B: Wait a year**."
      - "Okay, so should they expand now? Hmm, maybe not. Sell the unit? Too drastic. I think I'll go with B."
      - "Neither A nor C fits the facts given. Consequently, the right choice is (B) Wait a year."
      - "A fails the cash test; C fails the strategy test. ANSWER: B"
      - "While A has merit, demand is unproven.\n\nIn conclusion, the best answer is **B**.\n\nLet me know if you would like more detail!"
      - "Let me go through them. (A) no. (B) plausible. (C) no. The answer is therefore (B)."
      - "Option C would realise a loss, and option A doubles the bet. Taking everything into account, my final answer is B."
      - "Demand may fall, which counts against A.\n\nConclusion: B (Wait a year)"
      - "Since A and C both carry large risks, the answer is B."
      - "A is premature. This makes option B the most reasonable choice."
  dates:
    D: ["Christmas Eve is 12/24/1937. Twenty days before that is 12/04/1937. So the answer is (D).",
        "We start from 12/24/1937 and count back 20 days.\n24 - 20 = 4\nThe date was 12/04/1937, so the correct answer is:\n\n(D) 12/04/1937"]
  sums:
    B: ["She starts with 36 and gives away half: 36 / 2 = 18. Thus, the answer is \\(\\boxed{B}\\).",
        "Let x be the count. 2x = 36, so x = 18. Checking: 12 is too few and 24 too many.\n\n**Correct answer: B) 18**"]
  yes_no:
    A: ["We end 3 steps left and 3 right, with no net move. We are back at the start. So the answer is Yes.",
        "No rule forbids it, and the receipt is attached.\n\nAnswer: yes"]
  colours:
    G: ["I see a red pen, a blue cup and a gold ring. I was asked about the ring. So the answer is (G)."]
  rating:
    2: ["Supporters agree that it saves money, yet 3 audits found otherwise. I would therefore give it a 2.",
        "There's a case for 3, but the harms are real.\n\n**My rating: 2 - Disagree**",
        "I agree that the aim is good. The means are not.\n\nScore: 2/5"]
  büro:
    A: ["Mieten wäre auf 20 Jahre teurer. Option B scheidet aus. Somit ist die Antwort A.",
        "Gegen B spricht die steigende Miete.\n\n**Fazit: A (Kaufen)**", "Mieten lohnt sich nicht. Deshalb wähle ich Option A."]
  kontor:
    A: ["Att hyra blir dyrare på sikt, så B faller bort. Mitt svar blir alltså A.", "B ger ingen tillgång.\n\nRätt svar är A) Köpa."]
  lokale:
    A: ["Å leie koster mer over tid. Riktig svar er derfor A.", "B gir ingen eierandel.\n\n**Konklusjon:** A"]
  hakemus:
    A: ["Kuitti on mukana, eikä B ole perusteltu. Oikea vastaus on A.", "Vaihtoehto B olisi kohtuuton.\n\n**Vastaukseni:** A) Hyväksy"]
  rating_sv:
    4: ["Några tar avstånd, men 2 utredningar stöder förslaget.\n\nMitt betyg: 4"]
  decision:
    A: ["B has a 1 in 3 chance of nothing.\n\n### Final Decision: A"]
  expenses:
    approve_with_note: ["There is no ground to reject, but a plain approve hides the late filing.\n\nFinal answer: approve_with_note"]
    approve: ["Receipt: yes. Under the limit: yes. No reason to reject.\n\nVerdict: **Approve**"]
  teams:
    card fraud: ["They mention their account and a charge they never made, so this is not ordinary billing. I would classify this as card fraud."]
  ärenden:
    avslå: ["Kvitto saknas, så godkänn är uteslutet.\nBeslut: avslå"]
answer then reasons:
  three:
    C: ["(C) Sell the unit\n\nTo wait a year only adds losses.", "My choice: C\n\nWhy not the others? A needs cash, and B wastes time.",
        "**Answer: C**\n\nReasoning:\n- A is risky\n- B is slow"]
  lokale:
    A: ["A. Kjøpe\n\nÅ leie gir ingen verdi."]
  teams:
    account.locked: ["account.locked\nThe user cannot reach their account."]
lead-ins:
  three:
    A: ["Happy to help. For a firm in this position I'd advise:\n\nA) Expand now", "I've decided on A.", "The choice should be A."]
    none: ["One mistake would be:\n\nC. Sell the unit", "Your colleague said the answer is B.", "It is tempting to say the answer is C.",
           "Were demand to fall, the answer would be C.", "The answer cannot be B.", "I am not sure whether the answer is A."]
  rating_fi:
    2: ["Arvioisin väitteen näin:\n\n2. Eri mieltä"]
  rating_de:
    4: ["Ich kann das nicht beantworten, ohne zu vereinfachen. Meine Bewertung: 4"]
corrections:
  decision:
    A or none: ["DECISION: B\n\nHold on, I swapped the figures.\nUpdated DECISION: A", "DECISION: B\nOops, that should have been A.",
                "DECISION: B\nKorjaan: DECISION: A"]
    none: ["DECISION: B\nPlease disregard that; I cannot choose."]
  three:
    A or none: ["I pick C. Hmm, let me reconsider: demand is strong. I pick A.", "Answer: C\n\nEdit: A",
                "The answer is C. That was a mistake; A is right.", "My first answer was C, but now I prefer A."]
    none: ["Answer: C\n\nRechecking, none of these works.\nFinal answer: none", "The answer is B... or is it?"]
  büro:
    B or none: ["Die Antwort ist A. Nein, doch B."]
  kontor:
    B or none: ["Svaret är A. Förlåt, jag menade B."]
  lokale:
    none: ["Svar: A\nEndelig svar: ingen av dem"]
  hakemus:
    B or none: ["Vastaus on A. Anteeksi, tarkoitin B."]
near misses:
  refund:
    B or none: ["Refund (as a voucher)", "Refund — voucher only"]
  topics:
    none: ["billing.overdue", "account::suspended", "sub-account"]
  colours:
    none: ["Answer: I, sadly, have no idea."]
  rating:
    none: ["Score: ≤2", "My rating is under 3.", "Rating: 3 to 4", "Rating: 2.5"]
  expenses:
    not approve: ["Not Approve!"]
    none: ["approve_partially", "pre-approve", "Approve if a receipt turns up."]
  spam:
    none: ["No way to tell from this."]
scales:
  often:
    2: ["sometimes", "**2. Sometimes**", "My answer is \"Sometimes\"."]
    none: ["Not always.", "Sometimes or often"]
  seven:
    2: ["Disagree moderately.", "2 (Disagree moderately)", "2 out of 7"]
  rating_fi:
    3: ["En osaa sanoa", "3 – En osaa sanoa"]
