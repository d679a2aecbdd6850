package travel

import (
	"fmt"
	"slices"
	"strings"
)

// Gap is something that a supplier would refuse an order for.
type Gap struct {
	// Path is the part of the trip to mend, such as "travelers[0].passport_number".
	Path string
	// Problem says what to do or to ask the traveler.
	Problem string
	// Mismatch means that the travelers are not who the offer was priced for.
	Mismatch bool
}

// Assignment says who travels on an offer, by index into People.Travelers: one list for a
// flight, or one per room. Nil means everybody.
type Assignment [][]int

// Resolve spells out an assignment of everybody.
func (a Assignment) Resolve(people People) Assignment {
	if a != nil {
		return a
	}
	everybody := make([]int, len(people.Travelers))
	for i := range everybody {
		everybody[i] = i
	}
	return Assignment{everybody}
}

// Shares reports whether somebody travels on both.
func (a Assignment) Shares(other Assignment) bool {
	return a == nil || other == nil ||
		slices.ContainsFunc(slices.Concat(a...), func(i int) bool { return slices.Contains(slices.Concat(other...), i) })
}

// Fit holds travelers to every rule that the offer's supplier has. Without gaps, it returns the
// assignment in the order that was priced: adults first, then the children.
func Fit(offer Offer, people People, assigned Assignment) (Assignment, []Gap) {
	f := fitting{people: people}
	assigned = assigned.Resolve(people)
	if offer.Flight != nil {
		return Assignment{f.flight(offer, assigned[0])}, f.gaps
	}
	if len(assigned) != len(offer.Stay.Rooms) {
		f.mismatch("it has %d rooms: add it again with traveler_ids for each room", len(offer.Stay.Rooms))
		return nil, f.gaps
	}
	ordered := make(Assignment, len(assigned))
	for i, room := range offer.Stay.Rooms {
		ordered[i] = f.room(offer.Stay, room, assigned[i])
	}
	return ordered, f.gaps
}

// PartyOn counts travelers as they will be on a day.
func PartyOn(day Date, travelers []Traveler) Occupancy {
	var party Occupancy
	for _, traveler := range travelers {
		if age := traveler.Born.AgeOn(day); age >= AdultAge {
			party.Adults++
		} else {
			party.ChildAges = append(party.ChildAges, max(age, 0))
		}
	}
	return party
}

// Manifest lists the assigned travelers as the offer's supplier takes them.
func Manifest(offer Offer, people People, ordered Assignment) [][]Traveler {
	groups := make([][]Traveler, len(ordered))
	for g, indexes := range ordered {
		groups[g] = people.pick(indexes)
		if offer.Flight == nil {
			continue
		}
		for i := range groups[g] {
			traveler := &groups[g][i]
			// Fit has accepted both names.
			traveler.FirstName, _ = TicketName(traveler.FirstName)
			traveler.LastName, _ = TicketName(traveler.LastName)
		}
	}
	return groups
}

func (p People) pick(indexes []int) []Traveler {
	picked := make([]Traveler, len(indexes))
	for i, index := range indexes {
		picked[i] = p.Travelers[index]
	}
	return picked
}

type fitting struct {
	people People
	gaps   []Gap
}

func (f *fitting) mismatch(format string, args ...any) {
	f.gaps = append(f.gaps, Gap{Path: "travelers", Problem: fmt.Sprintf(format, args...), Mismatch: true})
}

func (f *fitting) ask(traveler int, field, problem string) {
	f.gaps = append(f.gaps, Gap{
		Path:    fmt.Sprintf("travelers[%d].%s", traveler, field),
		Problem: TravelerID(traveler) + "'s " + field + " " + problem,
	})
}

