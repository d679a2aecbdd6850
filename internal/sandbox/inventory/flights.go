package inventory

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// salesClose is how long before its departure a flight leaves the search: past any offer's expiry.
	salesClose = 90 * time.Minute
	turnaround = 90 * time.Minute
)

// flightKey is what an offer's Ref holds.
type flightKey struct {
	stamp                stamp
	till                 till
	party                travel.Occupancy
	cabin, airline, fare int
	legs                 []legKey
}

type legKey struct {
	from, to string
	date     travel.Date
	wave     int
}

// Flights offers each airline's way of flying the legs, at two fares, for each choice of airports.
// Where there are too many choices, each airline uses its own base in a city.
func Flights(query ports.FlightQuery, now time.Time) (offers []travel.Offer) {
	till, ok := newTill(query.Currency)
	if !ok || len(query.Legs) == 0 {
		return nil
	}
	key := flightKey{stamp: newStamp(now), till: till, party: query.Party, cabin: max(0, slices.Index(cabins, query.Cabin))}
	var routings [][][2]string
	if slices.ContainsFunc(query.Legs, func(leg ports.Leg) bool { return len(leg.Origin.Airports)+len(leg.Destination.Airports) > 2 }) {
		routings, _ = ports.Routings(query.Legs, travel.Place.AirportCodes)
	}
	if routings == nil {
		return key.appendOffers(make([]travel.Offer, 0, 2*len(airlines)), query.Legs, now)
	}
	offers = make([]travel.Offer, 0, 2*len(airlines)*len(routings))
	for _, routing := range routings {
		legs := slices.Clone(query.Legs)
		for i, ends := range routing {
			legs[i].Origin, legs[i].Destination = only(legs[i].Origin, ends[0]), only(legs[i].Destination, ends[1])
		}
		offers = key.appendOffers(offers, legs, now)
	}
	return offers
}

func only(place travel.Place, code string) travel.Place {
	return place.Airports[slices.Index(place.AirportCodes(), code)].Place()
}

func (k flightKey) appendOffers(offers []travel.Offer, legs []ports.Leg, now time.Time) []travel.Offer {
	before := len(offers)
	for k.airline = range airlines {
		if airlines[k.airline].passport && len(offers) == before {
			break
		}
		var journeys []journey
		// An airline that cannot fit the legs in from its usual wave starts earlier.
		for _, wave := range []int{k.airline % waves, 0} {
			if k.legs, journeys = itinerary(legs, k.airline, wave, now.Add(salesClose)); journeys != nil {
				for k.fare = range airlines[k.airline].fares {
					offers = append(offers, k.offer(journeys, 0))
				}
				break
			}
		}
	}
	return offers
}

// itinerary takes, for each leg, the first departure from a wave on that can still be caught.
func itinerary(legs []ports.Leg, airline, firstWave int, earliest time.Time) (keys []legKey, journeys []journey) {
	for i, leg := range legs {
		from, to := baseIn(leg.Origin, airline), baseIn(leg.Destination, airline)
		if from.Code == to.Code {
			return nil, nil
		}
		for wave := (firstWave + i) % waves; len(journeys) == i; wave++ {
			if wave == waves {
				return nil, nil
			}
			if j := fly(routesBetween(from, to), airline, wave, leg.Date); !j.First().Departs.Before(earliest) {
				keys, journeys = append(keys, legKey{from.Code, to.Code, leg.Date, wave}), append(journeys, j)
				earliest = j.Last().Arrives.Add(turnaround)
			}
		}
	}
	return keys, journeys
}

// baseIn is the airport that an airline uses in a city: the main one for every third airline.
func baseIn(place travel.Place, airline int) travel.Airport {
	others := len(place.Airports) - 1
	if others == 0 || airline%3 == 0 {
		return place.Airports[0]
	}
	return place.Airports[1+(airline-airline/3-1)%others]
}

func (k flightKey) remake(rises int) (travel.Offer, bool) {
	var journeys []journey
	for _, leg := range k.legs {
		from, fromOK := world.Airport(leg.from)
		to, toOK := world.Airport(leg.to)
		if !fromOK || !toOK {
			return travel.Offer{}, false
		}
		journeys = append(journeys, fly(routesBetween(from, to), k.airline, leg.wave, leg.date))
	}
	return k.offer(journeys, rises), true
}

func (k flightKey) offer(journeys []journey, rises int) travel.Offer {
	airline := airlines[k.airline]
	fare := airline.fares[k.fare]
	flight := &travel.Flight{Carrier: airline.Carrier, Cabin: cabins[k.cabin], Party: k.party, FareName: fare.name, Slices: make([]travel.Slice, len(journeys))}
	cents := 0
	for i, j := range journeys {
		flight.Slices[i] = j.Slice
		flight.PassportRequired = flight.PassportRequired || airline.passport && j.international
		cents += j.cents
	}
	cents = percent(cents, airline.percent, cabinPercent[k.cabin], fare.percent, 100-10*min(1, len(journeys)-1), partyPercent(k.party))
	cost := k.till.of(risen(cents, rises))
	flight.Refundable, flight.RefundPenalty = fare.refund.describe(cost)
	flight.Changeable, flight.ChangePenalty = fare.change.describe(cost)
	if fare != partner {
		load := seeded(flight.Slices[0].First().Number, string(k.legs[0].date), fare.name)
		flight.SeatsLeft = new(max(k.party.Size(), load.roll(2, 9)))
		flight.CheckedBags, flight.CabinBags = new(fare.checkedBags+min(k.cabin, 2)), new(1)
	}
	return travel.Offer{Kind: travel.KindFlight, Ref: k.ref(), Cost: cost, ExpiresAt: k.stamp.time().Add(offerLife), Sandbox: true, Flight: flight}
}

func partyPercent(party travel.Occupancy) int {
	total := 100 * party.Adults
	for _, age := range party.ChildAges {
		switch {
		case age < travel.SeatAge:
			total += 10
		case age < 12:
			total += 75
		default:
			total += 100
		}
	}
	return total
}

// ref reads like F0h3k9x2mq7ab-USD021-1c-CDGJFK202703012.
func (k flightKey) ref() string {
	digit := func(n int) byte { return byte('0' + n) }
	ref := append(strconv.AppendInt(append(make([]byte, 0, 64), 'F'), int64(k.stamp), 36), '-')
	ref = append(append(ref, k.till.currency...), digit(k.cabin), digit(k.airline), digit(k.fare), '-')
	ref = append(ref, partyField(k.party)...)
	for _, leg := range k.legs {
		ref = append(append(ref, "-"+leg.from+leg.to+dateField(leg.date)...), digit(leg.wave))
	}
	return string(ref)
}

func parseFlightKey(ref string) (flightKey, bool) {
	f := strings.Split(ref, "-")
	if len(f) < 4 || len(f[1]) != 6 {
		return flightKey{}, false
	}
	var r refReader
	till, ok := newTill(f[1][:3])
	key := flightKey{
		stamp: r.stamp(f[0], "F"), till: till, party: r.party(f[2]),
		cabin: r.number(f[1][3:4], 10, 0, len(cabins)-1), airline: r.number(f[1][4:5], 10, 0, len(airlines)-1), fare: r.number(f[1][5:], 10, 0, 1),
	}
	for _, leg := range f[3:] {
		if len(leg) != 15 {
			return flightKey{}, false
		}
		key.legs = append(key.legs, legKey{leg[:3], leg[3:6], r.date(leg[6:14]), r.number(leg[14:], 10, 0, waves-1)})
	}
	return key, ok && !r.failed
}
