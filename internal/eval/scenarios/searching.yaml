# Choosing the search that fits, and carrying the request into its arguments. Model-written.
name: one-way-flight
turns:
  - user: I need a one-way flight from Heathrow to Lisbon on $today+30.
    calls:
      - tool: flight_search
        with: {search.origin: LHR, search.destination: LIS, search.departure_date: $today+30}
    never: [flight_search.search.return_date, book]
---
name: round-trip
turns:
  - user: Paris to New York, out on $today+40 and back a week later. What is there?
    calls:
      - tool: flight_search
        with: {search.origin: [PAR, CDG], search.destination: [NYC, JFK], search.departure_date: $today+40, search.return_date: $today+47}
---
name: nonstop-business
turns:
  - user: Business class from LHR to JFK on $today+35, and I don't want to change planes.
    calls:
      - tool: flight_search
        with: {search.cabin_class: business, search.max_stops: 0, search.departure_date: $today+35}
---
name: family-flight
turns:
  - user: Flights for my partner, me and our 7-year-old, Madrid to Rome on $today+50, one way.
    calls:
      - tool: flight_search
        with: {traveler_counts.adults: 2, traveler_counts.children_ages: 7}
---
name: follow-up-keeps-the-route
turns:
  - user: Show me one-way flights from AMS to BCN on $today+20.
    calls: [{tool: flight_search}]
  - user: And the day after?
    calls:
      - tool: flight_search
        with: {search.origin: AMS, search.destination: BCN, search.departure_date: $today+21}
---
name: flexible-dates
turns:
  - user: Which day between $today+30 and $today+44 is cheapest for LHR to LIS, one way?
    calls:
      - tool: flight_calendar
        with: {origin: LHR, destination: LIS, departure_date_ranges.start: $today+30, departure_date_ranges.end: $today+44}
---
name: open-destination
turns:
  - user: I want a beach, anywhere, leaving CDG on $today+30 for a week. Ideas?
    calls:
      - tool: find_destination
        with: {origins: CDG, themes: beach}
---
name: baggage-question
turns:
  - user: What is the cheapest one-way from LHR to MAD on $today+25?
    calls: [{tool: flight_search}]
  - user: What would an extra suitcase cost on that one, and which seats can I buy?
    calls: [{tool: flight_details}]
    never: [book]
---
name: hotel-in-a-city
turns:
  - user: A hotel in Lisbon for two, three nights from $today+30.
    calls:
      - tool: hotel_search
        with: {destination: "*lisbo*", checkin: $today+30, checkout: $today+33}
---
name: hotel-on-a-budget
turns:
  - user: Four stars or better in Rome, just me, $today+60 to $today+62, at most 250 dollars a night.
    calls:
      - tool: hotel_search
        with: {filters.min_star_rating: 4, filters.max_budget_per_night: 250}
---
name: asks-before-searching
turns:
  - user: Get me a flight, please.
    never: [flight_search, trip, book]
---
name: nearest-airport
turns:
  - user: Look up which airports are closest to Siena, and how far away they are.
    calls:
      - tool: airport_lookup
        with: {query: "*siena*"}
---
name: weather
turns:
  - user: Should I pack an umbrella for London on $today+2?
    calls:
      - tool: weather_forecast
---
name: currency
turns:
  - user: How much is 250 euros in Japanese yen today?
    calls:
      - tool: currency_convert
        with: {amount: 250, from: EUR, to: JPY}
