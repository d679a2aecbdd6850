package places

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

const countryBits = 8

var nameSeed = maphash.MakeSeed()

func nameHash(name string) uint32 { return uint32(maphash.String(nameSeed, name)) << countryBits }

// townNames has an entry for each name of each town, in order: a hash, and in the low bits its country's index.
var townNames = sync.OnceValues(func() (entries []uint32, countries []string) {
	countries = World{}.Countries()
	for i, country := range countries {
		for row := range strings.Lines(cityTable(country)) {
			names, _, _ := strings.Cut(row, "|\t")
			for name := range strings.SplitSeq(names[1:], "|") {
				entries = append(entries, nameHash(name)|uint32(i))
			}
		}
	}
	slices.Sort(entries)
	return slices.Clone(slices.Compact(entries)), countries
})

// countriesWithTown lists those whose tables are worth searching for a folded name, in their usual order.
func countriesWithTown(key string) (found []string) {
	entries, countries := townNames()
	hash := nameHash(key)
	for at, _ := slices.BinarySearch(entries, hash); at < len(entries) && entries[at]>>countryBits == hash>>countryBits; at++ {
		found = append(found, countries[entries[at]-hash])
	}
	return found
}
