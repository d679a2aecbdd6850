package travel

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxTicketName = 20

// passportLetters are the Latin letters that ICAO Doc 9303 writes as others, where dropping
// an accent is not enough.
var passportLetters = map[rune]string{
	'æ': "ae", 'ð': "d", 'đ': "d", 'ħ': "h", 'ı': "i", 'ĳ': "ij", 'ŀ': "l", 'ł': "l", 'ŋ': "n", 'ø': "oe",
	'œ': "oe", 'ß': "ss", 'þ': "th", 'ŧ': "t", 'ə': "a",
}

// punctuation is how keyboards and word processors vary the marks in a name.
var punctuation = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "ʻ", "'", "`", "'", "´", "'", "‐", "-", "‑", "-", "–", "-", ".", " ", ",", " ")

// TicketName spells a name as airlines accept it. A name that they take as it is stays so;
// any other is transliterated whole, as in a passport. The error says what to ask the traveler.
func TicketName(name string) (string, error) {
	name = tidy(name)
	if !all(name, airlinesAccept) {
		name = transliterate(name)
	}
	switch length := utf8.RuneCountInString(name); {
	case !all(name, airlinesAccept) || !strings.ContainsFunc(name, unicode.IsLetter):
		return "", errors.New("can have only Latin letters, spaces, hyphens and apostrophes on a ticket: " +
			"ask the traveler how it is spelled in Latin letters in their passport")
	case length > maxTicketName:
		return "", fmt.Errorf("has %d characters and airlines take %d: ask the traveler which middle names to leave out, "+
			"or how their passport shortens it", length, maxTicketName)
	}
	return name, nil
}

// isName reports whether a hotel can take it, in any script.
func isName(name string) bool {
	return strings.ContainsFunc(name, unicode.IsLetter) &&
		all(tidy(name), func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Mark) || isNameMark(r) })
}

func tidy(name string) string {
	return strings.Join(strings.Fields(punctuation.Replace(norm.NFC.String(name))), " ")
}

func isNameMark(r rune) bool { return r == ' ' || r == '-' || r == '\'' }

// airlinesAccept the letters of ASCII, Latin-1 and Latin Extended-A, but for a few.
func airlinesAccept(r rune) bool {
	return isNameMark(r) || r <= 'ſ' && unicode.IsLetter(r) && !strings.ContainsRune("ªµºÆæĲĳŒœÞþÐð", r)
}

func transliterate(name string) string {
	var out strings.Builder
	for _, r := range norm.NFD.String(name) {
		switch letters, special := passportLetters[unicode.ToLower(r)]; {
		case special && unicode.IsUpper(r):
			out.WriteString(strings.ToUpper(letters[:1]) + letters[1:])
		case special:
			out.WriteString(letters)
		case !unicode.Is(unicode.Mn, r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

func all(text string, accept func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !accept(r) })
}

// Fold is text as a search compares it: in lower case, without accents.
func Fold(text string) string { return strings.ToLower(transliterate(text)) }