// seat gives each priced place, adults first, to a traveler whose age on day fits it.
// It returns fewer than the travelers if some fit no place.
func (f *fitting) seat(priced Occupancy, indexes []int, day Date) (ordered []int) {
	left := slices.Clone(indexes)
	take := func(fits func(age int) bool) {
		if i := slices.IndexFunc(left, func(t int) bool { return fits(f.people.Travelers[t].Born.AgeOn(day)) }); i >= 0 {
			ordered, left = append(ordered, left[i]), slices.Delete(left, i, i+1)
		}
	}
	for range priced.Adults {
		take(func(age int) bool { return age >= AdultAge })
	}
	for _, pricedAge := range priced.ChildAges {
		take(func(age int) bool { return age == pricedAge || age < SeatAge && pricedAge < SeatAge })
	}
	return ordered
}

func (f *fitting) flight(offer Offer, indexes []int) []int {
	flight := offer.Flight
	// Airlines count ages on the day that the last slice leaves.
	day := DateOf(flight.Slices[len(flight.Slices)-1].First().Departs)
	ordered := f.seat(flight.Party, indexes, day)
	if len(ordered) != len(indexes) || len(ordered) != flight.Party.Size() {
		f.mismatch("it was priced for %s, but on %s its travelers are %s: search again with this trip_id, "+
			"or add it again with the traveler_ids that it is for", flight.Party, day, PartyOn(day, f.people.pick(indexes)))
	}
	_, lastDay := offer.Dates()
	names := map[string]int{}
	for _, i := range indexes {
		traveler := f.people.Travelers[i]
		name := strings.ToLower(f.ticketName(i, "first_name", traveler.FirstName) + " " + f.ticketName(i, "last_name", traveler.LastName))
		if twin, taken := names[name]; taken {
			f.ask(i, "first_name", "and last_name are "+TravelerID(twin)+"'s too, and airlines refuse that: ask for a middle name that tells them apart")
		}
		names[name] = i
		f.passport(i, flight.PassportRequired, lastDay)
	}
	return ordered
}

func (f *fitting) ticketName(traveler int, field, name string) string {
	spelled, err := TicketName(name)
	if err != nil {
		f.ask(traveler, field, err.Error())
		return name
	}
	return spelled
}

func (f *fitting) passport(traveler int, required bool, lastDay Date) {
	passport := f.people.Travelers[traveler].Passport
	for _, part := range [][2]string{
		{"passport_number", passport.Number}, {"passport_country", passport.Country}, {"passport_expiry", string(passport.Expires)},
	} {
		if required && part[1] == "" {
			f.ask(traveler, part[0], "is required by this airline: ask the traveler for it")
		}
	}
	if passport.Expires != "" && passport.Expires <= lastDay {
		f.ask(traveler, "passport_expiry", fmt.Sprintf("is not after the last flight on %s: ask the traveler for a passport that is valid then", lastDay))
	}
}

// room may hold fewer guests than were priced: a hotel needs only the lead guest's name.
func (f *fitting) room(stay *Stay, room Room, indexes []int) []int {
	party := PartyOn(stay.Checkin, f.people.pick(indexes))
	ordered := f.seat(room.Occupancy, indexes, stay.Checkin)
	if party.Adults == 0 {
		f.mismatch("each room needs a guest aged %d or more on %s", AdultAge, stay.Checkin)
		return nil
	}
	if len(ordered) != len(indexes) {
		f.mismatch("its room was priced for %s, but on %s its guests are %s: search again with this trip_id, "+
			"or add it again with the traveler_ids that it is for", room.Occupancy, stay.Checkin, party)
		return nil
	}
	lead := f.people.Travelers[ordered[0]]
	for _, part := range [][2]string{{"first_name", lead.FirstName}, {"last_name", lead.LastName}} {
		if !isName(part[1]) {
			f.ask(ordered[0], part[0], "can have only letters, spaces, hyphens and apostrophes: ask the traveler for the name in their passport")
		}
	}
	if stay.Nationality != "" && lead.Nationality != "" && stay.Nationality != lead.Nationality {
		f.mismatch("its rate is for a guest of nationality %s, but %s's is %s: search again with that guest_nationality",
			stay.Nationality, TravelerID(ordered[0]), lead.Nationality)
	}
	return ordered
}
