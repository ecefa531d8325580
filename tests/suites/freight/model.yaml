# A freight and warehousing company. On purpose: the keys of carriers and skus are false; depots.loc_id,
# shipments.notify_id and voyage_legs.to_loc have no relationship; PHARMA and RORO are not listed.
tables:
  locations:
    schema: ops
    description: One row per port or terminal.
    key: [id]
    unique: [[loc_code]]
    columns:
      id: {type: integer, aggregation: dimension}
      loc_code: {type: varchar}
      name: {type: varchar}
      country: {type: varchar}
  parties:
    schema: ops
    description: One row per trading party.
    key: [id]
    unique: [[cust_no]]
    columns:
      id: {type: integer, aggregation: dimension}
      cust_no: {type: integer, aggregation: dimension}
      PartyName: {type: varchar}
      segment: {type: varchar, values: [RETAIL, INDUSTRIAL, FORWARDER]}
      home_loc: {type: integer, aggregation: dimension}
      parent_id: {type: integer, aggregation: dimension}
  PartyCredit:
    schema: ops
    description: Credit details, at most one row per party.
    key: [party_id]
    columns:
      party_id: {type: integer, aggregation: dimension}
      CreditLimit: {type: 'decimal(10,2)', aggregation: additive}
      RiskBand: {type: varchar, values: [Low, Medium, High]}
  carriers:
    schema: ops
    description: One row per carrier.
    key: [scac]
    columns:
      scac: {type: varchar}
      name: {type: varchar}
      alliance: {type: varchar}
  skus:
    schema: ops
    description: One row per article handled.
    key: [sku]
    columns:
      sku: {type: varchar}
      descr: {type: varchar}
      commodity: {type: varchar}
  voyages:
    schema: ops
    description: One row per voyage.
    key: [id]
    columns:
      id: {type: integer, aggregation: dimension}
      carrier_cd: {type: varchar}
      sailed_on: {type: date}
      charter_cost: {type: 'decimal(10,2)', aggregation: additive}
  voyage_legs:
    schema: ops
    description: One row per leg. Each voyage numbers its own from 1.
    key: [voyage_id, leg_no]
    columns:
      voyage_id: {type: integer, aggregation: dimension}
      leg_no: {type: integer, aggregation: dimension}
      from_loc: {type: integer, aggregation: dimension}
      to_loc: {type: integer, aggregation: dimension}
      dist_nm: {type: integer, aggregation: additive}
      fuel_cost: {type: 'decimal(10,2)', aggregation: additive}
  shipments:
    schema: ops
    description: One row per booked shipment.
    key: [id]
    unique: [[ref_no]]
    default_filters:
      - status <> 'VOID'
    columns:
      id: {type: integer, aggregation: dimension}
      ref_no: {type: varchar}
      shipper_id: {type: integer, aggregation: dimension}
      consignee_id: {type: integer, aggregation: dimension}
      notify_id: {type: integer, aggregation: dimension}
      orig_loc: {type: integer, aggregation: dimension}
      dest_loc: {type: integer, aggregation: dimension}
      svc_cd: {type: varchar, values: [FCL, LCL, REEFER]}
      status: {type: varchar, values: [BOOKED, IN_TRANSIT, DELIVERED, VOID]}
      Incoterm: {type: varchar}
      booked_at: {type: timestamp}
      gross_kg: {type: integer, aggregation: additive}
      freight_amt: {type: 'decimal(10,2)', aggregation: additive}
  shipment_lines:
    schema: ops
    description: One row per line of a shipment.
    key: [shipment_id, line_no]
    columns:
      shipment_id: {type: integer, aggregation: dimension}
      line_no: {type: integer, aggregation: dimension}
      sku: {type: varchar}
      qty: {type: integer, aggregation: additive}
      unit_value: {type: 'decimal(8,2)', aggregation: averageable}
  shipment_legs:
    schema: ops
    description: Links shipments to the voyage legs that carry them.
    key: [shipment_id, voyage_id, leg_no]
    columns:
      shipment_id: {type: integer, aggregation: dimension}
      voyage_id: {type: integer, aggregation: dimension}
      leg_no: {type: integer, aggregation: dimension}
      teu: {type: integer, aggregation: additive}
  status_events:
    schema: ops
    description: The tracking log.
    columns:
      shipment_id: {type: integer, aggregation: dimension}
      evt_cd: {type: varchar, values: [BKD, DEP, HLD, DLV]}
      evt_ts: {type: timestamp}
      loc_cd: {type: varchar}
  depots:
    schema: ops
    description: One row per depot.
    key: [id]
    unique: [[depot_cd]]
    columns:
      id: {type: integer, aggregation: dimension}
      depot_cd: {type: varchar}
      loc_id: {type: integer, aggregation: dimension}
      floor_m2: {type: integer, aggregation: additive}
  bins:
    schema: ops
    description: One row per bin. Each depot numbers its own from 1.
    key: [depot_id, bin_no]
    columns:
      depot_id: {type: integer, aggregation: dimension}
      bin_no: {type: integer, aggregation: dimension}
      zone: {type: varchar, values: [AMBIENT, CHILLED, BONDED]}
      cap_pallets: {type: integer, aggregation: additive}
  stock_daily:
    schema: ops
    description: One row per bin and day, taken at the close.
    key: [snap_dt, depot_id, bin_no]
    columns:
      snap_dt: {type: date}
      depot_id: {type: integer, aggregation: dimension}
      bin_no: {type: integer, aggregation: dimension}
      sku: {type: varchar}
      pallets_on_hand: {type: integer}
      pallets_in: {type: integer, aggregation: additive}
  tariffs:
    schema: fin
    description: One row per service, period and weight band. Upper bounds are exclusive.
    key: [svc_cd, valid_from, min_kg]
    columns:
      svc_cd: {type: varchar}
      valid_from: {type: date}
      valid_to: {type: date}
      min_kg: {type: integer, aggregation: dimension}
      max_kg: {type: integer, aggregation: dimension}
      rate_per_kg: {type: 'decimal(6,3)', aggregation: averageable}
  acct_terms:
    schema: fin
    description: One row per period of terms. valid_to is exclusive, and empty while current.
    key: [cust_no, valid_from]
    columns:
      cust_no: {type: integer, aggregation: dimension}
      valid_from: {type: date}
      valid_to: {type: date}
      tier: {type: varchar, values: [STD, SILVER, GOLD]}
      rebate_rate: {type: 'decimal(4,3)', aggregation: averageable}
      is_current: {type: boolean}
  invoices:
    schema: fin
    description: One row per invoice. Storage invoices name no shipment.
    key: [id]
    default_filters:
      - voided = false
    columns:
      id: {type: integer, aggregation: dimension}
      cust_no: {type: integer, aggregation: dimension}
      shipment_id: {type: integer, aggregation: dimension}
      issued_on: {type: date}
      total_amt: {type: 'decimal(10,2)', aggregation: additive}
      voided: {type: boolean}
  payments:
    schema: fin
    description: Receipts from the bank feed. Unapplied ones name no invoice.
    columns:
      id: {type: integer, aggregation: dimension}
      invoice_id: {type: integer, aggregation: dimension}
      paid_at: {type: timestamp}
      amt: {type: 'decimal(10,2)', aggregation: additive}
      method: {type: varchar}
  settings:
    schema: fin
    description: Company settings, in one row.
    columns:
      base_ccy: {type: varchar}
      fuel_surcharge: {type: 'decimal(4,3)', aggregation: averageable}
      as_of_dt: {type: date}

