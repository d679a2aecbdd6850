package finder

import (
	"cmp"
	_ "embed"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"

	"github.com/waybill/waybill/toolbus"
)

// How much a word counts, by where it stands, and BM25's two constants.
const (
	inName, inSummary, inKeywords, inDescription, inParameter = 3.0, 2.0, 2.0, 1.0, 0.4

	synonymWeight    = 0.6
	deprecatedWeight = 0.5
	saturation       = 1.5
	lengthEffect     = 0.4
)

// index ranks tools by BM25 over word stems.
type index struct {
	specs   []*toolbus.Spec
	lengths []float64
	average float64
	// counts has, for each stem, its weighted count in each tool that has it.
	counts map[string]map[int]float64
}

// whenNot starts the part of a description that is about other tools.
var whenNot = regexp.MustCompile(`(?i)\b(do not|don't|never|not for|deprecated)\b[^.]*`)

func newIndex(handlers []toolbus.Handler) *index {
	x := &index{counts: map[string]map[int]float64{}, lengths: make([]float64, len(handlers))}
	for i := range handlers {
		spec := &handlers[i].Spec
		x.specs = append(x.specs, spec)
		x.add(i, spec.Name+" "+spec.Domain, inName)
		x.add(i, spec.Summary(), inSummary-inDescription)
		x.add(i, spec.Keywords, inKeywords)
		x.add(i, whenNot.ReplaceAllString(spec.Description, ""), inDescription)
		for _, p := range handlers[i].Input.Properties {
			if p.Name != "user_intent" && p.Name != "idempotency_key" {
				x.add(i, p.Name+" "+p.Description+" "+strings.Join(p.Enum, " "), inParameter)
			}
		}
		x.average += x.lengths[i] / float64(len(handlers))
	}
	return x
}

func (x *index) add(tool int, text string, weight float64) {
	for _, stem := range stems(text) {
		if x.counts[stem] == nil {
			x.counts[stem] = map[int]float64{}
		}
		x.counts[stem][tool] += weight
		x.lengths[tool] += weight
	}
}

// rank returns the tools that share a word or a synonym with the query, best first.
func (x *index) rank(query string) []*toolbus.Spec {
	scores := map[int]float64{}
	for _, stem := range slices.Compact(slices.Sorted(slices.Values(stems(query)))) {
		best := x.score(stem, x.rarity(stem), map[int]float64{}) // a word counts once, by its best match
		for _, synonym := range synonyms()[stem] {
			// A rare synonym of a common word must not outrank the word itself.
			x.score(synonym, synonymWeight*min(x.rarity(stem), x.rarity(synonym)), best)
		}
		for tool, score := range best {
			if x.specs[tool].Deprecated {
				score *= deprecatedWeight
			}
			scores[tool] += score
		}
	}
	var ranked []*toolbus.Spec
	for _, tool := range slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) }) {
		ranked = append(ranked, x.specs[tool])
	}
	return ranked
}

func (x *index) rarity(stem string) float64 {
	having := float64(len(x.counts[stem]))
	return math.Log(1 + (float64(len(x.specs))-having+0.5)/(having+0.5))
}

func (x *index) score(stem string, weight float64, best map[int]float64) map[int]float64 {
	for tool, count := range x.counts[stem] {
		norm := saturation * (1 - lengthEffect + lengthEffect*x.lengths[tool]/x.average)
		best[tool] = max(best[tool], weight*count/(count+norm))
	}
	return best
}

// fillers are how people ask, and say nothing of what for.
var fillers = strings.Fields("want need please like would could ok let ll ve re isn right much many one still yet actually")

func stems(text string) (list []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 1 && !english.IsStopWord(word) && !slices.Contains(fillers, word) {
			list = append(list, english.Stem(word, false))
		}
	}
	return list
}

//go:embed synonyms.txt
var synonymGroups string

var synonyms = sync.OnceValue(func() map[string][]string {
	byStem := map[string][]string{}
	for line := range strings.Lines(synonymGroups) {
		if group := stems(line); !strings.HasPrefix(line, "#") {
			for _, stem := range group {
				byStem[stem] = append(byStem[stem], group...)
			}
		}
	}
	return byStem
})
