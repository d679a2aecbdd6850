package catalog

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/places"
)

// Words count by their letters, up to longWord, except those that say little about which hotel is meant.
const (
	longWord     = 8
	fillerWeight = 0.3
	commonWeight = 2
	// askedShare is how much of a score is for the asked words being found; the rest is for
	// the name having no others.
	askedShare = 0.65
	// clash is left of a score when each name has a telling word that the other lacks.
	clash    = 0.85
	maxWords = 16
)

var (
	fillers = strings.Fields(`hotel hotels the and by at de des du del la le el il di a an of`)
	common  = strings.Fields(`inn suites suite house residence lodge resort spa hostel motel apartments apartment guesthouse villa grand boutique`)
)

// spelling is the same for names that differ in word order or fillers.
func spelling(words []string) string {
	telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(fillers, word) })
	slices.Sort(telling)
	return strings.Join(telling, "")
}

func mirror(text string) string {
	letters := []rune(text)
	slices.Reverse(letters)
	return string(letters)
}

// scorer compares names with the asked one. It remembers each word that it has met.
type scorer struct {
	// parts are the asked words, then each two neighbors joined.
	parts   []string
	weights []float64
	town    []string
	known   map[string]*word
}

type word struct {
	weight float64
	// like is how like each part it is, or nil if it is like none.
	like []float64
}

func newScorer(name, town string) *scorer {
	asked := places.Words(name)
	s := &scorer{parts: asked[:min(len(asked), maxWords)], town: places.Words(town), known: map[string]*word{}}
	for i, part := range s.parts {
		if s.weights = append(s.weights, s.weigh(part)); i > 0 {
			s.parts = append(s.parts, s.parts[i-1]+part)
		}
	}
	return s
}

func (s *scorer) weigh(text string) float64 {
	switch {
	case slices.Contains(fillers, text):
		return fillerWeight
	case slices.Contains(s.town, text):
		return 2 * fillerWeight
	case slices.Contains(common, text):
		return commonWeight
	}
	return float64(min(max(utf8.RuneCountInString(text), 3), longWord))
}

// likeness allows one slip in a short word and two in a longer one, but none in a number.
func likeness(a, b string) float64 {
	if a == b {
		return 1
	}
	length := max(len(a), len(b))
	allowed := min(2, length/3)
	if max(len(a)-len(b), len(b)-len(a)) > allowed || a[0] <= '9' || !sharesLetters(a, b, 2*allowed) {
		return 0
	}
	x, y := []rune(a), []rune(b)
	if slips := places.Edits(x, y); slips <= min(allowed, max(len(x), len(y))/3) {
		return 1 - 0.8*float64(slips)/float64(max(len(x), len(y)))
	}
	return 0
}

// sharesLetters is a quick bound on edits: each changes which letters occur by at most two.
func sharesLetters(a, b string, most int) bool {
	letters := func(text string) (set uint64) {
		for _, r := range text {
			set |= 1 << (r % 64)
		}
		return set
	}
	return bits.OnesCount64(letters(a)^letters(b)) <= most
}

func (s *scorer) word(text string) *word {
	if w := s.known[text]; w != nil {
		return w
	}
	w := &word{weight: s.weigh(text)}
	for i, part := range s.parts {
		// Words that were split by mistake have no other slip.
		if like := likeness(part, text); like == 1 || like > 0 && i < len(s.weights) {
			if w.like == nil {
				w.like = make([]float64, len(s.parts))
			}
			w.like[i] = like
		}
	}
	s.known[text] = w
	return w
}

// score is from 0 to 1 for a name's folded words, in any order.
func (s *scorer) score(name string) float64 {
	var textRoom [maxWords]string
	var wordRoom [maxWords]*word
	texts, words, hopeful := textRoom[:0], wordRoom[:0], false
	for text := range strings.FieldsSeq(name) {
		if len(texts) == maxWords {
			break
		}
		w := s.word(text)
		texts, words = append(texts, text), append(words, w)
		hopeful = hopeful || w.like != nil || s.joined(texts, len(texts)-1) >= 0
	}
	if !hopeful {
		return 0
	}
	m := pairing{scorer: s, words: words}
	for j := range words {
		if i := s.joined(texts, j); i >= 0 {
			m.pair(1<<i, 3<<(j-1), 1)
		}
		for i := 1; i < len(s.weights) && words[j].like != nil; i++ {
			m.pair(3<<(i-1), 1<<j, words[j].like[len(s.weights)+i-1])
		}
	}
	for m.pairBest() {
	}
	return m.score()
}

// joined is the asked word that is a name's jth word and the one before without their space, or -1.
func (s *scorer) joined(texts []string, j int) int {
	for i := 0; j > 0 && i < len(s.weights); i++ {
		if rest, ok := strings.CutPrefix(s.parts[i], texts[j-1]); ok && rest == texts[j] {
			return i
		}
	}
	return -1
}

// pairing matches asked words with a name's, each at most once.
type pairing struct {
	*scorer
	words []*word
	// The bits of the words that are paired, their weight as the name has it, and that times likeness.
	asked, named  uint
	paired, found float64
}

func (m *pairing) pair(asked, named uint, like float64) {
	if like == 0 || m.asked&asked != 0 || m.named&named != 0 {
		return
	}
	m.asked, m.named = m.asked|asked, m.named|named
	for j, w := range m.words {
		if named>>j&1 == 1 {
			m.paired, m.found = m.paired+w.weight, m.found+w.weight*like
		}
	}
}

func (m *pairing) pairBest() bool {
	var asked, named uint
	best := 0.0
	for j, w := range m.words {
		for i := 0; w.like != nil && i < len(m.weights); i++ {
			if w.like[i] > best && m.asked>>i&1 == 0 && m.named>>j&1 == 0 {
				best, asked, named = w.like[i], 1<<i, 1<<j
			}
		}
	}
	m.pair(asked, named, best)
	return best > 0
}

func (m *pairing) score() float64 {
	asked, named := m.paired, m.paired
	for i, weight := range m.weights {
		if m.asked>>i&1 == 0 {
			asked += weight
		}
	}
	for j, w := range m.words {
		if m.named>>j&1 == 0 {
			named += w.weight
		}
	}
	// Fillers alone name no hotel.
	if m.paired < commonWeight && m.paired < named {
		return 0
	}
	score := 1 - askedShare*(1-m.found/asked) - (1-askedShare)*(1-m.found/named)
	if min(asked, named) >= m.paired+commonWeight {
		return score * clash
	}
	return score
}
