package travel_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
)

func TestTicketName(t *testing.T) {
	for name, want := range map[string]string{
		"Müller": "Müller", "Łukasz": "Łukasz", "O’Brien": "O'Brien", "Mary  Jo.": "Mary Jo", "Jose\u0301": "José",
		"Nguyễn": "Nguyen", "Đặng": "Dang", "Kjær": "Kjaer", "Þórsdóttir": "Thorsdottir", "Guðrún": "Gudrun", "Ștefan": "Stefan", "Bœuf": "Boeuf",
		"王": "", "Иван": "", "R2D2": "", "<b>": "", "-": "", "×": "", strings.Repeat("a", 21): "", strings.Repeat("æ", 11): "",
	} {
		if got, err := travel.TicketName(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is spelled %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAgeChangesOnTheBirthday(t *testing.T) {
	for _, c := range []struct {
		born, on travel.Date
		age      int
	}{{"2010-06-15", "2028-06-14", 17}, {"2010-06-15", "2028-06-15", 18}, {"2024-02-29", "2026-02-28", 1}, {"2024-02-29", "2026-03-01", 2}} {
		if got := c.born.AgeOn(c.on); got != c.age {
			t.Errorf("born %s is %d on %s, want %d", c.born, got, c.on, c.age)
		}
	}
}

func TestAFlightTakesTravelersAtTheAgesOfItsLastDeparture(t *testing.T) {
	slice := func(day int) travel.Slice {
		at := time.Date(2030, 6, day, 23, 30, 0, 0, time.FixedZone("", -5*3600))
		return travel.Slice{Segments: []travel.Segment{{Departs: at, Arrives: at}}}
	}
	offer := travel.Offer{Flight: &travel.Flight{Slices: []travel.Slice{slice(1), slice(10)}, Party: travel.Occupancy{Adults: 1, ChildAges: []int{1, 8}}}}
	fit := func(infantBorn travel.Date, lastName string) (travel.Assignment, []travel.Gap) {
		return travel.Fit(offer, travel.People{Travelers: []travel.Traveler{
			{FirstName: "A", LastName: "Child", Born: "2022-01-01"}, {FirstName: "A", LastName: lastName, Born: infantBorn}, {FirstName: "A", LastName: "Adult", Born: "1990-01-01"},
		}}, nil)
	}
	for _, born := range []travel.Date{"2030-01-01", "2028-06-11"} {
		if seated, gaps := fit(born, "Infant"); gaps != nil || !slices.Equal(seated[0], []int{2, 1, 0}) {
			t.Errorf("an infant born %s: %v, %v", born, seated, gaps)
		}
	}
	if _, gaps := fit("2028-06-10", "Infant"); len(gaps) != 1 || !gaps[0].Mismatch {
		t.Errorf("an infant who is two on the way back: %v", gaps)
	}
	if _, gaps := fit("2030-01-01", "ADULT"); len(gaps) != 1 || !strings.Contains(gaps[0].Problem, "middle name") {
		t.Errorf("two passengers of one name: %v", gaps)
	}
}

func TestMarkup(t *testing.T) {
	markup, err := travel.ParseMarkup("Flight = 3.5% + 5, hotel=10%", "USD")
	if err != nil {
		t.Fatal(err)
	}
	usd := func(minor int64) money.Money { return money.Money{Minor: minor, Currency: "USD"} }
	pricing := travel.Pricing{Currency: "USD", Step: 1, Markup: markup}
	for _, c := range []struct {
		offer travel.Offer
		want  int64
	}{
		{travel.Offer{Kind: travel.KindFlight, Cost: usd(100_01)}, 108_52},
		{travel.Offer{Kind: travel.KindFlight, Cost: usd(100_00), Extras: []travel.Extra{{Cost: usd(20_00)}, {Cost: usd(0)}}}, 129_20},
		{travel.Offer{Kind: travel.KindHotel, Cost: usd(100_00), MinPrice: usd(105_00)}, 110_00},
		{travel.Offer{Kind: travel.KindHotel, Cost: usd(100_00), MinPrice: usd(115_00)}, 115_00},
	} {
		if priced, ok := pricing.Price(c.offer); !ok || priced.TotalPrice() != usd(c.want) {
			t.Errorf("%+v is priced at %s, want %s", c.offer, priced.TotalPrice(), usd(c.want))
		}
	}
	if _, ok := pricing.Price(travel.Offer{Cost: money.Money{Minor: 1, Currency: "EUR"}}); ok {
		t.Error("a cost in euros was sold as dollars")
	}
	for _, bad := range []string{"3%", "flight", "car=3%", "flight=3,5%", "flight=-3%", "flight=101%", "flight=0.001", "hotel=1%,hotel=2%"} {
		if _, err := travel.ParseMarkup(bad, "USD"); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestMoreDueAtTheHotelIsWorseButForADriftInTheRate(t *testing.T) {
	due := func(minor int64, currency string) travel.Stay {
		return travel.Stay{DueAtHotel: []money.Money{{Minor: minor, Currency: currency}}}
	}
	agreed := due(1000, "EUR")
	if due(1020, "EUR").DueMoreThan(agreed) || !due(1021, "EUR").DueMoreThan(agreed) || !due(1, "USD").DueMoreThan(agreed) || !agreed.DueMoreThan(travel.Stay{}) {
		t.Error("the wrong changes count as more")
	}
}
