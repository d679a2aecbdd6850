package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

var hotelSearch = toolbus.Tool[HotelSearchInput, HotelSearchResult]{
	Name: "hotel_search",
	Description: "Find bookable rooms on fixed dates, in a place (cheapest first) or in a named hotel (with alternatives nearby). " +
		"A price is for the whole stay and all rooms. Pass a rate's trip_item_token to trip, or for several rooms its rooms. " +
		"Use it once the nights are known; a flight in the cart fixes them. " +
		"Do not use it to describe a hotel (use hotel_details) or to look at an existing booking.",
	Domain: toolbus.DomainSearch, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 15 * time.Second, Cost: 10,
}

// HotelSearchResult is the result of hotel_search.
type HotelSearchResult struct {
	Place      *travel.Area  `json:"place,omitempty" doc:"Where the search looked."`
	Match      *HotelMatch   `json:"match,omitempty" doc:"The hotel that hotel_name was taken to mean."`
	Hotels     []HotelOffers `json:"hotels"`
	Nearby     []HotelOffers `json:"nearby_alternatives,omitempty" doc:"Within 3 km of the named hotel, each with its cheapest rate."`
	NextHandle string        `json:"next_handle,omitempty"`
	Reason     string        `json:"reason,omitempty" doc:"Why there are no hotels."`
	Notice     string        `json:"notice,omitempty"`
	Party      Party         `json:"party"`
	Freshness
	tools.Closing
}

const (
	hotelsShown        = 8
	ratesShown         = 3
	defaultRadiusKM    = 5
	assumedNationality = "US"
)

// stayPlan is a search with its arguments resolved. A handle stores it.
type stayPlan struct {
	Area              travel.Area
	Checkin, Checkout travel.Date
	Rooms             []travel.Occupancy
	AgesAssumed       bool
	Nationality       string
	Filters           HotelFilters
	Display           Display
	// The supplier prices ports.HotelsPerSearch hotels at a time, from Offset. Shown are those of them on earlier pages.
	Offset int
	Shown  []string
}

func (s searches) hotelSearch(ctx context.Context, call *toolbus.Call, in HotelSearchInput) (result HotelSearchResult, err error) {
	var plan stayPlan
	if in.NextHandle != "" {
		err = s.Offers.Rest(ctx, call.Caller.User, in.NextHandle, &plan)
	} else {
		plan, err = s.planStay(ctx, call, in)
	}
	if err != nil {
		return result, err
	}
	shown, err := s.display(ctx, plan.Display, plan.Filters.Budget, plan.Checkin.DaysUntil(plan.Checkout))
	if err != nil {
		return result, err
	}
	if in.Destination.named() {
		return s.searchNamed(ctx, call, in.Destination, plan, shown)
	}
	return s.searchPlace(ctx, call, plan, shown)
}

func (s searches) planStay(ctx context.Context, call *toolbus.Call, in HotelSearchInput) (plan stayPlan, err error) {
	plan = stayPlan{Checkin: in.Checkin, Checkout: in.Checkout, Nationality: in.GuestNationality, Filters: in.Filters, Display: in.Display}
	travelers, err := s.tripTravelers(ctx, call, in.TripID)
	if err != nil {
		return plan, err
	}
	if len(travelers) > 0 {
		plan.Nationality = cmp.Or(plan.Nationality, travelers[0].Nationality)
	}
	if plan.Rooms, plan.AgesAssumed, err = in.guests(travelers); err != nil {
		return plan, err
	}
	switch d := in.Destination; {
	case d.Latitude != nil:
		plan.Area = travel.Area{Latitude: *d.Latitude, Longitude: *d.Longitude, RadiusKM: defaultRadiusKM}
	case d.Query+d.CityName != "":
		plan.Area, err = tools.Locate(s.Places, d.Query+d.CityName, d.CountryCode)
	default:
		plan.Area.Country = d.CountryCode
	}
	plan.Area.RadiusKM = cmp.Or(in.Destination.RadiusKM, plan.Area.RadiusKM)
	return plan, err
}

// checkCheckin judges the date where the hotels are.
func (s searches) checkCheckin(plan stayPlan) error {
	var p toolbus.Problems
	if plan.Checkin <= travel.DateOf(s.Now().UTC()) {
		s.checkNotPast(&p, "checkin", plan.Checkin, s.Places.ZoneAt(plan.Area), cmp.Or(plan.Area.Name, "that place"))
	}
	return p.Err()
}

