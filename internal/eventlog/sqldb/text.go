package sqldb

import (
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"
)

// ErrUnstorable is a write that can never succeed, because of its text. PostgreSQL sets these
// limits. SQLite is held to the first two, so that its data can be copied there.
var ErrUnstorable = errors.New("the text has a NUL, is not UTF-8, or is too long for a key")

// Storable reports whether a column can hold text.
func Storable(text string) bool { return strings.IndexByte(text, 0) < 0 && utf8.ValidString(text) }

// Cleaned makes outside text storable. It is for text that is shown or searched, never for a key.
func Cleaned(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

func storable(args []any) bool {
	for _, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String && !Storable(value.String()) {
			return false
		}
	}
	return true
}
