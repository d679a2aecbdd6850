// Package importer reads fares, hotels and visa rules from CSV files as people save them.
package importer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/toolbus"
)

const (
	maxTitleLines = 20
	maxRowBytes   = 1 << 20
	// maxBadRows is how many are reported before reading stops.
	maxBadRows = 20
)

// columns lists each column's name, then its other names. The first required of them must be there.
type columns struct {
	names    [][]string
	required int
}

// find gives the place of each column in a header, and a required one that it lacks.
func (c columns) find(header []string) (at map[string]int, missing string) {
	at = map[string]int{}
	for i, names := range c.names {
		for _, name := range slices.Backward(names) {
			if place := slices.IndexFunc(header, func(cell string) bool { return places.Fold(cell) == places.Fold(name) }); place >= 0 {
				at[names[0]] = place
			}
		}
		if _, found := at[names[0]]; !found && i < c.required && missing == "" {
			missing = names[0]
		}
	}
	return at, missing
}

// table is a file after its header.
type table struct {
	*csv.Reader
	input         *bounded
	at            map[string]int
	header        []string
	linesToHeader int
}

// bounded keeps an unclosed quote from drawing a whole file into memory.
type bounded struct {
	io.Reader
	sinceRow int
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.sinceRow += n; b.sinceRow > 2*maxRowBytes {
		return n, errors.New("a row is over 1 MiB: is a quote left open, or is this not a CSV file?")
	}
	return n, err
}

func open(file io.Reader, wanted columns) (*table, error) {
	t := &table{input: &bounded{Reader: transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))}}
	lines := bufio.NewReader(t.input)
	// Spreadsheets still offer the old Macintosh line ending. A failed read shows again below.
	if start, _ := lines.Peek(lines.Size()); bytes.ContainsRune(start, '\r') && !bytes.ContainsRune(start, '\n') {
		lines = bufio.NewReader(transform.NewReader(lines, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		})))
	}
	lacking, most := wanted.names[0][0], 0
	for t.linesToHeader < maxTitleLines {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		t.linesToHeader++
		for _, separator := range ",;\t|" {
			t.header, _ = newReader(strings.NewReader(line), separator).Read() // a title need not be CSV
			var missing string
			if t.at, missing = wanted.find(t.header); missing == "" {
				t.Reader = newReader(lines, separator)
				return t, nil
			} else if len(t.at) > most {
				lacking, most = missing, len(t.at)
			}
		}
	}
	var names []string
	for _, column := range wanted.names[:wanted.required] {
		names = append(names, column[0])
	}
	return nil, fmt.Errorf("no header with the column %s is in the first %d lines: save it as CSV with the columns %s", lacking, maxTitleLines, strings.Join(names, ", "))
}

func newReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// rows yields what read makes of each row. After a bad one it yields no more, but reads on to
// report several at once, as its last value.
func rows[T any](file io.Reader, wanted columns, read func(*row) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		t, err := open(file, wanted)
		if err != nil {
			yield(none, err)
			return
		}
		var bad []error
		count := 0
		for len(bad) < maxBadRows {
			r, err := t.next()
			if err != nil {
				bad = append(bad, err)
			}
			if r == nil {
				break
			}
			value := read(r)
			if count++; r.problem != "" {
				bad = append(bad, fmt.Errorf("line %d: %s", r.line, r.problem))
			} else if bad == nil && !yield(value, nil) {
				return
			}
		}
		if count == 0 && bad == nil {
			bad = []error{errors.New("there are no rows under the header")}
		}
		if bad != nil {
			yield(none, errors.Join(bad...))
		}
	}
}

// next skips empty rows and a repeated header. It gives nil at the end.
func (t *table) next() (*row, error) {
	for {
		cells, err := t.Read()
		t.input.sinceRow = 0
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", t.linesToHeader+syntax.StartLine, syntax.Err)
		} else if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
		if !slices.ContainsFunc(cells, filled) || slices.Equal(cells, t.header) {
			continue
		}
		line, _ := t.FieldPos(0)
		r := &row{at: t.at, cells: cells, line: t.linesToHeader + line}
		if len(cells) > len(t.header) && slices.ContainsFunc(cells[len(t.header):], filled) {
			r.problem = fmt.Sprintf("it has %d values for %d columns: put quotes around a value that holds %q", len(cells), len(t.header), t.Comma)
		}
		return r, nil
	}
}

// row remembers its first problem, so that reading a cell needs no error.
type row struct {
	at      map[string]int
	cells   []string
	line    int
	problem string
}

// text is empty for a column that is not there.
func (r *row) text(column string) string {
	at, found := r.at[column]
	if !found || at >= len(r.cells) {
		return ""
	}
	text := strings.Join(strings.Fields(r.cells[at]), " ")
	if strings.ContainsAny(text, "\x00\uFFFD") && r.problem == "" {
		r.problem = column + " is not UTF-8 text: save the file as CSV UTF-8"
	}
	return text
}

func (r *row) needs(columns ...string) {
	for _, column := range columns {
		if r.text(column) == "" && r.problem == "" {
			r.problem = column + " is empty"
		}
	}
}

func (r *row) fail(column, format string, args ...any) {
	if text := r.text(column); r.problem == "" {
		r.problem = fmt.Sprintf("%s %q ", column, toolbus.Clip(text, 60)) + fmt.Sprintf(format, args...)
	}
}
