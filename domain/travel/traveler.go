package travel

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Ages at which airlines and hotels change how they count a person.
const (
	SeatAge  = 2 // younger children fly on a lap
	AdultAge = 18
)

// Occupancy is the party that something was priced for.
type Occupancy struct {
	Adults int `json:"adults"`
	// ChildAges has everybody under AdultAge, infants too.
	ChildAges []int `json:"child_ages,omitempty"`
}

// Size counts everybody.
func (o Occupancy) Size() int { return o.Adults + len(o.ChildAges) }

// Infants counts those under SeatAge.
func (o Occupancy) Infants() int {
	infants := 0
	for _, age := range o.ChildAges {
		if age < SeatAge {
			infants++
		}
	}
	return infants
}

func (o Occupancy) String() string {
	text := fmt.Sprintf("%d adults", o.Adults)
	if o.Adults == 1 {
		text = "1 adult"
	}
	if len(o.ChildAges) == 0 {
		return text
	}
	ages := strings.ReplaceAll(strings.Trim(fmt.Sprint(o.ChildAges), "[]"), " ", ", ")
	if len(o.ChildAges) == 1 {
		return text + " and a child aged " + ages
	}
	return text + " and children aged " + ages
}

// Traveler is a person on a trip. All of it is personal data.
type Traveler struct {
	FirstName     string        `json:"first_name"`
	LastName      string        `json:"last_name"`
	Type          string        `json:"type"` // adult, child or infant
	Born          Date          `json:"born"`
	Gender        string        `json:"gender"` // male or female
	Title         string        `json:"title"`  // mr, ms, mrs, miss or dr
	Nationality   string        `json:"nationality,omitempty"`
	Passport      Passport      `json:"passport,omitzero"`
	FrequentFlyer FrequentFlyer `json:"frequent_flyer,omitzero"`
}

// People are a trip's travelers, in order, and their contact.
type People struct {
	Travelers []Traveler `json:"travelers,omitempty"`
	Contact   Contact    `json:"contact,omitzero"`
}

// TravelerID names the traveler at an index of People.Travelers.
func TravelerID(index int) string { return "traveler_" + strconv.Itoa(index+1) }

// Is reports whether both describe one person, whatever their documents.
func (t Traveler) Is(other Traveler) bool {
	return t.Born == other.Born && strings.EqualFold(t.FirstName, other.FirstName) && strings.EqualFold(t.LastName, other.LastName)
}

// Passport is a travel document.
type Passport struct {
	Number  string `json:"number,omitempty"`
	Country string `json:"country,omitempty"`
	Expires Date   `json:"expires,omitempty"`
}

// FrequentFlyer is a loyalty account.
type FrequentFlyer struct {
	Airline string `json:"airline"`
	Number  string `json:"number"`
}

// Contact is how a supplier reaches the party.
type Contact struct {
	Email string `json:"email,omitempty"`
	Phone string `json:"phone,omitempty"` // E.164
}

// Or fills what the contact lacks from another.
func (c Contact) Or(other Contact) Contact {
	return Contact{cmp.Or(c.Email, other.Email), cmp.Or(c.Phone, other.Phone)}
}
