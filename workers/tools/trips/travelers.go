package trips

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
)

// PeopleInput replaces a trip's travelers and contact.
type PeopleInput struct {
	Travelers []TravelerInput `json:"travelers" min:"1" max:"32" doc:"They become traveler_1, traveler_2 and so on."`
	Contact   ContactInput    `json:"contact,omitzero"`
}

// TravelerInput is one person.
type TravelerInput struct {
	FirstName       string      `json:"first_name" max:"100" doc:"Given names as in the passport."`
	LastName        string      `json:"last_name" max:"100"`
	PassengerType   string      `json:"passenger_type" enum:"adult,child,infant"`
	DateOfBirth     travel.Date `json:"date_of_birth" format:"date"`
	Gender          string      `json:"gender" enum:"male,female" doc:"As in the passport."`
	Title           string      `json:"title,omitempty" enum:"mr,ms,mrs,miss,dr"`
	Nationality     string      `json:"nationality,omitempty" format:"code" doc:"Two-letter country code."`
	PassportNumber  string      `json:"passport_number,omitempty" format:"code"`
	PassportExpiry  travel.Date `json:"passport_expiry,omitempty" format:"date"`
	PassportCountry string      `json:"passport_country,omitempty" format:"code"`
	FrequentFlyer   struct {
		Airline string `json:"airline" format:"code" doc:"Two-character IATA code."`
		Number  string `json:"number" format:"code"`
	} `json:"frequent_flyer,omitzero"`
}

var (
	documentNumber = regexp.MustCompile(`^[A-Z0-9]{3,20}$`)
	airlineCode    = regexp.MustCompile(`^[A-Z0-9]{2}$`)
	separators     = strings.NewReplacer(" ", "", "-", "")
	// The ages today that fit a type. They are wide because a birthday may come before the trip,
	// and because airlines call a 12-year-old an adult; prices go by the date of birth alone.
	plausibleAges = map[string][2]int{"infant": {0, travel.SeatAge - 1}, "child": {0, travel.AdultAge - 1}, "adult": {11, 120}}
)

func (t trips) checkPeople(p *toolbus.Problems, in PeopleInput) {
	today := travel.DateOf(t.Now().In(earliestZone))
	for i, traveler := range in.Travelers {
		path := fmt.Sprintf("upsert_travelers.travelers[%d].", i)
		for _, name := range [][2]string{{"first_name", traveler.FirstName}, {"last_name", traveler.LastName}} {
			if strings.TrimSpace(name[1]) == "" {
				p.Add(path+name[0], "is blank; ask the traveler for the name in their passport")
			}
		}
		ages, typed := plausibleAges[traveler.PassengerType]
		if age := traveler.DateOfBirth.AgeOn(today); traveler.DateOfBirth > today {
			p.Add(path+"date_of_birth", "is in the future; ask the traveler for it again")
		} else if typed && (age < ages[0] || age > ages[1]) {
			p.Add(path+"date_of_birth", "makes this %s %d years old; check it with the traveler, or correct passenger_type", traveler.PassengerType, age)
		}
		t.CheckCountry(p, path+"nationality", traveler.Nationality)
		t.CheckCountry(p, path+"passport_country", traveler.PassportCountry)
		checkNumber(p, path+"passport_number", traveler.PassportNumber)
		checkNumber(p, path+"frequent_flyer.number", traveler.FrequentFlyer.Number)
		if airline := traveler.FrequentFlyer.Airline; airline != "" && !airlineCode.MatchString(airline) {
			p.Add(path+"frequent_flyer.airline", "must be the airline's two-character IATA code, such as BA")
		}
	}
	in.Contact.check(p, "upsert_travelers.contact")
}

// earliestZone is where a date begins first.
var earliestZone = time.FixedZone("", 14*60*60)

func checkNumber(p *toolbus.Problems, path, number string) {
	if number != "" && !documentNumber.MatchString(separators.Replace(number)) {
		p.Add(path, "must be 3 to 20 Latin letters and digits; ask the traveler to read it out again")
	}
}

var defaultTitles = map[string]string{"male": "mr", "female": "ms"}

func (in PeopleInput) people() *travel.People {
	people := &travel.People{Contact: in.Contact.contact()}
	for _, t := range in.Travelers {
		people.Travelers = append(people.Travelers, travel.Traveler{
			FirstName: strings.TrimSpace(t.FirstName), LastName: strings.TrimSpace(t.LastName), Type: t.PassengerType,
			Born: t.DateOfBirth, Gender: t.Gender, Title: cmp.Or(t.Title, defaultTitles[t.Gender]), Nationality: t.Nationality,
			Passport:      travel.Passport{Number: separators.Replace(t.PassportNumber), Country: t.PassportCountry, Expires: t.PassportExpiry},
			FrequentFlyer: travel.FrequentFlyer{Airline: t.FrequentFlyer.Airline, Number: separators.Replace(t.FrequentFlyer.Number)},
		})
	}
	return people
}
