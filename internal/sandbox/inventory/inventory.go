// Package inventory invents the sandbox's flights and hotels. It stores nothing: the same
// query always gives the same trips and prices, and an offer's Ref holds what remakes it.
package inventory

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
)

const (
	offerLife = 57 * time.Minute
	maxParty  = 50
)

var world places.World

// Remake returns the offer that ref names, expired or not, after its price has risen some times.
func Remake(ref string, rises int) (travel.Offer, bool) {
	if key, ok := parseFlightKey(ref); ok {
		return key.remake(rises)
	}
	if key, ok := parseStayKey(ref); ok {
		return key.remake(rises)
	}
	return travel.Offer{}, false
}

// SearchOf is the part of an offer's Ref that all offers of its search share, and no others.
func SearchOf(ref string) string {
	search, _, _ := strings.Cut(ref, "-")
	return search
}

// stamp names one search: the minute that it ran in, and a random number.
type stamp int64

const stampRandomBits = 36

func newStamp(now time.Time) stamp {
	return stamp(now.Unix()/60<<stampRandomBits | rand.Int64N(1<<stampRandomBits))
}

func (s stamp) time() time.Time { return time.Unix(int64(s)>>stampRandomBits*60, 0).UTC() }

func (s stamp) String() string { return strconv.FormatInt(int64(s), 36) }

// refReader reads the fields of a Ref and remembers whether all were in range.
type refReader struct{ failed bool }

func (r *refReader) number(text string, base, low, high int) int {
	n, err := strconv.ParseInt(text, base, 64)
	if err != nil || n < int64(low) || n > int64(high) {
		r.failed = true
		return low
	}
	return int(n)
}

func (r *refReader) stamp(text, prefix string) stamp {
	digits, prefixed := strings.CutPrefix(text, prefix)
	n, err := strconv.ParseInt(digits, 36, 64)
	r.failed = r.failed || !prefixed || err != nil
	return stamp(n)
}

func (r *refReader) date(text string) travel.Date {
	day, err := time.Parse("20060102", text)
	r.failed = r.failed || err != nil
	return travel.DateOf(day)
}

func (r *refReader) party(text string) travel.Occupancy {
	adults, ages, _ := strings.Cut(text, "c")
	party := travel.Occupancy{Adults: r.number(adults, 10, 1, maxParty)}
	for _, age := range ages {
		party.ChildAges = append(party.ChildAges, r.number(string(age), 36, 0, travel.AdultAge-1))
	}
	return party
}

func dateField(date travel.Date) string { return strings.ReplaceAll(string(date), "-", "") }

func partyField(party travel.Occupancy) string {
	text := strconv.Itoa(party.Adults) + "c"
	for _, age := range party.ChildAges {
		text += strconv.FormatInt(int64(age), 36)
	}
	return text
}

// dice gives the same rolls for the same seed, on any machine.
type dice uint64

func seeded(parts ...string) dice {
	d := dice(14695981039346656037)
	for _, part := range parts {
		for i := range len(part) {
			d = (d ^ dice(part[i])) * 1099511628211
		}
	}
	return d
}

// roll is from low to high, both included.
func (d *dice) roll(low, high int) int {
	*d += 0x9e3779b97f4a7c15
	x := uint64(*d)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return low + int((x^x>>31)%uint64(high-low+1))
}

func pick[T any](d *dice, choices []T) T { return choices[d.roll(0, len(choices)-1)] }
