# papermill notebooks/01_generate_prompts.ipynb /tmp/01.ipynb -f params/papermill.yaml
# Keep the quotes: without them YAML reads a run id such as 007 or 2026_01 as a number.
study_path: "params/quickstart.yaml"
run_id: "by-hand"
out: "outputs"
