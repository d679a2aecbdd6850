package search

import "slices"

// filter is one argument's demand on a result.
type filter[T any] struct {
	name string
	keep func(T) bool
}

// sieve has only the filters that a call uses.
type sieve[T any] []filter[T]

func (s *sieve[T]) add(name string, used bool, keep func(T) bool) {
	if used {
		*s = append(*s, filter[T]{name, keep})
	}
}

func (s sieve[T]) pass(value T) bool {
	return every(s, func(f filter[T]) bool { return f.keep(value) })
}

// first copies up to limit values that pass.
func (s sieve[T]) first(limit int, values []T) []T {
	kept := make([]T, 0, min(limit, len(values)))
	for _, value := range values {
		if len(kept) < limit && s.pass(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// blame finds the first value that fails the fewest filters, and names those.
func (s sieve[T]) blame(values []T) (names []string, nearest T) {
	for _, value := range values {
		var failed []string
		for _, f := range s {
			if !f.keep(value) {
				failed = append(failed, f.name)
			}
		}
		if names == nil || len(failed) < len(names) {
			names, nearest = failed, value
		}
	}
	return names, nearest
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(each T) bool { return !holds(each) })
}
