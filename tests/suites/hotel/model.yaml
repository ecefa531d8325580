# A small hotel group. Incomplete, as models are; one key is false on purpose.
tables:
  properties:
    key: [id]
    unique: [[code]]
    columns: {id: {aggregation: dimension}, code: {}, name: {}, region: {values: [North, South, Central]}, currency: {}, room_count: {aggregation: additive}}
  fx_rates:
    columns: {currency: {}, to_eur: {aggregation: averageable}}
  room_types:
    key: [id]
    columns: {id: {}, code: {values: [STD, DLX, STE]}, name: {}, max_guests: {}}
  rooms:
    key: [property_id, room_no]
    columns: {property_id: {}, room_no: {aggregation: dimension}, room_type_id: {}, floor_no: {aggregation: dimension}, sqm: {aggregation: additive}}
  property_amenities:
    columns: {property_id: {}, amenity: {}}
  channels:
    key: [code]
    columns: {code: {}, name: {}, commission_rate: {aggregation: averageable}}
  guests:
    key: [id]
    columns: {id: {aggregation: dimension}, guest_code: {}, country: {}, home_property_id: {}, referred_by: {}, points: {}}
  loyalty_history:
    description: One row per spell in a tier. valid_to is exclusive, and empty on the current spell.
    key: [guest_id, valid_from]
    columns: {guest_id: {}, tier: {values: [Bronze, Silver, Gold, Platinum]}, valid_from: {type: date}, valid_to: {type: date}, is_current: {}}
  stays:
    key: [id]
    columns:
      id: {aggregation: dimension}
      confirmation_no: {}
      guest_id: {aggregation: dimension, description: Empty for a walk-in.}
      payer_id: {}
      property_id: {aggregation: dimension}
      room_no: {aggregation: dimension}
      booked_at: {type: timestamp}
      check_in: {type: date}
      check_out: {type: date}
      nights: {aggregation: additive}
      adults: {}
      status: {values: [checked_out, cancelled, no_show, in_house]}
      channel: {}
      room_revenue: {aggregation: additive}
  rates:
    description: The rack rate per season. end_date is inclusive.
    key: [property_id, room_type_id, start_date]
    columns: {property_id: {}, room_type_id: {}, season: {values: []}, start_date: {type: date}, end_date: {type: date}, nightly_rate: {aggregation: averageable}}
  folios:
    key: [id]
    columns: {id: {}, stay_id: {}, folio_type: {values: [guest, company]}, service_fee: {aggregation: additive}}
  folio_lines:
    key: [folio_id, line_no]
    columns: {folio_id: {}, line_no: {aggregation: dimension}, category: {}, quantity: {aggregation: additive}, unit_price: {aggregation: averageable}, amount: {aggregation: additive}, posted_at: {}}
  payments:
    key: [id]
    columns: {id: {}, folio_id: {}, tender: {values: [card, cash, transfer]}, amount: {aggregation: additive}, paid_at: {type: timestamp}}
  housekeeping:
    columns: {id: {}, property_id: {}, room_no: {}, task_date: {}, task_type: {values: [departure, stayover, deep_clean]}, minutes: {}, passed: {}}
  occupancy_snapshots:
    description: One row per property per night.
    key: [property_id, snapshot_date]
    columns: {property_id: {}, snapshot_date: {type: date}, rooms_occupied: {}, rooms_available: {}, occupancy_pct: {aggregation: averageable}, deposits_held: {}}
  revenue_targets:
    key: [property_id, month_start]
    columns: {property_id: {}, month_start: {type: date}, target: {aggregation: additive}}
  reviews:
    key: [id]
    columns: {id: {}, confirmation_no: {}, score: {aggregation: averageable}}
  agent_invoices:
    key: [id]
    columns: {id: {}, booking_ref: {}, commission: {aggregation: additive}}
  calendar:
    key: [cal_date]
    columns: {cal_date: {type: date}, date_key: {aggregation: dimension}, month_start: {}, day_name: {}, is_weekend: {}}
relationships:
  - {from: properties.currency, to: fx_rates.currency}
  - {from: rooms.property_id, to: properties.id}
  - {from: rooms.room_type_id, to: room_types.id}
  - {from: property_amenities.property_id, to: properties.id}
  - {from: guests.home_property_id, to: properties.id}
  - {from: guests.referred_by, to: guests.id}
  - {from: loyalty_history.guest_id, to: guests.id}
  - {from: stays.guest_id, to: guests.id}
  - {from: stays.property_id, to: properties.id}
  - {from: [stays.property_id, stays.room_no], to: [rooms.property_id, rooms.room_no]}
  - {from: stays.channel, to: channels.code}
  - {from: stays.check_in, to: calendar.cal_date}
  - {from: stays.check_out, to: calendar.cal_date}
  - {from: rates.property_id, to: properties.id}
  - {from: rates.room_type_id, to: room_types.id}
  - {from: folios.stay_id, to: stays.id}
  - {from: folio_lines.folio_id, to: folios.id}
  - {from: payments.folio_id, to: folios.id}
  - {from: [housekeeping.property_id, housekeeping.room_no], to: [rooms.property_id, rooms.room_no]}
  - {from: occupancy_snapshots.property_id, to: properties.id}
  - {from: occupancy_snapshots.snapshot_date, to: calendar.cal_date}
  - {from: revenue_targets.property_id, to: properties.id}
metrics:
  room_revenue: {sql: SUM(stays.room_revenue)}
  deposits_held:
    sql: SUM(occupancy_snapshots.deposits_held)
    description: The balance of guest deposits at the night audit.
    non_additive_over: [occupancy_snapshots.snapshot_date]
