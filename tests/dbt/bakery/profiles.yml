bakery:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: "{{ env_var('BAKERY_FILE', 'bakery.duckdb') }}"
    prod:
      type: duckdb
      path: "{{ env_var('BAKERY_PRODUCTION_FILE') }}"
