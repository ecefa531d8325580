source_id: fernway
package_id: fernway-revenue
files:
  2025:
    filename: fernway-finance-2025.xlsx
    source_url: https://fernway.example/finance/fernway-finance-2025.xlsx
    sha256: ad1737d7366d62e411194d616e44a0d0b43f376cbab6d75e86c5be53381e61d3
    size_bytes: 5082
