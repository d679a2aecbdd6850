package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/catalog"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/workers/ports"
)

// supplier lists its hotels 300 to a page, whatever is asked, and fails once at failAt.
type supplier struct {
	ports.Hotels
	hotels  []travel.Listing
	failAt  int
	offsets []int
}

func (s *supplier) List(_ context.Context, query ports.HotelListQuery) (ports.HotelPage, error) {
	if s.offsets = append(s.offsets, query.Offset); s.failAt > 0 && query.Offset == s.failAt {
		s.failAt = 0
		return ports.HotelPage{}, ports.ErrUnavailable
	}
	end := min(query.Offset+300, len(s.hotels))
	return ports.HotelPage{Hotels: s.hotels[query.Offset:end], Next: end % len(s.hotels)}, nil
}

// scattered are around the date line.
func scattered(count int) (hotels []travel.Listing) {
	for i := range count {
		hotels = append(hotels, travel.Listing{TypeID: i % 3, ChainID: i % 4 * 11, FacilityIDs: []int{1 + i%2, 11 + i%3}, Hotel: travel.Hotel{
			ID: fmt.Sprintf("h%04d", i), Name: "Any", Latitude: -17 + float64(i*37%101)/250, Longitude: math.Remainder(179.8+float64(i*53%103)/250, 360),
			Stars: float64(i % 6), Rating: float64(i%21) / 2, Reviews: i % 50,
		}})
	}
	return hotels
}

func TestAnAreaHasExactlyItsHotelsThatPassEachFilter(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		all := scattered(200)
		c := catalog.Catalog{DB: open(), Supplier: &supplier{hotels: all}, Now: time.Now}
		if _, err := c.ImportCountry(t.Context(), "FJ", false, func(int, int) {}); err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			area := travel.Area{Country: "FJ", Latitude: -16.8, Longitude: rapid.SampledFrom([]float64{179.9, -179.95}).Draw(t, "east"), RadiusKM: float64(rapid.IntRange(5, 40).Draw(t, "km"))}
			n := rapid.IntRange(1, 4).Draw(t, "n")
			rule := rapid.SampledFrom([]struct {
				Filter ports.HotelFilter
				passes func(travel.Listing) bool
			}{
				{ports.HotelFilter{}, func(travel.Listing) bool { return true }},
				{ports.HotelFilter{MinRating: float64(n) + 0.5}, func(h travel.Listing) bool { return h.Rating > float64(n) }},
				{ports.HotelFilter{MinStars: float64(n)}, func(h travel.Listing) bool { return int(h.Stars) >= n }},
				{ports.HotelFilter{MaxStars: float64(n)}, func(h travel.Listing) bool { return h.Stars != 0 && int(h.Stars) <= n }},
				{ports.HotelFilter{MinReviews: 10 * n}, func(h travel.Listing) bool { return h.Reviews >= 10*n }},
				{ports.HotelFilter{TypeIDs: []int{0, n, 21}}, func(h travel.Listing) bool { return h.TypeID == n }},
				{ports.HotelFilter{ChainIDs: []int{1, 11 * n}}, func(h travel.Listing) bool { return h.ChainID == 11*n }},
				{ports.HotelFilter{FacilityIDs: []int{10 + n, 1}}, func(h travel.Listing) bool { return slices.Equal(h.FacilityIDs, []int{1, 10 + n}) }},
			}).Draw(t, "rule")
			found, err := c.In(t.Context(), area, rule.Filter, 0, len(all))
			if err != nil || !slices.IsSortedFunc(found, func(a, b travel.Listing) int { return b.Reviews - a.Reviews }) {
				t.Fatalf("not the most reviewed first (%v)", err)
			}
			for _, h := range all {
				beyond := area.KMTo(h.Latitude, h.Longitude) - area.RadiusKM
				if got := slices.ContainsFunc(found, func(f travel.Listing) bool { return f.ID == h.ID }); got != (beyond < 0 && rule.passes(h)) && math.Abs(beyond) > 0.01 {
					t.Fatalf("found is %v for %+v, %.3f km beyond the edge", got, h, beyond)
				}
			}
		})
	})
}

func TestANameIsFoundDespiteSlipsOrNotAtAll(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		s, town := &supplier{}, travel.Area{Name: "Lyon", Latitude: 45.75, Longitude: 4.85, RadiusKM: 5}
		for i, name := range []string{"Hôtel des Célestins", "Blue Heron Lyon Centre", "Blue Heron Lyon Gare", "Riverside Inn", "Riverside Suites", "Pension 24", "Old Mill"} {
			s.hotels = append(s.hotels, travel.Listing{Hotel: travel.Hotel{ID: fmt.Sprint(i), Name: name, Latitude: 45.75, Longitude: 4.85}})
		}
		c := catalog.Catalog{DB: open(), Supplier: s, Now: time.Now}
		for _, area := range []travel.Area{town, {}} {
			for asked, want := range map[string]string{
				"des celestins": "0", "Hotel des Selestins": "0", "gare blue herron": "2", "BlueHeron Centre": "1", "River side Inn": "3", "Hotel Old Mill": "6",
				"Blue Heron": "unsure", "Riverside": "unsure", "Pension 25": "unsure", "Hotel": "unsure", "Red Lion": "unsure", "…": "unsure",
			} {
				matches, sure, err := c.Named(t.Context(), asked, area)
				got := "unsure"
				if sure {
					got = matches[0].ID
				}
				if err != nil || got != want {
					t.Errorf("%q in %q is %s (%v), want %s: %v", asked, area.Name, got, err, want, matches)
				}
			}
		}
	})
}

func TestImportsResumeWhereTheyStopped(t *testing.T) {
	s := &supplier{hotels: scattered(1300), failAt: 600}
	c := catalog.Catalog{DB: testenv.SQLiteDatabase(t)(), Supplier: s, Now: time.Now}
	var outcomes []string
	for range 3 {
		skipped, err := c.ImportCountry(t.Context(), "FJ", false, func(int, int) {})
		outcomes = append(outcomes, fmt.Sprint(skipped, err != nil))
	}
	if got := fmt.Sprint(strings.Join(outcomes, ", "), s.offsets); got != "false true, false false, true false[0 300 600 600 900 1200]" {
		t.Error(got)
	}
	file := func(last error) iter.Seq2[travel.Listing, error] {
		return func(yield func(travel.Listing, error) bool) {
			for _, hotel := range s.hotels {
				yield(hotel, nil)
			}
			if last != nil {
				yield(travel.Listing{}, last)
			}
		}
	}
	_, interrupted := c.ImportFile(t.Context(), "same", file(context.Canceled))
	if skipped, err := c.ImportFile(t.Context(), "same", file(nil)); !errors.Is(interrupted, context.Canceled) || skipped != 1000 || err != nil {
		t.Errorf("after %v it skipped %d (%v)", interrupted, skipped, err)
	}
}
