package inventory

import (
	"fmt"
	"strings"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/workers/ports"
)

// hotelsPerPage is the length of every page of a list but the last.
const hotelsPerPage = 1000

// The ids are the sandbox's own. A facility's is its place here, from 1.
var (
	facilities = []string{"Free WiFi", "Parking", "Swimming pool", "Fitness center", "Restaurant", "Spa", "Pets allowed", "Wheelchair accessible"}
	typeIDs    = []int{204, 204, 204, 201, 208}
	chainIDs   = []int{0, 0, 0, 1, 2, 3}
)

func (h hotel) listing() travel.Listing {
	d := seeded(h.ID, "listing")
	listing := travel.Listing{Hotel: h.Hotel, TypeID: pick(&d, typeIDs), ChainID: pick(&d, chainIDs)}
	for i := range facilities {
		if i == 0 || d.roll(0, 6) < int(h.Stars) {
			listing.FacilityIDs = append(listing.FacilityIDs, i+1)
		}
	}
	return listing
}

// List gives the hotels with some ids, those of a country, or those of the town nearest to an area's center that are in it.
func List(query ports.HotelListQuery) (page ports.HotelPage) {
	for _, id := range query.IDs {
		if h, found := findHotel(id); found {
			page.Hotels = append(page.Hotels, h.listing())
		}
	}
	area, name := query.Area, places.Fold(query.Name)
	var towns []travel.City
	if area.RadiusKM == 0 {
		towns = world.Towns(area.Country)
	} else if town, found := world.CityNear(area.Latitude, area.Longitude, area.Country); found {
		towns = []travel.City{town}
	}
	if name != "" {
		towns = towns[:min(len(towns), 100)] // a name is looked for only in the largest
	}
	for _, town := range towns {
		for n := range hotelCount(town) {
			if area.RadiusKM > 0 || name != "" {
				h := newHotel(town, n)
				if area.RadiusKM > 0 && area.KMTo(h.Latitude, h.Longitude) > area.RadiusKM || !strings.Contains(places.Fold(h.Name), name) {
					continue
				}
			}
			if page.Total++; page.Total > query.Offset && len(page.Hotels) < hotelsPerPage {
				page.Hotels = append(page.Hotels, newHotel(town, n).listing())
			}
		}
	}
	if next := query.Offset + hotelsPerPage; next < page.Total {
		page.Next = next
	}
	return page
}

// Details is nil for an id that names no hotel.
func Details(id string) *travel.HotelDetails {
	h, found := findHotel(id)
	if !found {
		return nil
	}
	details := &travel.HotelDetails{
		Listing:     h.listing(),
		Description: fmt.Sprintf("%s is an invented %v-star hotel in %s.", h.Name, h.Stars, h.City),
		Policies:    travel.HotelPolicies{CheckinFrom: "15:00", CheckoutBy: "11:00", Notes: "Guests show identification at check-in."},
		Images:      []string{"https://sandbox.invalid/hotels/" + id + "/front.jpg", "https://sandbox.invalid/hotels/" + id + "/room.jpg"},
	}
	for _, id := range details.FacilityIDs {
		details.Facilities = append(details.Facilities, travel.Facility{ID: id, Name: facilities[id-1]})
	}
	for guests, beds := range []string{"1 single bed", "1 double bed", "3 single beds", "2 double beds"} {
		details.Rooms = append(details.Rooms, travel.RoomType{Name: "Standard " + roomSize(travel.Occupancy{Adults: guests + 1}), MaxGuests: guests + 1, Beds: beds})
	}
	return details
}
