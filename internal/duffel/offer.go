package duffel

import (
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
)

const lapInfant = "infant_without_seat"

type wireTotal struct {
	Amount   string `json:"total_amount"`
	Currency string `json:"total_currency"`
}

func (t wireTotal) cost() (money.Money, bool) {
	cost, err := money.Parse(t.Amount, t.Currency)
	return cost, err == nil
}

type wireOffer struct {
	wireTotal
	ID               string          `json:"id"`
	ExpiresAt        time.Time       `json:"expires_at"`
	Partial          bool            `json:"partial"`
	Owner            wireNamed       `json:"owner"`
	Slices           []wireSlice     `json:"slices"`
	Passengers       []wirePassenger `json:"passengers"`
	PassportRequired bool            `json:"passenger_identity_documents_required"`
	Services         []wireService   `json:"available_services"`
	Conditions       struct {
		Refund wireCondition `json:"refund_before_departure"`
		Change wireCondition `json:"change_before_departure"`
	} `json:"conditions"`
}

// wirePassenger is a place in a search or in an offer.
type wirePassenger struct {
	ID   string `json:"id,omitempty"`
	Type string `json:"type,omitempty"`
	Age  *int   `json:"age,omitempty"`
}

type wireCondition struct {
	Allowed  *bool  `json:"allowed"`
	Amount   string `json:"penalty_amount"`
	Currency string `json:"penalty_currency"`
}

// penalty is nil unless it is stated in the offer's currency.
func (c wireCondition) penalty(currency string) *money.Money {
	amount, err := money.Parse(c.Amount, c.Currency)
	if err != nil || c.Currency != currency || c.Allowed == nil || !*c.Allowed {
		return nil
	}
	return &amount
}

// readOffer reports false for an offer that cannot be read exactly or is not for the party.
func (c *Client) readOffer(w wireOffer, party travel.Occupancy, requestID string) (travel.Offer, bool) {
	cost, priced := w.cost()
	itinerary, timed := readSlices(w.Slices)
	refs, seated := passengerRefs(w.Passengers, party)
	if !priced || cost.Minor == 0 || !timed || !seated || w.ID == "" || w.ExpiresAt.IsZero() || w.Partial {
		return travel.Offer{}, false
	}
	flight := &travel.Flight{
		Slices: itinerary, Carrier: w.Owner.carrier(), Party: party, PassengerRefs: refs, PassportRequired: w.PassportRequired,
		FareName:   w.Slices[0].FareBrand,
		Refundable: w.Conditions.Refund.Allowed, RefundPenalty: w.Conditions.Refund.penalty(cost.Currency),
		Changeable: w.Conditions.Change.Allowed, ChangePenalty: w.Conditions.Change.penalty(cost.Currency),
	}
	w.describeService(flight)
	return travel.Offer{Kind: travel.KindFlight, Ref: w.ID, Exclusive: requestID, Cost: cost, ExpiresAt: w.ExpiresAt, Sandbox: !c.live, Flight: flight}, true
}

// passengerRefs puts Duffel's passengers in the party's order. An airline can call a teenager an adult.
func passengerRefs(passengers []wirePassenger, party travel.Occupancy) (refs []string, ok bool) {
	left := slices.Clone(passengers)
	take := func(fits func(wirePassenger) bool) {
		if i := slices.IndexFunc(left, fits); i >= 0 && left[i].ID != "" {
			refs, left = append(refs, left[i].ID), slices.Delete(left, i, i+1)
		}
	}
	for range party.Adults {
		take(func(p wirePassenger) bool { return p.Type == "adult" && (p.Age == nil || *p.Age >= travel.AdultAge) })
	}
	for _, age := range party.ChildAges {
		take(func(p wirePassenger) bool {
			return p.Age != nil && *p.Age == age || age < travel.SeatAge && p.Type == lapInfant
		})
	}
	return refs, len(left) == 0 && len(refs) == party.Size()
}

// describeService sets the cabin of the longest flight, and the bags that every seated
// passenger has on every flight.
func (w wireOffer) describeService(flight *travel.Flight) {
	var checked, cabin []int
	var longest time.Duration
	complete := true
	for i, slice := range w.Slices {
		for j, segment := range slice.Segments {
			flown := flight.Slices[i].Segments[j]
			if length := flown.Arrives.Sub(flown.Departs); length > longest && len(segment.Passengers) > 0 {
				longest, flight.Cabin = length, segment.Passengers[0].Cabin
			}
			complete = complete && len(segment.Passengers) > 0
			for _, passenger := range segment.Passengers {
				if child := slices.Index(flight.PassengerRefs, passenger.ID) - flight.Party.Adults; child >= 0 && flight.Party.ChildAges[child] < travel.SeatAge {
					continue
				}
				counts := map[string]int{}
				for _, bag := range passenger.Baggages {
					counts[bag.Type] += bag.Quantity
				}
				checked, cabin = append(checked, counts["checked"]), append(cabin, counts["carry_on"])
				complete = complete && len(passenger.Baggages) > 0
			}
		}
	}
	if complete && len(checked) > 0 {
		flight.CheckedBags, flight.CabinBags = new(slices.Min(checked)), new(slices.Min(cabin))
	}
}
