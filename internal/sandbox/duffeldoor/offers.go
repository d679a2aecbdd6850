package duffeldoor

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/door"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// firstPage is less than a search finds, so that a client that does not page misses offers.
	firstPage             = 12
	maxSlices, maxPersons = 12, 18
)

type searchRequest struct {
	Slices []struct {
		Origin, Destination string
		Date                travel.Date `json:"departure_date"`
	}
	Passengers []struct {
		Type string
		Age  *int
	}
	Cabin travel.Cabin `json:"cabin_class"`
}

func (s searchRequest) query(currency string) (ports.FlightQuery, error) {
	query := ports.FlightQuery{Cabin: s.Cabin, Currency: currency}
	for _, slice := range s.Slices {
		leg := ports.Leg{Origin: place(slice.Origin), Destination: place(slice.Destination), Date: slice.Date}
		if leg.Origin.Airports == nil || leg.Destination.Airports == nil || leg.Date.In(time.UTC).IsZero() {
			return query, invalid("/slices", "A slice needs two IATA codes and a date.")
		}
		query.Legs = append(query.Legs, leg)
	}
	for _, p := range s.Passengers {
		switch {
		case p.Age == nil && p.Type == "infant_without_seat":
			query.Party.ChildAges = append(query.Party.ChildAges, 1)
		case p.Age == nil && p.Type == "adult", p.Age != nil && p.Type == "" && *p.Age >= travel.AdultAge:
			query.Party.Adults++
		case p.Age != nil && p.Type == "" && *p.Age >= 0:
			query.Party.ChildAges = append(query.Party.ChildAges, *p.Age)
		default:
			return query, invalid("/passengers", "A passenger has the type adult or infant_without_seat, or an age, and not both.")
		}
	}
	if len(query.Legs) == 0 || len(query.Legs) > maxSlices || query.Party.Adults == 0 || query.Party.Size() > maxPersons {
		return query, invalid("/slices", "Send 1 to 12 slices, and up to 18 passengers with an adult.")
	}
	return query, nil
}

func place(code string) travel.Place {
	if airport, ok := (places.World{}).Airport(code); ok {
		return travel.Place{Code: code, Airports: []travel.Airport{airport}}
	}
	metro, _ := places.World{}.Metro(code)
	// Like IATA's, its New York lacks Newark.
	metro.Airports = slices.DeleteFunc(metro.Airports, func(a travel.Airport) bool { return slices.Contains(metro.Codes, a.Code) })
	return metro
}

func requestID(ref string) string { return "orq_" + inventory.SearchOf(ref) }

func (s *server) search(r *http.Request) (door.Reply, error) {
	var body struct{ Data searchRequest }
	if !door.Read(r, &body) {
		return door.Reply{}, invalid("/data", "The body is not an offer request.")
	}
	query, err := body.Data.query(accountCurrency(r))
	if err != nil {
		return door.Reply{}, err
	}
	offers, err := s.world.Flights().Search(r.Context(), query)
	if err != nil {
		return door.Reply{}, err
	}
	slices.SortStableFunc(offers, func(a, b travel.Offer) int { return cmp.Compare(a.Cost.Minor, b.Cost.Minor) })
	request := door.Object{"id": "orq_empty", "live_mode": false}
	if len(offers) > 0 {
		request["id"] = requestID(offers[0].Ref)
		s.searches.Set(requestID(offers[0].Ref), door.Map(offers, func(_ int, offer travel.Offer) string { return offer.Ref }))
	}
	if r.URL.Query().Get("return_offers") != "false" {
		request["offers"] = door.Map(offers, func(_ int, offer travel.Offer) door.Object { return wireOffer(offer) })
	}
	return data(http.StatusCreated, request)
}

