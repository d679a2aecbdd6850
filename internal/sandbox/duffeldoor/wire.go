package duffeldoor

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/door"
)

const localTime = "2006-01-02T15:04:05"

func passengerID(index int) string { return "pas_" + strconv.Itoa(index) }
func segmentID(index int) string   { return "seg_" + strconv.Itoa(index) }

func withTotal(object door.Object, total money.Money) door.Object {
	object["total_amount"], object["total_currency"] = total.Decimal(), total.Currency
	return object
}

func wireOffer(offer travel.Offer) door.Object {
	flight := offer.Flight
	return withTotal(door.Object{
		"id": "off_" + offer.Ref, "live_mode": false, "partial": false, "expires_at": offer.ExpiresAt,
		"owner": wireCarrier(flight.Carrier), "slices": wireSlices(flight), "passengers": wirePassengers(flight.Party),
		"passenger_identity_documents_required": flight.PassportRequired,
		"conditions": door.Object{
			"refund_before_departure": wireCondition(flight.Refundable, flight.RefundPenalty),
			"change_before_departure": wireCondition(flight.Changeable, flight.ChangePenalty),
		},
	}, offer.Cost)
}

// wirePassengers puts the children first: Duffel promises no order.
func wirePassengers(party travel.Occupancy) []door.Object {
	passengers := door.Map(party.ChildAges, func(i, age int) door.Object {
		passenger := door.Object{"id": passengerID(party.Adults + i), "type": "child", "age": age}
		if age < travel.SeatAge {
			passenger["type"], passenger["age"] = "infant_without_seat", nil
		} else if age >= 12 {
			passenger["type"] = "adult"
		}
		return passenger
	})
	for i := range party.Adults {
		passengers = append(passengers, door.Object{"id": passengerID(i), "type": "adult", "age": nil})
	}
	return passengers
}

func wireCondition(allowed *bool, penalty *money.Money) door.Object {
	switch {
	case allowed == nil:
		return nil
	case penalty == nil:
		return door.Object{"allowed": *allowed, "penalty_amount": nil, "penalty_currency": nil}
	}
	return door.Object{"allowed": *allowed, "penalty_amount": penalty.Decimal(), "penalty_currency": penalty.Currency}
}

func wireSlices(flight *travel.Flight) []door.Object {
	counted := 0
	return door.Map(flight.Slices, func(i int, slice travel.Slice) door.Object {
		return door.Object{
			"id": fmt.Sprint("sli_", i), "fare_brand_name": flight.FareName,
			"origin": wireAirport(slice.First().Origin), "destination": wireAirport(slice.Last().Destination),
			"segments": door.Map(slice.Segments, func(_ int, segment travel.Segment) door.Object {
				counted++
				return wireSegment(segmentID(counted-1), segment, flight)
			}),
		}
	})
}

func wireSegment(id string, segment travel.Segment, flight *travel.Flight) door.Object {
	var passengers []door.Object
	for i := range flight.Party.Size() {
		bags := []door.Object{}
		if flight.CheckedBags != nil && !isInfant(flight.Party, i) {
			bags = []door.Object{{"type": "checked", "quantity": *flight.CheckedBags}, {"type": "carry_on", "quantity": *flight.CabinBags}}
		}
		passengers = append(passengers, door.Object{"passenger_id": passengerID(i), "cabin_class": flight.Cabin, "baggages": bags})
	}
	minutes := int(segment.Arrives.Sub(segment.Departs).Minutes())
	return door.Object{
		"id": id, "origin": wireAirport(segment.Origin), "destination": wireAirport(segment.Destination),
		"departing_at": segment.Departs.Format(localTime), "arriving_at": segment.Arrives.Format(localTime),
		"duration":          fmt.Sprintf("PT%dH%dM", minutes/60, minutes%60),
		"marketing_carrier": wireCarrier(flight.Carrier), "operating_carrier": wireCarrier(flight.Carrier),
		"marketing_carrier_flight_number": strings.TrimPrefix(segment.Number, flight.Carrier.Code),
		"aircraft":                        door.Object{"iata_code": segment.Aircraft}, "stops": []any{}, "passengers": passengers,
	}
}

func isInfant(party travel.Occupancy, passenger int) bool {
	return passenger >= party.Adults && party.ChildAges[passenger-party.Adults] < travel.SeatAge
}

func wireAirport(code string) door.Object {
	airport, _ := places.World{}.Airport(code)
	return door.Object{
		"type": "airport", "iata_code": code, "name": airport.Name, "city_name": airport.City,
		"iata_country_code": airport.Country, "time_zone": airport.Zone.String(),
	}
}

func wireCarrier(carrier travel.Carrier) door.Object {
	return door.Object{"iata_code": carrier.Code, "name": carrier.Name}
}
