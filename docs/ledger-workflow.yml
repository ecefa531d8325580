# Save as .github/workflows/ledger.yml
name: ledger
on: pull_request

permissions:
  contents: read
  security-events: write # for the last step only

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install pytest-ledger, dbt and its adapter
        run: pip install -r requirements.txt
      - name: Build the project
        run: dbt run
      - name: Check the models
        run: ledger check . --baseline ledger-baseline.json --format github
      - name: Write the reports
        if: ${{ !cancelled() && hashFiles('.ledger/run/rows.jsonl') != '' }}
        run: |
          ledger report --baseline ledger-baseline.json --out ledger.md
          cat ledger.md >> "$GITHUB_STEP_SUMMARY"
          ledger report --baseline ledger-baseline.json --out ledger.sarif
      - name: Send the defects to code scanning
        if: ${{ !cancelled() && hashFiles('ledger.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ledger.sarif
