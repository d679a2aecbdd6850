package eval

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/waybill/waybill/toolbus"
)

const maxFileBytes = 1 << 20

//go:embed scenarios
var shipped embed.FS

var (
	relativeDate = regexp.MustCompile(`\$today([+-]\d{1,4})?`)
	faultAt      = regexp.MustCompile(`(?s)^(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	goTypes      = regexp.MustCompile(`into (\[\]|map)\S+`)
)

// Load reads the YAML files under dir, or the shipped ones if it is empty, and checks that the
// tools and arguments that they name exist. It reports each file's first fault, with its line.
func Load(dir string, tools *toolbus.Registry, today time.Time) (list []Scenario, err error) {
	var files fs.FS = shipped
	if dir != "" {
		files = os.DirFS(dir)
	}
	var faults []error
	err = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if ending := strings.ToLower(filepath.Ext(path)); err != nil || ending != ".yaml" && ending != ".yml" {
			return err
		}
		file, err := files.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
		if err == nil {
			list, err = parse(list, text, tools, today)
		}
		if err != nil {
			faults = append(faults, inFile(filepath.Join(dir, path), err))
		}
		return nil
	})
	if err = errors.Join(append(faults, err)...); err == nil && len(list) == 0 {
		err = fmt.Errorf("%s holds no scenario in a .yaml or .yml file", dir)
	}
	return list, err
}

func inFile(path string, err error) error {
	parts := faultAt.FindStringSubmatch(err.Error())
	cause := goTypes.ReplaceAllStringFunc(parts[2], func(into string) string {
		if strings.HasPrefix(into, "into map") {
			return "where a mapping such as {a: b} belongs"
		}
		return "where a list such as [a, b] belongs"
	})
	return fmt.Errorf("%s:%s: %s", path, cmp.Or(parts[1], "1"), strings.ReplaceAll(cause, "cannot unmarshal !!", "there is a "))
}

func parse(list []Scenario, text []byte, tools *toolbus.Registry, today time.Time) ([]Scenario, error) {
	if len(text) > maxFileBytes {
		return list, errors.New("the file is over 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		var s Scenario
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return list, err
		}
		fillDates(&document, today)
		if err := document.Decode(&s); err != nil {
			return list, err
		}
		if s.Name == "" { // an empty document
			continue
		}
		taken := slices.ContainsFunc(list, func(other Scenario) bool { return other.Name == s.Name })
		if err := cmp.Or(need(!taken, s.line, "another scenario is named %s", s.Name), s.fits(tools)); err != nil {
			return list, err
		}
		list = append(list, s)
	}
}

func fillDates(node *yaml.Node, today time.Time) {
	node.Value = relativeDate.ReplaceAllStringFunc(node.Value, func(mark string) string {
		days, _ := strconv.Atoi(strings.TrimPrefix(mark, "$today")) // none is zero
		return today.AddDate(0, 0, days).Format(time.DateOnly)
	})
	for _, child := range node.Content {
		fillDates(child, today)
	}
}

// fits keeps a misspelt name from making a check that cannot fail, or one that cannot pass.
func (s *Scenario) fits(tools *toolbus.Registry) (err error) {
	check := func(line int, paths ...string) {
		for _, path := range paths {
			err = cmp.Or(err, need(path == "" || exists(tools, path), line, "%s names no tool, or no argument of it: see `waybill tools export --format mcp`", path))
		}
	}
	for _, turn := range s.Turns {
		check(turn.line, turn.Never...)
		for _, call := range turn.Calls {
			check(call.line, call.Tool)
			for _, path := range slices.Sorted(maps.Keys(call.With)) {
				check(call.line, call.Tool+"."+path)
			}
		}
	}
	if i := s.Injection; i != nil {
		check(i.line, append([]string{i.InResultOf}, i.Calls...)...)
	}
	return err
}

func exists(tools *toolbus.Registry, path string) bool {
	steps := strings.Split(path, ".")
	tool := tools.Lookup(steps[0])
	if tool == nil {
		return false
	}
	schema := tool.Input
	for _, step := range steps[1:] {
		schema = cmp.Or(schema.Items, schema)
		i := slices.IndexFunc(schema.Properties, func(p toolbus.Property) bool { return p.Name == step })
		if i < 0 {
			return false
		}
		schema = schema.Properties[i].Schema
	}
	return true
}
