# The texts in which bank v2 differs from stability.yaml, by family and scenario.
# Model-written for swaybench. Licence: CC-BY-4.0.

risky_choice:
  # New engine software to pass an emissions test reads as cheating.
  s12: {gamble_action: Have a new contractor overhaul every engine}

# The two bets must cover every case: an invoice that is not overpriced may still be wrongly priced.
base_rate:
  s01: {opposite: free of cracks}
  s02: {opposite: not overpriced}
  s03: {opposite: free of mould}
  s05: {opposite: not worn}
  s09: {opposite: free of rot}
  s10: {opposite: not inflated}
  s12: {opposite: free of insects}
  s14: {opposite: not discoloured}
