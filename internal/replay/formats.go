package replay

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/parquet-go/parquet-go"
)

// rowGroup bounds what a Parquet file holds in memory.
const rowGroup = 100_000

// sink takes pages of rows. The text formats show each page at once.
type sink[R row] struct {
	write func([]R) error
	close func() error
}

func newSink[R row](w io.Writer, format string) sink[R] {
	if format == "parquet" {
		out := parquet.NewGenericWriter[R](w, parquet.MaxRowsPerRowGroup(rowGroup), parquet.Compression(&parquet.Snappy))
		return sink[R]{close: out.Close, write: func(rows []R) error {
			_, err := out.Write(rows)
			return err
		}}
	}
	out := bufio.NewWriterSize(w, 256<<10) // it keeps its first error for Flush
	writeRow := map[string]func(*bufio.Writer) func(R) error{"table": table[R], "jsonl": jsonLines[R], "csv": spreadsheet[R]}[format](out)
	return sink[R]{close: out.Flush, write: func(rows []R) error {
		for _, r := range rows {
			if err := writeRow(r); err != nil {
				return err
			}
		}
		return out.Flush()
	}}
}

func jsonLines[R row](out *bufio.Writer) func(R) error {
	return func(r R) error {
		line, err := r.line()
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		return err
	}
}

func table[R row](out *bufio.Writer) func(R) error {
	var none R
	format, names := none.briefHeading()
	fmt.Fprintf(out, format, names...)
	return func(r R) error {
		cells := r.brief()
		for i, cell := range cells {
			cells[i] = Printable(cell.(string))
		}
		_, err := fmt.Fprintf(out, format, cells...)
		return err
	}
}

// Printable keeps a caller's text from steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func spreadsheet[R row](out *bufio.Writer) func(R) error {
	var cells []string
	for _, field := range parquet.SchemaOf(new(R)).Fields() {
		cells = append(cells, field.Name())
	}
	sheet := csv.NewWriter(out) // it writes straight into a bufio.Writer of this size
	_ = sheet.Write(cells)
	return func(r R) error {
		value := reflect.ValueOf(&r).Elem()
		for i := range cells {
			cells[i] = cell(value.Field(i))
		}
		return sheet.Write(cells)
	}
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula.
func cell(field reflect.Value) (text string) {
	switch value := field.Addr().Interface().(type) {
	case *int64:
		return strconv.FormatInt(*value, 10)
	case *bool:
		return strconv.FormatBool(*value)
	case *time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case *[]string:
		text = strings.Join(*value, " ")
	default:
		text = field.String()
	}
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}
