package places_test

import (
	"os"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/places"
)

func TestAPlaceIsFoundByItsNamesOrIsLeftOpen(t *testing.T) {
	for text, want := range map[string]string{
		"Roma": "Rome IT", "rome italy": "Rome IT", "Lisboa, PT": "Lisbon PT", "München": "Munich DE", "東京": "Tokyo JP", "hotels in downtown Chicago": "Chicago US",
		"Barcelona": "Barcelona ES", "Venice": "Venice IT", "London": "London GB", "London, Canada": "London CA", "New York": "New York City US", "NYC": "New York City US",
		"Majorca": "Mallorca ES", "Tuscany": "Tuscany IT", "Louvre, Paris": "Louvre FR", "Singapore": "Singapore SG", "Mexico City": "Mexico City MX",
		"Gatwick airport": "London Gatwick Airport GB", "Springfield": "open", "Paris, Texas": "open", "Lisbonn": "open", "Xqzzy": "", "?": "",
	} {
		got := ""
		if areas, sure := (places.World{}).Locate(text, ""); sure {
			got = areas[0].Name + " " + areas[0].Country
		} else if len(areas) > 0 {
			got = "open"
		}
		if got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestEveryThemedDestinationCanBeFlownTo(t *testing.T) {
	table, err := os.ReadFile("data/themes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		for _, code := range strings.Fields(row)[1:] {
			if _, found := (places.World{}).CityOf(code); !found {
				t.Errorf("%s is unknown", code)
			}
		}
	}
}
