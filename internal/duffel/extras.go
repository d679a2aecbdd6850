package duffel

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
)

// wireService is a bag in an offer, or a seat for one passenger in a seat map.
type wireService struct {
	wireTotal
	ID           string   `json:"id"`
	Type         string   `json:"type"`
	MaxQuantity  int      `json:"maximum_quantity"`
	PassengerID  string   `json:"passenger_id"`
	PassengerIDs []string `json:"passenger_ids"`
	SegmentIDs   []string `json:"segment_ids"`
	Metadata     struct {
		Type string  `json:"type"`
		KG   float64 `json:"maximum_weight_kg"`
	} `json:"metadata"`
}

type wireSeatMap struct {
	SegmentID string `json:"segment_id"`
	Cabins    []struct {
		Rows []struct {
			Sections []struct {
				Elements []wireSeat `json:"elements"`
			} `json:"sections"`
		} `json:"rows"`
	} `json:"cabins"`
}

type wireSeat struct {
	Designator string        `json:"designator"`
	Services   []wireService `json:"available_services"`
}

// Extras reads the offer's bags and its seat maps.
func (c *Client) Extras(ctx context.Context, offer travel.Offer) ([]travel.Extra, error) {
	wire, fresh, err := c.reread(ctx, c.browsing, offer, true)
	if err != nil {
		return nil, err
	}
	seats, err := c.seats(ctx, c.browsing, wire, fresh)
	if err != nil {
		return nil, err
	}
	return append(bags(wire, fresh), seats...), nil
}

func bags(wire wireOffer, offer travel.Offer) (extras []travel.Extra) {
	for _, service := range wire.Services {
		if service.Type != "baggage" || len(service.PassengerIDs) != 1 || service.MaxQuantity < 1 {
			continue
		}
		name := "checked bag"
		if service.Metadata.Type == "carry_on" {
			name = "cabin bag"
		}
		if service.Metadata.KG > 0 {
			name = fmt.Sprint(service.Metadata.KG, " kg ", name)
		}
		service.PassengerID = service.PassengerIDs[0]
		if extra, ok := service.read(travel.KindBag, name, wire, offer); ok {
			extras = append(extras, extra)
		}
	}
	return extras
}

// seats has none for an airline that refuses to show its seat maps.
func (c *Client) seats(ctx context.Context, lane *providerhttp.Lane, wire wireOffer, offer travel.Offer) (extras []travel.Extra, err error) {
	maps, _, err := call[[]wireSeatMap](ctx, c, lane, c.request("read seats", http.MethodGet, "/air/seat_maps?offer_id="+url.QueryEscape(offer.Ref), nil))
	if err != nil && !isRefusal(err) {
		return nil, err
	}
	for _, seatMap := range maps {
		for _, seat := range seatMap.seats() {
			for _, service := range seat.Services {
				service.SegmentIDs, service.MaxQuantity = []string{seatMap.SegmentID}, 1
				if extra, ok := service.read(travel.KindSeat, seat.Designator, wire, offer); ok {
					extras = append(extras, extra)
				}
			}
		}
	}
	return extras, nil
}

func (m wireSeatMap) seats() (seats []wireSeat) {
	for _, cabin := range m.Cabins {
		for _, row := range cabin.Rows {
			for _, section := range row.Sections {
				seats = append(seats, section.Elements...)
			}
		}
	}
	return seats
}

func (s wireService) read(kind travel.Kind, name string, wire wireOffer, offer travel.Offer) (travel.Extra, bool) {
	cost, priced := s.cost()
	extra := travel.Extra{Kind: kind, Ref: s.ID, Name: name, Passenger: slices.Index(offer.Flight.PassengerRefs, s.PassengerID), MaxQuantity: s.MaxQuantity, Cost: cost}
	index := 0
	for _, slice := range wire.Slices {
		for _, segment := range slice.Segments {
			if slices.Contains(s.SegmentIDs, segment.ID) {
				extra.Segments = append(extra.Segments, index)
			}
			index++
		}
	}
	return extra, priced && cost.Currency == offer.Cost.Currency && s.ID != "" && name != "" && extra.Passenger >= 0 && len(extra.Segments) == len(s.SegmentIDs)
}

// findExtra also knows a bag or seat that has been given a new id since it was chosen.
func findExtra(forSale []travel.Extra, chosen travel.Extra) (travel.Extra, bool) {
	i := slices.IndexFunc(forSale, func(e travel.Extra) bool { return e.Ref == chosen.Ref })
	if i < 0 {
		i = slices.IndexFunc(forSale, func(e travel.Extra) bool {
			return e.Kind == chosen.Kind && e.Name == chosen.Name && e.Passenger == chosen.Passenger && slices.Equal(e.Segments, chosen.Segments)
		})
	}
	if i < 0 {
		return travel.Extra{}, false
	}
	extra := forSale[i]
	extra.ID, extra.Nth = chosen.ID, chosen.Nth
	return extra, true
}
