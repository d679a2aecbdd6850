package toolbus

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Limits on the arguments of one call. JSON inside a string counts from that string's level.
const (
	MaxArgumentBytes = 256 << 10
	MaxArgumentDepth = 32
)

var marshalOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(),
	json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false), jsontext.EscapeForHTML(false))

// Marshal is encoding/json's Marshal, except that nil slices and maps are written empty, as their
// schemas promise, and that the & in a link stays readable to a model.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, marshalOptions) }

func decode[T any](canonical []byte) (T, error) {
	var v T
	if err := json.Unmarshal(canonical, &v); err != nil {
		// The library's error would repeat the value, and this one is logged.
		return v, fmt.Errorf("arguments that fit the schema do not fit %T", v)
	}
	return v, nil
}

// node is parsed JSON that keeps what encoding/json loses: a number's digits and repeated names.
type node struct {
	kind     jsontext.Kind
	name     string // within an object
	text     string // of a string, number or boolean
	children []node
}

var errTooDeep = errors.New("too deeply nested")

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// parse reads exactly one JSON value that sits inside depth others.
func parse(data []byte, depth int) (node, error) {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	n, err := readNode(dec, depth)
	if err != nil {
		return node{}, err
	}
	end := dec.InputOffset()
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return node{}, &jsontext.SyntacticError{ByteOffset: end, Err: errors.New("more text follows the value")}
	}
	return n, nil
}

func readNode(dec *jsontext.Decoder, depth int) (node, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return node{}, err
	}
	n := node{kind: token.Kind()}
	if n.kind != '{' && n.kind != '[' {
		n.text = token.String()
		return n, nil
	}
	if depth >= MaxArgumentDepth {
		return node{}, errTooDeep
	}
	for next := dec.PeekKind(); next != '}' && next != ']'; next = dec.PeekKind() {
		var name string
		if n.kind == '{' {
			if token, err = dec.ReadToken(); err != nil {
				return node{}, err
			}
			name = token.String()
		}
		child, err := readNode(dec, depth+1)
		if err != nil {
			return node{}, err
		}
		child.name = name
		n.children = append(n.children, child)
	}
	_, err = dec.ReadToken()
	return n, err
}

// describe names the value for a problem's text.
func (n *node) describe() string {
	switch n.kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return fmt.Sprintf("%q", Clip(n.text, maxEcho))
	}
	return Clip(n.text, maxEcho)
}

// member is a field of an object, with its value already encoded.
type member struct {
	name  string
	value []byte
}

func joinObject(members []member) []byte {
	size := len("{}")
	for _, m := range members {
		size += len(m.name) + len(m.value) + len(`"":,`)
	}
	out := append(make([]byte, 0, size), '{')
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(appendQuoted(out, m.name), ':'), m.value...)
	}
	return append(out, '}')
}

// appendQuoted takes text that is valid UTF-8, the only thing that quoting can refuse.
func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
