package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var flightDetails = toolbus.Tool[FlightDetailsInput, FlightDetails]{
	Name: "flight_details",
	Description: "Show one flight offer in full: segments, bag allowance, fare rules, and the bags and seats for sale. " +
		"Use it when the traveler asks about an offer or wants a bag or a seat; add the flight to the trip first, " +
		"then each bag or seat by its own trip_item_token. Do not use it to compare prices, or on a booked flight.",
	Domain: toolbus.DomainInformation, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 3 * time.Second, Cost: 3,
}

// FlightDetailsInput is the arguments of flight_details.
type FlightDetailsInput struct {
	Token   string `json:"trip_item_token" doc:"From flight_search."`
	SeatRow int    `json:"seat_row,omitempty" min:"1" max:"99" doc:"List the seats of this row instead of the cheapest."`
}

// FlightDetails is the result of flight_details.
type FlightDetails struct {
	Carrier          travel.Carrier            `json:"carrier"`
	CabinClass       travel.Cabin              `json:"cabin_class,omitempty"`
	Price            string                    `json:"price"`
	Currency         string                    `json:"currency"`
	NeedsRepricing   bool                      `json:"needs_repricing,omitempty" doc:"The price is stale: use price_check before quoting it."`
	Segments         []projections.SegmentView `json:"segments"`
	FareRules        FareRules                 `json:"fare_rules"`
	PassportRequired bool                      `json:"passport_required,omitempty"`
	Bags             []ExtraForSale            `json:"bags,omitempty"`
	Seats            []ExtraForSale            `json:"seats,omitempty" doc:"The cheapest few for each passenger and segment."`
	Notice           string                    `json:"notice,omitempty"`
	tools.Closing
}

// FareRules leaves out what the airline did not say.
type FareRules struct {
	Name          string `json:"name,omitempty"`
	CheckedBags   *int   `json:"checked_bags,omitempty" doc:"Included for each passenger."`
	CabinBags     *int   `json:"cabin_bags,omitempty"`
	Refundable    *bool  `json:"refundable,omitempty"`
	RefundPenalty string `json:"refund_penalty,omitempty" doc:"About what cancelling costs; booking_cancel gives the exact figure."`
	Changeable    *bool  `json:"changeable,omitempty"`
	ChangePenalty string `json:"change_penalty,omitempty"`
}

// ExtraForSale is a bag or a seat for one passenger.
type ExtraForSale struct {
	Token     string `json:"trip_item_token"`
	Name      string `json:"name"`
	Passenger int    `json:"passenger" doc:"From 1: the adults in the trip's order, then the children as searched."`
	Flights   string `json:"flights"`
	Price     string `json:"price"`
}

const (
	seatsShown = 6 // for each passenger and segment
	bagsShown  = 3 // of one sort, for each passenger
)

func (s searches) flightDetails(ctx context.Context, call *toolbus.Call, in FlightDetailsInput) (FlightDetails, error) {
	offer, err := s.ownFlight(ctx, call, "trip_item_token", in.Token)
	if err != nil {
		return FlightDetails{}, err
	}
	details := s.describeFlight(offer)
	asking, stop := context.WithTimeout(ctx, tools.Patience(ctx, time.Minute))
	defer stop()
	answered := call.AskSupplier()
	extras, err := s.Flights.Extras(asking, offer)
	answered()
	if err != nil {
		s.Log.Warn("a supplier failed", "call_id", call.ID, "supplier", offer.Kind, "error", err)
		details.Notice = "The airline did not list its bags and seats just now. The rest is as it was at the search."
		return details, nil
	}
	extras = s.shortlist(extras, in.SeatRow)
	if len(extras) == 0 {
		details.Notice = "No such bags or seats are for sale with this offer."
		return details, nil
	}
	tokens, err := s.Offers.PutExtras(ctx, call.Caller.User, offer, extras)
	for i, extra := range extras {
		view := ExtraForSale{tokens[i], extra.Name, extra.Passenger + 1, projections.FlightNumbers(offer, extra.Segments), extra.Price.Decimal()}
		if extra.Nth > 0 {
			view.Name = fmt.Sprintf("%s (no. %d)", view.Name, extra.Nth+1)
		}
		if extra.Kind == travel.KindSeat {
			details.Seats = append(details.Seats, view)
		} else {
			details.Bags = append(details.Bags, view)
		}
	}
	details.Next = "With this flight in the trip, add a bag or a seat with trip: add_item.trip_item_token."
	return details, err
}

func (s searches) describeFlight(offer travel.Offer) FlightDetails {
	flight := offer.Flight
	rules := FareRules{
		Name: flight.FareName, CheckedBags: flight.CheckedBags, CabinBags: flight.CabinBags, Refundable: flight.Refundable, Changeable: flight.Changeable,
	}
	amount := func(m money.Money) string {
		if m.Currency == offer.Price.Currency {
			return m.Decimal()
		}
		return m.String()
	}
	if penalty := flight.RefundPenalty; penalty != nil && penalty.Currency == offer.Cost.Currency {
		// A refund is a share of the price, so the penalty grows with the margin.
		rules.RefundPenalty = offer.Price.Share(min(penalty.Minor, offer.Cost.Minor), offer.Cost.Minor).Decimal()
	} else if penalty != nil {
		rules.RefundPenalty = amount(*penalty)
	}
	if flight.ChangePenalty != nil {
		rules.ChangePenalty = amount(*flight.ChangePenalty)
	}
	return FlightDetails{
		Carrier: flight.Carrier, CabinClass: flight.Cabin, Price: offer.Price.Decimal(), Currency: offer.Price.Currency,
		NeedsRepricing: offer.Stale(s.Now()), Segments: projections.ViewSegments(flight.Slices), FareRules: rules, PassportRequired: flight.PassportRequired, Closing: s.Close(""),
	}
}

// shortlist prices extras, gives each bag its own entry, and keeps a few seats of a seat map.
func (s searches) shortlist(all []travel.Extra, seatRow int) (kept []travel.Extra) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b travel.Extra) int { return cmp.Compare(a.Cost.Minor, b.Cost.Minor) })
	seats := map[string]int{}
	for _, extra := range all {
		extra, sellable := s.Pricing.PriceExtra(extra)
		switch place := fmt.Sprint(extra.Passenger, extra.Segments); {
		case !sellable:
		case extra.Kind == travel.KindBag:
			for extra.Nth = range min(max(extra.MaxQuantity, 1), bagsShown) {
				kept = append(kept, extra)
			}
		case seatRow > 0 && strings.TrimRightFunc(extra.Name, unicode.IsLetter) == strconv.Itoa(seatRow),
			seatRow == 0 && seats[place] < seatsShown:
			seats[place]++
			kept = append(kept, extra)
		}
	}
	slices.SortStableFunc(kept, func(a, b travel.Extra) int {
		return cmp.Or(cmp.Compare(a.Passenger, b.Passenger), slices.Compare(a.Segments, b.Segments))
	})
	return kept
}
