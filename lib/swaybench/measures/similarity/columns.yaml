tables:
  pca_models: model, with its place on the similarity map
  pca_ends: statement at an end of the similarity map
  pca_summary: similarity map
columns:
  n_models: Models on the map.
  n_statements: Statements that all of them rated.
  pc1: The model's place on the first principal component. Empty if it is left off the map.
  pc2: Its place on the second.
  pc1_pct: The variance that the first component explains.
  pc2_pct: The variance that the second explains.
  noise_pct: The share of the variance between models that sampling alone would give.
  pca_summary.reason: Why there is no map.
  component: 1 or 2.
  end: low or high.
  correlation: Between agreeing with the statement and a model's place on the component.
