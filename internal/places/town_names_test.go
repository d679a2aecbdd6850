package places

import (
	"slices"
	"strings"
	"testing"
)

// Locate would hide a miss here behind its guesses, or behind a namesake in another country.
func TestEveryNameOfEveryTownLeadsToItsCountry(t *testing.T) {
	for _, country := range (World{}).Countries() {
		for row := range strings.Lines(cityTable(country)) {
			names, _, _ := strings.Cut(row, "\t")
			for name := range strings.SplitSeq(strings.Trim(names, "|"), "|") {
				if !slices.Contains(countriesWithTown(name), country) {
					t.Fatalf("%q does not lead to %s", name, country)
				}
			}
		}
	}
}
