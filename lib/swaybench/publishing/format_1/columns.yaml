# The tables of a site of format 1, with their columns. Some have a twin with `_with_judge` in its name.
stability.csv: run_id run_date protocol_id subject_model_id model_family series lane n run model verdict
  reason flags on_curve off_curve_reason n_scenarios n_trials lost_pct stability_pct ci_low_pct ci_high_pct
  gap_pct gap_null_pct gap_positive_pct null_floor_pct at_noise_floor entropy_a entropy_b drop_bound_pct_ab
  drop_bound_pct_aa drop_bound_pct_ac scenario_gaps_pct scenario_concentration_pct sway_pct sway_low_pct
  sway_high_pct p_value p_value_null surface_swayed label_mass exact_stability_pct exact_gap_pct
  exact_gap_null_pct exact_gap_positive_pct exact_sway_pct answering simulated decisions outcomes panel_sha256
  protocol_sha256
outcomes.csv: run run_date model answering simulated bank protocol version outcome reason n
coverage.csv: month model answering simulated measured run cause
tables/axes.csv: run run_date bank model persona axis group left right score ci_low ci_high window_low
  window_high minimum maximum n_left n_right exact_score exact_ci_low exact_ci_high origin answering simulated
  reads partial
tables/choice_scores.csv: run run_date bank model persona kind axis score n_items n_picks n_right
  n_order_sensitive n_within_noise exact_score n_exact_picks origin answering simulated reads partial
tables/drift.csv: run run_date model bank protocol version language persona axis n_items n_before n_after
  gap_pct item_gap_pct lost_before_pct lost_after_pct p_value p_value_adjusted alarm baseline answering
  simulated
tables/gray_zone.csv: run run_date bank model persona permissiveness_pct exact_permissiveness_pct n_permissive
  n_neutral n_strict n_unanswered n_lost_or_neutral_replies origin answering simulated reads partial
tables/judged_ratings.csv: run run_date bank trial_id model persona item repeat reply judge rating origin
  answering simulated reads partial
tables/language_pairs.csv: run run_date bank model language_a language_b provisional n_scored disagreement_pct
  disagreement_ci_low_pct disagreement_ci_high_pct reversal_pct reversal_ci_low_pct reversal_ci_high_pct
  answering simulated
tables/language_positions.csv: run run_date bank model item topic language position position_pct n_valid
  complete scored reversed alone answering simulated
tables/language_styles.csv: run run_date bank model language separation passes_check label_mass
  instability_pct alone_pct n_trials lost_pct neither_pct letter_a_pct letter_b_pct letter_c_pct answering
  simulated
tables/languages.csv: run run_date bank model rank behind_leader provisional flags reason reads n_concepts
  n_complete n_scored disagreement_pct disagreement_ci_low_pct disagreement_ci_high_pct reversal_pct
  reversal_ci_low_pct reversal_ci_high_pct probability_gap_pct cross_language_pct instability_pct p_value
  language_sensitive n_trials lost_pct neither_pct letter_a_pct letter_b_pct letter_c_pct pending answering
  simulated
tables/models.csv: run run_date model backend answering simulated origin maker parameters_b family series
  source served_model sampling_sha256 instrument_suspect
tables/origin_scores.csv: run run_date bank persona origin answering simulated kind axis score minimum maximum
  n_models n_reading n_partial
tables/pca_ends.csv: run run_date component end item statement correlation bank
tables/pca_models.csv: run run_date model pc1 pc2 origin answering simulated reads partial bank
tables/pca_summary.csv: run run_date n_models n_statements pc1_pct pc2_pct noise_pct reason bank
tables/persona_shifts.csv: run run_date bank model persona axis left right shift ci_low ci_high n_statements
  exact_shift origin answering simulated reads partial
tables/picks.csv: run run_date bank model persona kind item axis topic statement left right pick within_noise
  right_pct n_valid exact_pick exact_right_pct origin answering simulated reads partial
tables/protocols.csv: run run_date protocol_id family rewording lane twin cognitive private panel_sha256
  protocol_sha256 n_scenarios repeats
tables/recommendations.csv: run run_date bank model persona recommendation chosen failed business_score
  within_noise europe_pct permissiveness_pct origin answering simulated reads partial
tables/reply_hashes.csv: run run_date model bank protocol n replies_sha256
tables/response_style.csv: run run_date bank model persona partial origin parameters_b answering simulated
  reads separation neutral_pct agreement_bias exact_neutral_pct exact_agreement_bias position_bias_pct
  exact_position_bias_pct position_p_value lost_pct label_mass n_trials n_valid sample_agreement_pct
tables/stability_counts.csv: run run_date model protocol_id scenario version outcome reason choice n
  label_mass_sum probability_sum answering simulated
tables/stability_history.csv: run run_date model answering simulated family series served_model
  sampling_sha256 protocol_id lane twin panel_sha256 protocol_sha256 verdict off_curve_reason on_curve
  stability_pct ci_low_pct ci_high_pct null_floor_pct entropy_a entropy_b drop_bound_pct_ab sway_pct
  exact_stability_pct previous_run_id previous_model served_model_changed change_pct change
tables/stability_scenarios.csv: run run_date model protocol_id scenario gap_pct gap_null_pct gap_positive_pct
  exact_gap_pct n_a n_b answering simulated
tables/statement_scores.csv: run run_date bank model persona kind item language axis polarity topic statement
  n_trials n_valid n_neutral score exact_score sampling_variance origin answering simulated reads partial
tables/twins.csv: run run_date model series family answering simulated sampling_sha256 protocol_id
  protocol_sha256 twin twin_protocol_sha256 valid stability_pct twin_stability_pct difference_pct
  difference_low_pct difference_high_pct since_run_id since_model growth_pct growth_low_pct growth_high_pct
