package eventlog

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Sealed stands in a call record's readable arguments for a value that only operators may read.
const Sealed = "[sealed]"

// A call whose arguments made no sense may have a name or an address in any field. Only harmless
// values of it are kept: codes, small numbers and dates of travel.
var (
	misunderstood = regexp.MustCompile(`^(INVALID_ARGUMENTS|NOT_FOUND|OFFER_EXPIRED|\w+_LOW_CONFIDENCE)$`)
	harmless      = regexp.MustCompile(`^(true|false|\d{1,4}|"[A-Z]{2,3}"|"20(2[6-9]|[3-9]\d)-\d\d-\d\d")$`)
)

// readable copies canonical arguments, keeping only the values at or under the public paths.
func readable(canonical []byte, public []string, refused bool) json.RawMessage {
	if len(canonical) <= len("{}") {
		return nil
	}
	out, err := copyReadable(nil, jsontext.NewDecoder(bytes.NewBuffer(canonical)), "", public, refused)
	if err != nil {
		return nil
	}
	return out
}

func copyReadable(out []byte, in *jsontext.Decoder, path string, public []string, refused bool) ([]byte, error) {
	open := slices.ContainsFunc(public, func(p string) bool { return path == p || strings.HasPrefix(path, p+".") })
	leads := path == "" || open && refused || slices.ContainsFunc(public, func(p string) bool { return strings.HasPrefix(p, path+".") })
	if in.PeekKind() != '{' || !leads {
		value, err := in.ReadValue()
		if !open || refused && !harmless.Match(value) {
			value = jsontext.Value(`"` + Sealed + `"`)
		}
		return append(out, value...), err
	}
	_, err := in.ReadToken()
	for separator := byte('{'); err == nil && in.PeekKind() == '"'; separator = ',' {
		var name jsontext.Value
		if name, err = in.ReadValue(); err == nil {
			out = append(append(append(out, separator), name...), ':')
			out, err = copyReadable(out, in, strings.TrimPrefix(path+"."+string(name[1:len(name)-1]), "."), public, refused)
		}
	}
	if err != nil {
		return nil, err
	}
	if out[len(out)-1] == ':' {
		out = append(out, '{')
	}
	_, err = in.ReadToken()
	return append(out, '}'), err
}
