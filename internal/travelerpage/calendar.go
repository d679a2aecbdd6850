package travelerpage

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/projections"
)

// oneLine keeps a supplier's text from starting a calendar line of its own.
var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// serveCalendar lists what is confirmed. Ids are stable, so importing it again updates the entries.
func serveCalendar(w http.ResponseWriter, _ *http.Request, f projections.Booking) error {
	calendar := ics.NewCalendarFor("waybill")
	calendar.SetMethod(ics.MethodPublish)
	for _, item := range f.State.Items {
		if item.Status != booking.Ordered {
			continue
		}
		entry := func(part int, summary, location string) *ics.VEvent {
			e := calendar.AddEvent(fmt.Sprintf("%s-%s-%d", f.State.ID, item.ID, part))
			e.SetDtStampTime(f.State.UpdatedAt)
			e.SetSequence(int(f.Revision))
			e.SetSummary(oneLine.Replace(summary))
			e.SetLocation(oneLine.Replace(location))
			e.SetDescription(oneLine.Replace("Reference " + item.Order.Reference))
			return e
		}
		if stay := item.Offer.Stay; stay != nil {
			e := entry(0, stay.Hotel.Name, strings.TrimPrefix(stay.Hotel.Address+", "+stay.Hotel.City, ", "))
			e.SetAllDayStartAt(stay.Checkin.In(time.UTC))
			e.SetAllDayEndAt(stay.Checkout.AddDays(1).In(time.UTC)) // the end is exclusive
			continue
		}
		for i, segment := range item.Current().Flight.Segments() {
			e := entry(i, fmt.Sprintf("Flight %s, %s to %s", segment.Number, segment.Origin, segment.Destination), segment.Origin)
			e.SetStartAt(segment.Departs)
			e.SetEndAt(segment.Arrives)
		}
	}
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="trip.ics"`)
	return calendar.SerializeTo(w, ics.WithNewLineWindows)
}
