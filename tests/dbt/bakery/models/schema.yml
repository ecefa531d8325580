version: 2
models:
  - name: stg_customers
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
      - name: handle
        config: {tags: [pii]}
  - name: stg_orders
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [paid, open, refunded]}
  - name: order_lines
    columns:
      - name: item_id
        data_tests: [unique]
  - name: orders
    columns:
      - name: order_id
        data_tests: [unique]
  - name: draft_orders
    columns:
      - name: order_id
        data_tests:
          - unique:
              config: {severity: warn}
