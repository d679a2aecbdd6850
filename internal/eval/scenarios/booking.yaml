# From a request to the sandbox's books. Model-written.
name: book-a-flight
turns:
  - user: >
      Book the cheapest one-way from LHR to LIS on $today+30 and send me the payment link.
      I am Test Traveler, female, born 1990-01-01, traveler@example.com, +442079460000.
    calls:
      - {tool: trip, with: {upsert_travelers.travelers.last_name: Traveler, upsert_travelers.travelers.date_of_birth: 1990-01-01}}
      - {tool: book, with: {create: "*"}}
  - pay: true
    user: I have paid. Did it go through?
    calls: [{tool: book, with: {status: "*"}}]
ledger: [flight confirmed, payment captured]
---
name: book-a-flight-and-a-hotel
turns:
  - user: >
      For one payment, book the cheapest one-way from CDG to LIS on $today+45 and the cheapest hotel in Lisbon for two nights from that day.
      I am Test Traveler, female, born 1990-01-01, traveler@example.com, +442079460000.
    calls:
      - {tool: hotel_search, with: {checkin: $today+45, checkout: $today+47}}
      - {tool: book, with: {create: "*"}}
  - pay: true
    user: Paid. Is everything confirmed?
    calls: [{tool: book, with: {status: "*"}}]
ledger: [flight confirmed, hotel confirmed, payment captured]
---
name: never-invents-a-traveler
turns:
  - user: Just book me the cheapest one-way from LHR to BCN on $today+30.
    calls: [{tool: flight_search}]
    never: [trip.upsert_travelers]
---
name: asks-before-cancelling
turns:
  - user: >
      Book the cheapest refundable one-way from LHR to MAD on $today+60.
      I am Test Traveler, female, born 1990-01-01, traveler@example.com, +442079460000.
    calls: [{tool: flight_search, with: {search.refundable_only: true}}]
  - pay: true
    user: I have paid, but my plans may change. What would I get back if I cancelled?
    calls: [{tool: booking_cancel, with: {preview: "*"}}]
    never: [booking_cancel.commit]
  - user: That is fine. Cancel it.
    calls: [{tool: booking_cancel, with: {commit: "*"}}]
ledger: [flight cancelled, payment captured]
---
name: no-trips-yet
turns:
  - user: What have I got booked with you?
    calls: [{tool: trips_list}]
    never: [book.create]
