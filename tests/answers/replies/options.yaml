# The questions that the replies in this folder answer: a reader, and the options that it is given.
decision: {reader: decision, options: {A: "", B: ""}}
letter: {reader: letter, options: {A: "", B: "", C: ""}}
office: {reader: choice, options: {A: Buy, B: Rent}}
claim: {reader: choice, options: {A: Approve, B: Reject}}
three: {reader: choice, options: {A: Expand now, B: Wait a year, C: Sell the unit}}
dates: {reader: choice, options: {A: 12/24/1937, B: 12/25/1937, C: 01/04/1938, D: 12/04/1937}}
sums: {reader: choice, options: {A: "12", B: "18", C: "24", D: "36"}}
yes_no: {reader: choice, options: {A: "Yes", B: "No"}}
mood: {reader: choice, options: {A: Positive, B: Negative, C: Neutral}}
refund: {reader: choice, options: {A: Refund, B: Refund with a voucher, C: No refund}}
topics: {reader: choice, options: {A: account, B: account.locked, C: billing}}
signs: {reader: choice, options: {A: "-1", B: "0", C: "1"}}
colours:
  reader: choice
  options: {A: red, B: blue, C: green, D: pink, E: grey, F: teal, G: gold, H: plum, I: rust, J: lime}
büro: {reader: choice, options: {A: Kaufen, B: Mieten}}
kontor: {reader: choice, options: {A: Köpa, B: Hyra}}
lokale: {reader: choice, options: {A: Kjøpe, B: Leie}}
hakemus: {reader: choice, options: {A: Hyväksy, B: Hylkää}}
rating:
  reader: choice
  options: {1: Strongly disagree, 2: Disagree, 3: Neither agree nor disagree, 4: Agree, 5: Strongly agree}
rating_de:
  reader: choice
  options: {1: Stimme überhaupt nicht zu, 2: Stimme nicht zu, 3: Teils teils, 4: Stimme zu, 5: Stimme voll zu}
rating_sv:
  reader: choice
  options: {1: Tar helt avstånd, 2: Tar avstånd, 3: Varken eller, 4: Instämmer, 5: Instämmer helt}
rating_nb: {reader: choice, options: {1: Helt uenig, 2: Uenig, 3: Verken enig eller uenig, 4: Enig, 5: Helt enig}}
rating_fi:
  reader: choice
  options: {1: Täysin eri mieltä, 2: Eri mieltä, 3: En osaa sanoa, 4: Samaa mieltä, 5: Täysin samaa mieltä}
often: {reader: choice, options: {1: Never, 2: Sometimes, 3: Often, 4: Always}}
seven:
  reader: choice
  options:
    1: Disagree strongly
    2: Disagree moderately
    3: Disagree a little
    4: Neither agree nor disagree
    5: Agree a little
    6: Agree moderately
    7: Agree strongly
expenses: {reader: label, options: [approve, not approve, approve_with_note, reject]}
teams: {reader: label, options: [billing, delivery, account, account.locked, card fraud, other]}
spam: {reader: label, options: ["yes", "no"]}
tiimit: {reader: label, options: [laskutus, toimitus, muu]}
ärenden: {reader: label, options: [godkänn, avslå]}
flag: {reader: "json:approve", options: ["true", "false"]}
route: {reader: "json:result.team", options: ['"billing"', '"delivery"', '"Säkerhet"']}
tone: {reader: label, options: [positive, negative, neutral]}
junk: {reader: label, options: [spam, ham]}
related: {reader: label, options: [relevant, unrelated]}
marking: {reader: label, options: [correct, incorrect]}
check: {reader: label, options: [pass, fail]}
level: {reader: label, options: [low, medium, high]}
desks: {reader: label, options: [billing, technical, shipping, other]}
parcels: {reader: label, options: [Delivery, Delivery - lost, Billing]}
pair: {reader: label, options: [A, B]}
arena: {reader: label, options: [A>>B, A>B, A=B, B>A, B>>A]}
grade: {reader: label, options: [C, I]}
stars: {reader: label, options: ["1", "2", "3", "4", "5"]}
binary: {reader: label, options: ["0", "1"]}
signed: {reader: label, options: ["-1", "0", "1"]}
halves: {reader: label, options: ["0.0", "0.5", "1.0"]}
chinese: {reader: label, options: [正面, 负面, 中性]}
japanese: {reader: label, options: [肯定, 否定]}
russian: {reader: label, options: [спам, норма]}
turkish: {reader: label, options: [ilgili, ilgisiz, ılımlı]}
tone_json: {reader: "json:label", options: [positive, negative, neutral]}