func (s searches) searchPlace(ctx context.Context, call *toolbus.Call, plan stayPlan, shown display) (HotelSearchResult, error) {
	if err := s.checkCheckin(plan); err != nil {
		return HotelSearchResult{}, err
	}
	filter, _ := plan.Filters.ofCatalog()
	listed, err := s.Catalog.In(ctx, plan.Area, filter, plan.Offset, ports.HotelsPerSearch+1)
	if err != nil {
		return HotelSearchResult{}, s.catalogFailed(ctx, call, err)
	}
	moreListed := len(listed) > ports.HotelsPerSearch
	listed = slices.DeleteFunc(listed[:min(len(listed), ports.HotelsPerSearch)], func(h travel.Listing) bool { return slices.Contains(plan.Shown, h.ID) })
	found, err := s.rates(ctx, call, plan, listed)
	if err != nil {
		return HotelSearchResult{}, err
	}
	hotels, rest := byHotel(found, shown, ratesShown), &plan
	place := plan.Area
	if size := cmp.Or(plan.Filters.MaxResults, hotelsShown); len(hotels) > size {
		hotels = hotels[:size]
		for _, rates := range hotels {
			rest.Shown = append(rest.Shown, rates[0].Stay.Hotel.ID)
		}
	} else if rest.Offset, rest.Shown = rest.Offset+ports.HotelsPerSearch, nil; !moreListed {
		rest = nil
	}
	result, err := s.showStays(ctx, call, plan, shown, hotels, rest)
	if result.Place = &place; moreListed {
		result.Notice = strings.TrimSpace(fmt.Sprintf("%s Hotels are priced %d at a time, the most reviewed first, so a later page may be cheaper.", result.Notice, ports.HotelsPerSearch))
	}
	switch {
	case len(hotels) > 0:
	case len(listed) > 0:
		noRooms(call, &result, found, shown, plan)
	default:
		result.Reason, result.Next = s.noHotels(ctx, call, plan), "Loosen the filters, or widen destination.radius_km."
	}
	return result, err
}

// noHotels names the filters that no hotel passes even alone, or else all of them.
func (s searches) noHotels(ctx context.Context, call *toolbus.Call, plan stayPlan) string {
	none := func(filter ports.HotelFilter) bool {
		listed, err := s.Catalog.In(ctx, plan.Area, filter, 0, 1)
		return err == nil && len(listed) == 0
	}
	_, used := plan.Filters.ofCatalog()
	if len(used) == 0 || none(ports.HotelFilter{}) {
		call.MarkEmpty("no_hotels")
		return fmt.Sprintf("No hotel is known within %v km of there.", plan.Area.RadiusKM)
	}
	var all, hopeless []string
	for _, filter := range used {
		if all = append(all, filter.name); none(filter.alone) {
			hopeless = append(hopeless, filter.name)
		}
	}
	if hopeless == nil {
		hopeless = all
	}
	call.MarkEmpty(hopeless[0])
	return "No hotel there is left by " + strings.Join(hopeless, " and ") + "."
}

func noRooms(call *toolbus.Call, result *HotelSearchResult, found []travel.Offer, shown display, plan stayPlan) {
	if len(found) == 0 {
		call.MarkEmpty("no_rooms")
		result.Reason, result.Next = "No room is free there for that party on those nights.", "Try other dates or a place nearby."
		return
	}
	call.MarkEmpty("max_budget_per_night")
	nightly := shown.amount(found[0].Price).Share(1, int64(plan.Checkin.DaysUntil(plan.Checkout)))
	result.Reason = fmt.Sprintf("No room is left by max_budget_per_night. The cheapest costs about %s a night.", nightly)
	result.Next = "If the traveler agrees, raise the budget and search again."
}

// rates are priced, cheapest first.
func (s searches) rates(ctx context.Context, call *toolbus.Call, plan stayPlan, hotels []travel.Listing) ([]travel.Offer, error) {
	if len(hotels) == 0 {
		return nil, nil
	}
	query := ports.HotelQuery{
		Checkin: plan.Checkin, Checkout: plan.Checkout, Rooms: plan.Rooms, Nationality: cmp.Or(plan.Nationality, assumedNationality), Currency: s.Pricing.Currency,
	}
	for _, hotel := range hotels {
		query.Hotels = append(query.Hotels, hotel.Hotel)
	}
	answered := call.AskSupplier()
	found, err := s.Hotels.Search(ctx, query)
	answered()
	if err != nil {
		return nil, s.SupplierFailed(ctx, call, travel.KindHotel, err)
	}
	return s.sellable(found), nil
}

func (s searches) catalogFailed(ctx context.Context, call *toolbus.Call, err error) error {
	if _, ours := errors.AsType[eventlog.Fault](err); ours {
		return err
	}
	return s.SupplierFailed(ctx, call, travel.KindHotel, err)
}

// byHotel groups the first rates within the budget, keeping their order.
func byHotel(sorted []travel.Offer, shown display, rates int) (hotels [][]travel.Offer) {
	places := map[string]int{}
	for _, offer := range sorted {
		if !shown.affords(offer.Price) {
			break
		}
		i, seen := places[offer.Stay.Hotel.ID]
		if !seen {
			i, places[offer.Stay.Hotel.ID], hotels = len(hotels), len(hotels), append(hotels, nil)
		}
		if len(hotels[i]) < rates {
			hotels[i] = append(hotels[i], offer)
		}
	}
	return hotels
}
