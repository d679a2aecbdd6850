package places

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plainLetters spells the letters that are not a base letter plus an accent.
var plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "ħ", "h")

// Fold gives the same key to spellings of a name that differ only in letter case, accents,
// spaces, punctuation or "Saint" for "St".
func Fold(name string) string { return norm.NFC.String(strings.Join(Words(name), "")) }

// Words folds each word of a name.
func Words(name string) []string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.M, unicode.Lm) && r != 'ー' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
	words := strings.FieldsFunc(plainLetters.Replace(unaccented), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if word == "saint" || word == "sankt" {
			words[i] = "st"
		}
	}
	return words
}

// Within reports whether so many edits turn one word into the other.
func Within(most int, a, b string) bool {
	if most == 1 && b != "" && utf8.RuneCountInString(a) > 2 && a[0] != b[0] && a[len(a)-1] != b[len(b)-1] {
		return false // one edit cannot change both ends
	}
	return max(len(a)-len(b), len(b)-len(a)) <= most && Edits([]rune(a), []rune(b)) <= most
}

// Edits counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func Edits(a, b []rune) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, old, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