func (s *server) listOffers(r *http.Request) (door.Reply, error) {
	query := r.URL.Query()
	refs, known := s.searches.GetIfPresent(query.Get("offer_request_id"))
	if !known && query.Get("offer_request_id") != "orq_empty" {
		return door.Reply{}, errNotFound
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if err != nil || limit < 1 || limit > 200 {
		return door.Reply{}, invalid("/limit", "The limit is from 1 to 200.")
	}
	refs = refs[slices.Index(refs, query.Get("after"))+1:]
	meta := door.Object{"limit": limit, "after": nil}
	if !query.Has("after") {
		limit = min(limit, firstPage)
	}
	if len(refs) > limit {
		refs, meta["after"] = refs[:limit], refs[limit-1]
	}
	page := []door.Object{}
	for _, ref := range refs {
		if offer, err := s.world.Offer(travel.KindFlight, ref); err == nil {
			page = append(page, wireOffer(offer))
		}
	}
	return door.Reply{Status: http.StatusOK, Body: door.Object{"data": page, "meta": meta}}, nil
}

func offerRef(id string) string { return strings.TrimPrefix(id, "off_") }

func (s *server) readOffer(r *http.Request) (door.Reply, error) {
	offer, err := s.world.Flights().Quote(r.Context(), travel.Offer{Ref: offerRef(r.PathValue("id"))})
	if door.ReasonOf(err) == ports.Rejected {
		err = wrongState(refusalCodes[ports.OfferGone], err.Error())
	}
	if err != nil {
		return door.Reply{}, err
	}
	wire, bags := wireOffer(offer), []door.Object{}
	if r.URL.Query().Get("return_available_services") == "true" {
		for _, extra := range inventory.Extras(offer) {
			if extra.Kind == travel.KindBag {
				bags = append(bags, withTotal(door.Object{
					"id": "ase_" + extra.Ref, "type": "baggage", "maximum_quantity": extra.MaxQuantity,
					"passenger_ids": []string{passengerID(extra.Passenger)},
					"segment_ids":   door.Map(extra.Segments, func(_, index int) string { return segmentID(index) }),
					"metadata":      door.Object{"type": "checked", "maximum_weight_kg": inventory.BagKG},
				}, extra.Cost))
			}
		}
		wire["available_services"] = bags
	}
	return data(http.StatusOK, wire)
}

// updatePassenger keeps nothing: the sandbox stores no names.
func (s *server) updatePassenger(r *http.Request) (door.Reply, error) {
	if _, err := s.world.Offer(travel.KindFlight, offerRef(r.PathValue("id"))); err != nil {
		return door.Reply{}, err
	}
	var body struct {
		Data struct {
			Given  string `json:"given_name"`
			Family string `json:"family_name"`
		}
	}
	if !door.Read(r, &body) || body.Data.Given == "" || body.Data.Family == "" {
		return door.Reply{}, invalid("/given_name", "A loyalty account needs the passenger's names.")
	}
	return data(http.StatusOK, door.Object{"id": r.PathValue("passenger")})
}

func (s *server) seatMaps(r *http.Request) (door.Reply, error) {
	offer, err := s.world.Offer(travel.KindFlight, offerRef(r.URL.Query().Get("offer_id")))
	if err != nil {
		return door.Reply{}, err
	}
	extras := inventory.Extras(offer)
	return data(http.StatusOK, door.Map(offer.Flight.Segments(), func(segment int, _ travel.Segment) door.Object {
		return door.Object{"segment_id": segmentID(segment), "cabins": []door.Object{{"cabin_class": offer.Flight.Cabin, "rows": seatRows(extras, segment)}}}
	}))
}

func seatRows(extras []travel.Extra, segment int) []door.Object {
	var rows [][]string
	services := map[string][]door.Object{}
	for _, extra := range extras {
		if extra.Kind != travel.KindSeat || extra.Segments[0] != segment {
			continue
		}
		if row := extra.Name[:len(extra.Name)-1]; services[extra.Name] == nil {
			if len(rows) == 0 || !strings.HasPrefix(rows[len(rows)-1][0], row) {
				rows = append(rows, nil)
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], extra.Name)
		}
		services[extra.Name] = append(services[extra.Name], withTotal(door.Object{"id": "ase_" + extra.Ref, "passenger_id": passengerID(extra.Passenger)}, extra.Cost))
	}
	return door.Map(rows, func(_ int, seats []string) door.Object {
		return door.Object{"sections": []door.Object{{"elements": door.Map(seats, func(_ int, seat string) door.Object {
			return door.Object{"type": "seat", "designator": seat, "available_services": services[seat]}
		})}}}
	})
}