relationships:
  - {from: parties.home_loc, to: locations.id}
  - {from: parties.parent_id, to: parties.id}
  - {from: voyages.carrier_cd, to: carriers.scac}
  - {from: voyage_legs.voyage_id, to: voyages.id}
  - {from: voyage_legs.from_loc, to: locations.id}
  - {from: shipments.shipper_id, to: parties.id}
  - {from: shipments.consignee_id, to: parties.id}
  - {from: shipments.orig_loc, to: locations.id}
  - {from: shipments.dest_loc, to: locations.id}
  - {from: shipment_lines.shipment_id, to: shipments.id}
  - {from: shipment_lines.sku, to: skus.sku}
  - {from: shipment_legs.shipment_id, to: shipments.id}
  - {from: shipment_legs.voyage_id, to: voyages.id}
  - {from: status_events.shipment_id, to: shipments.id}
  - {from: status_events.loc_cd, to: locations.loc_code}
  - {from: bins.depot_id, to: depots.id}
  - {from: stock_daily.depot_id, to: depots.id}
  - {from: stock_daily.sku, to: skus.sku}
  - {from: acct_terms.cust_no, to: parties.cust_no}
  - {from: invoices.cust_no, to: parties.cust_no}
  - {from: invoices.shipment_id, to: shipments.id}
  - {from: payments.invoice_id, to: invoices.id}
  - {from: PartyCredit.party_id, to: parties.id, cardinality: one_to_one}
  - {from: shipments.svc_cd, to: tariffs.svc_cd, cardinality: many_to_many}
  - from: [shipment_legs.voyage_id, shipment_legs.leg_no]
    to: [voyage_legs.voyage_id, voyage_legs.leg_no]
  - from: [stock_daily.depot_id, stock_daily.bin_no]
    to: [bins.depot_id, bins.bin_no]

metrics:
  freight_revenue: {sql: SUM(shipments.freight_amt)}
  billed: {sql: SUM(invoices.total_amt)}
  received: {sql: SUM(payments.amt)}
  pallets_received: {sql: SUM(stock_daily.pallets_in)}
  pallets_on_hand:
    sql: SUM(stock_daily.pallets_on_hand)
    non_additive_over: [stock_daily.snap_dt]
