- id: ledger
  name: ledger check
  description: Check changed SQL files and dbt models against the warehouse.
  entry: ledger check
  language: python
  types: [sql]
  require_serial: true # one run directory, and one baseline
