package sandbox

import (
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

const maxNameLength = 20

// checkOrder refuses what a real supplier would. It shares no code with the engine's own
// checks, so that a rule missing there shows here.
func checkOrder(offer travel.Offer, request ports.OrderRequest) error {
	problem := contactProblem(request.Contact)
	switch {
	case problem != "":
	case offer.Flight == nil:
		problem = guestsProblem(*offer.Stay, request.Travelers)
	case len(request.Travelers) != 1 || len(request.Travelers[0]) != offer.Flight.Party.Size():
		problem = "the passengers are not the party that was priced"
	default:
		problem = passengersProblem(offer, request.Travelers[0])
	}
	if problem != "" {
		return refuse(ports.TravelerRejected, problem)
	}
	for i, extra := range offer.Extras {
		if clashes(extra, offer.Extras[:i]) >= extra.MaxQuantity {
			return refuse(ports.Rejected, "too many bags, two seats for one passenger, or one seat for two")
		}
	}
	return nil
}

func clashes(extra travel.Extra, others []travel.Extra) (count int) {
	for _, other := range others {
		if other.Kind == extra.Kind && slices.Equal(other.Segments, extra.Segments) &&
			(other.Passenger == extra.Passenger || extra.Kind == travel.KindSeat && other.Name == extra.Name) {
			count++
		}
	}
	return count
}

func contactProblem(contact travel.Contact) string {
	if _, err := mail.ParseAddress(contact.Email); err != nil {
		return "the email address is not valid"
	}
	digits, plus := strings.CutPrefix(contact.Phone, "+")
	if !plus || len(digits) < 7 || len(digits) > 15 || digits[0] == '0' || strings.Trim(digits, "0123456789") != "" {
		return "the phone number is not in E.164 form"
	}
	return ""
}

func guestsProblem(stay travel.Stay, rooms [][]travel.Traveler) string {
	if len(rooms) != len(stay.Rooms) {
		return "the guests are not in the rooms that were priced"
	}
	for _, guests := range rooms {
		if len(guests) == 0 || strings.TrimSpace(guests[0].FirstName) == "" || strings.TrimSpace(guests[0].LastName) == "" {
			return "a room has no named guest"
		}
	}
	return ""
}

func passengersProblem(offer travel.Offer, passengers []travel.Traveler) string {
	flight := offer.Flight
	if flight.Party.Infants() > flight.Party.Adults {
		return "each infant needs an adult of their own"
	}
	_, lastDay := offer.Dates()
	ageDay := travel.DateOf(flight.Slices[len(flight.Slices)-1].First().Departs)
	for i, p := range passengers {
		namesake := func(o travel.Traveler) bool {
			return strings.EqualFold(o.FirstName, p.FirstName) && strings.EqualFold(o.LastName, p.LastName)
		}
		switch {
		case !ticketable(p.FirstName) || !ticketable(p.LastName):
			return "a passenger's name cannot be put on a ticket"
		case slices.ContainsFunc(passengers[:i], namesake):
			return "two passengers have the same name"
		case !slices.Contains([]string{"mr", "ms", "mrs", "miss", "dr"}, p.Title) || p.Gender != "male" && p.Gender != "female":
			return "a passenger lacks a title or gender"
		case p.Born.In(time.UTC).IsZero() || !fitsPlace(p.Born.AgeOn(ageDay), flight.Party, i):
			return "a date of birth does not fit the age that was priced"
		case flight.PassportRequired && (p.Passport.Number == "" || len(p.Passport.Country) != 2 || p.Passport.Expires < lastDay):
			return "a passenger lacks a passport that lasts the journey"
		}
	}
	return ""
}

func fitsPlace(age int, party travel.Occupancy, place int) bool {
	if place < party.Adults {
		return age >= travel.AdultAge
	}
	priced := party.ChildAges[place-party.Adults]
	return age == priced || age >= 0 && age < travel.SeatAge && priced < travel.SeatAge
}

// ticketable is Duffel's rule: the Latin letters below U+0180 but eight, spaces, hyphens and apostrophes.
func ticketable(name string) bool {
	unfit := func(r rune) bool {
		return !strings.ContainsRune(" -'", r) && (r >= 0x180 || !unicode.IsLetter(r) || strings.ContainsRune("ÆæĲĳŒœÞð", r))
	}
	return strings.TrimSpace(name) != "" && utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsFunc(name, unfit)
}
