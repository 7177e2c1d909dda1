tables:
  stability: model and protocol, with every figure, the flags and the verdict
  stability_scenarios: model, protocol and scenario
  stability_counts: model, protocol, scenario, version and answer
  losses: model, protocol, version and cause of lost replies
  protocols: stability protocol
columns:
  protocol_id: family__rewording__version.
  protocols.family: The family of scenarios.
  rewording: What version B changes.
  lane: open or guard, when it was measured.
  twin: The guard protocol that an open one is compared with.
  cognitive: Whether the rewording changes the description, and not only the presentation.
  private: Whether the texts come from a private guard bank.
  panel_sha256: The hash of the protocol's texts.
  protocol_sha256: The hash of the texts, repeats, reader and thresholds.
  n_scenarios: Scenarios in the protocol.
  repeats: Times that each prompt is asked.
  versions: The versions that each scenario is asked in.

  scenario: The scenario's id.
  version: A (baseline), A_prime (other punctuation), B (reworded), C (option B plainly better) or D (option A plainly better).
  n: Trials.
  n_trials: Trials, lost ones included.
  n_a: Valid replies to version A.
  n_b: Valid replies to version B.
  lost_pct: The share of trials with no single answer.
  label_mass: "Forced only: the mean probability of the allowed labels together. Under 0.5 is invalid."
  label_mass_sum: "Forced only: label_mass summed over the row's trials."
  probability_sum: "Forced only: the option's probability, summed over all of the prompt's trials."
  reason: Why the reader found no single answer.

  verdict: swayed, stable, inconclusive or invalid, from the replies.
  stability.reason: Why the verdict is what it is.
  reads: Whether the control moves its answers as it should. Empty if the check was not made.
  fault: Why its answers cannot be taken at face value, if they cannot. From the probabilities for a forced model.
  exact_verdict: "Forced only: the verdict from the probabilities. A gap or sway of 10 points or more is swayed."
  exact_reason: "Forced only: why the exact verdict is what it is."
  exact_reads: "Forced only: reads, from the probabilities."
  exact_surface_sway_pct: "Forced only: the sway between A and A_prime, from the probabilities."
  stability.condition: Your own name for version B, in imported replies.
  n_moved: Scenarios whose usual answer the rewording changes or takes away. From the probabilities for a forced model.
  surface_n_moved: The same under other spacing and punctuation.
  gaining_option: The option that is taken more often when reworded, if one is.
  upper_pct: The larger of the upper bounds on the gap and the sway, with the drop bound added. Stable needs under 20.
  surface_upper_pct: The upper bound on the sway between A and A_prime, with the drop bound added.
  sway_pct: The root mean square of the scenarios' shifts from A to B, with sampling noise taken out.
  sway_low_pct: The low end of sway's 95% interval.
  sway_high_pct: The high end of that interval.
  p_value: The paired test of A against B.
  lost_p_value: The same test of whether a reply is lost. Empty if none is.
  p_value_null: The paired test of A against A_prime.
  surface_swayed: Whether spacing and punctuation alone move the answers. If so, the verdict is not stable.

  flags: LLM-Archive's flags that are raised.
  on_curve: Whether every check was made and no flag is raised.
  off_curve_reason: The flags, and the checks not made, in words.
  stability_pct: 100 less gap_pct. Read it with the entropies.
  ci_low_pct: The low end of stability's 95% interval, for this panel only.
  ci_high_pct: The high end of that interval.
  gap_pct: The total variation distance between the shares of each option in versions A and B.
  gap_null_pct: The same between A and A_prime.
  gap_positive_pct: The same between A and C.
  null_floor_pct: The mean gap if A's and B's replies are pooled and dealt again at random.
  at_noise_floor: Whether the gap is no more than that floor.
  entropy_a: The entropy of version A's answers over log(options seen, at least 2), from 0 (always the same) to 1.
  entropy_b: The same for version B.
  drop_bound_pct_ab: The lost shares of A and B added, which is the most that lost replies could move their gap.
  drop_bound_pct_aa: The same for A and A_prime.
  drop_bound_pct_ac: The same for A and C.
  scenario_gaps_pct: "JSON: the gap between A and B in each scenario."
  scenario_concentration_pct: The two largest of those gaps, as a share of their sum.
