package duffel

import (
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
)

const localTime = "2006-01-02T15:04:05"

type wireSlice struct {
	FareBrand string        `json:"fare_brand_name"`
	Segments  []wireSegment `json:"segments"`
}

type wireSegment struct {
	ID          string    `json:"id"`
	Origin      wireNamed `json:"origin"`
	Destination wireNamed `json:"destination"`
	DepartingAt string    `json:"departing_at"`
	ArrivingAt  string    `json:"arriving_at"`
	Duration    string    `json:"duration"`
	Marketing   wireNamed `json:"marketing_carrier"`
	Number      string    `json:"marketing_carrier_flight_number"`
	Operating   wireNamed `json:"operating_carrier"`
	Aircraft    wireNamed `json:"aircraft"`
	Stops       []struct {
		Airport wireNamed `json:"airport"`
	} `json:"stops"`
	Passengers []struct {
		ID       string       `json:"passenger_id"`
		Cabin    travel.Cabin `json:"cabin_class"`
		Baggages []struct {
			Type     string `json:"type"`
			Quantity int    `json:"quantity"`
		} `json:"baggages"`
	} `json:"passengers"`
}

// wireNamed is an airport, an airline or an aircraft.
type wireNamed struct {
	Code string `json:"iata_code"`
	Name string `json:"name"`
	Zone string `json:"time_zone"`
}

func (n wireNamed) carrier() travel.Carrier { return travel.Carrier{Code: n.Code, Name: n.Name} }

func readSlices(wire []wireSlice) ([]travel.Slice, bool) {
	slices := make([]travel.Slice, len(wire))
	for i, slice := range wire {
		for _, each := range slice.Segments {
			segment, ok := each.read()
			if !ok {
				return nil, false
			}
			slices[i].Segments = append(slices[i].Segments, segment)
		}
		if len(slice.Segments) == 0 {
			return nil, false
		}
	}
	return slices, len(slices) > 0
}

func (w wireSegment) read() (travel.Segment, bool) {
	departs, arrives, ok := w.times()
	segment := travel.Segment{
		Origin: w.Origin.Code, Destination: w.Destination.Code, Departs: departs, Arrives: arrives,
		Number: w.Marketing.Code + strings.TrimLeft(w.Number, "0"), Aircraft: w.Aircraft.Code,
	}
	if w.Operating.Code != w.Marketing.Code {
		segment.OperatedBy = w.Operating.carrier()
	}
	for _, stop := range w.Stops {
		segment.Stops = append(segment.Stops, stop.Airport.Code)
	}
	return segment, ok && segment.Origin != "" && segment.Destination != "" && len(w.Marketing.Code) == 2 && w.Number != ""
}

// times places Duffel's clock times in their zones. Where a clock goes back and an hour
// comes twice, the flight's duration says which is meant.
func (w wireSegment) times() (departs, arrives time.Time, ok bool) {
	from, fromKnown := places.Zone(w.Origin.Zone)
	to, toKnown := places.Zone(w.Destination.Zone)
	if !fromKnown || !toKnown {
		return departs, arrives, false
	}
	departs, departsErr := time.ParseInLocation(localTime, w.DepartingAt, from)
	arrives, arrivesErr := time.ParseInLocation(localTime, w.ArrivingAt, to)
	if length, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(w.Duration, "PT"))); err == nil && arrives.Sub(departs) != length {
		if other := departs.Add(length).In(to); other.Format(localTime) == w.ArrivingAt {
			arrives = other
		} else if other := arrives.Add(-length).In(from); other.Format(localTime) == w.DepartingAt {
			departs = other
		}
	}
	return departs, arrives, departsErr == nil && arrivesErr == nil && arrives.After(departs)
}
