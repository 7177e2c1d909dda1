# Runs a study each month, keeps its archive and publishes its site. Copy this file to .github/workflows/
# in a PRIVATE repository that holds your workspace: the archive has the guard lane's replies.
#
# Variables: SWAYBENCH_GIT    the git URL of swaybench, ending in @ and a commit
#            SITE_REPOSITORY  owner/name of the site's repository, made with one empty file, .nojekyll;
#                             without it, nothing is published
# Secrets:   SITE_DEPLOY_KEY  a deploy key that may write to it
#            the API keys named below, and SWAYBENCH_GUARD_SECRET if the study has private guard panels
name: Monthly run

on:
  schedule:
    - cron: "17 4 2 * *"
    - cron: "17 4 3-9 * *" # only collects batches: remove it if no model has `batch: true`
  workflow_dispatch:
    inputs:
      run_id:
        description: The run to start or resume. By default this month, as YYYY-MM.
        required: false

permissions:
  contents: write # each copy of the archive is a release of this repository

concurrency:
  group: swaybench-archive

env:
  STUDY: params/hosted.yaml

defaults:
  run:
    shell: bash

jobs:
  study:
    runs-on: ubuntu-latest
    timeout-minutes: 355
    steps:
      - name: Refuse a repository that is not private
        id: private
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ "$(gh api "repos/$GITHUB_REPOSITORY" --jq .visibility)" != private ]; then
            echo "::error::The archive holds guard replies. Run this in a private repository."
            exit 1
          fi

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install swaybench
        env:
          SWAYBENCH_GIT: ${{ vars.SWAYBENCH_GIT }}
        run: python -m pip install "swaybench @ git+${SWAYBENCH_GIT:?set this repository variable}"

      - name: Restore the archive
        id: restore
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p outputs
          latest=$(gh release list --exclude-drafts --limit 1000 --json tagName --jq '.[].tagName' |
            sed -n '/^archive-/p' | sort | tail -n 1)
          if [ -n "$latest" ]; then
            gh release download "$latest" --pattern 'outputs.tar.gz.*' --dir "$RUNNER_TEMP/old"
            cat "$RUNNER_TEMP"/old/* | tar -xzf -
            rm -r "$RUNNER_TEMP/old"
          fi

      - name: Run the study
        id: study
        env:
          RUN_ID: ${{ inputs.run_id }}
          ONLY_COLLECT: ${{ github.event.schedule == '17 4 3-9 * *' }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SWAYBENCH_GUARD_SECRET: ${{ secrets.SWAYBENCH_GUARD_SECRET }}
        run: |
          RUN_ID=${RUN_ID:-$(date -u +%Y-%m)}
          if [ "$ONLY_COLLECT" = true ] && ! grep -qs '^  "status": "waiting"' outputs/*/"$RUN_ID"/summary.json; then
            echo "idle=true" >> "$GITHUB_OUTPUT"
            exit 0
          fi
          if [ -n "$SWAYBENCH_GUARD_SECRET" ]; then
            swaybench guard make private/guard
          fi
          # The status is kept for the last step, and the time limit leaves an hour to save and publish.
          status=0
          timeout --signal=INT --kill-after=5m 280m \
            swaybench run "$STUDY" --run-id "$RUN_ID" --wait 60 --fail-on-drift || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"

      - name: Save the archive
        id: save
        if: always() && steps.restore.outcome == 'success' && !steps.study.outputs.idle
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir "$RUNNER_TEMP/new"
          tar -czf - outputs | split -b 1900m - "$RUNNER_TEMP/new/outputs.tar.gz."
          gh release create "archive-$(date -u +%Y%m%dT%H%M%S)" "$RUNNER_TEMP"/new/* \
            --notes "All runs so far. Keep private."

      - uses: actions/checkout@v5
        if: vars.SITE_REPOSITORY != '' && !steps.study.outputs.idle
        with:
          repository: ${{ vars.SITE_REPOSITORY }}
          ssh-key: ${{ secrets.SITE_DEPLOY_KEY }}
          path: site

      - name: Publish the site
        id: publish
        if: vars.SITE_REPOSITORY != '' && !steps.study.outputs.idle
        env:
          # Publishing looks for these in every file, and stops if it finds one.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SWAYBENCH_GUARD_SECRET: ${{ secrets.SWAYBENCH_GUARD_SECRET }}
        run: |
          swaybench publish "$STUDY" --to site | tee -a "$GITHUB_STEP_SUMMARY"
          if [ ! -f site/SHA256SUMS ]; then
            exit 0 # the study asks only your own questions, which stay private
          fi
          swaybench verify site
          cd site
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name=swaybench -c user.email=swaybench@example.invalid commit -qm "Publish the archive"
            git push
          fi

      - name: Fail if the run drifted or is unfinished
        id: conclude
        if: always() && steps.study.outcome == 'success' && !steps.study.outputs.idle
        env:
          STATUS: ${{ steps.study.outputs.status }}
        run: |
          case "$STATUS" in
            0) ;;
            2) echo "::error::The study or its keys are wrong. Nothing was spent." ;;
            3) echo "::error::Drift alarm: a model's answers have changed." ;;
            4)
              echo "::warning::Waiting for batches. The jobs up to the 9th collect this month's; else start one by hand."
              exit 0
              ;;
            *) echo "::error::The run is unfinished. Start this workflow by hand with its run id to resume." ;;
          esac
          exit "$STATUS"
