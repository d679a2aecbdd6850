// Package simulation runs the real pipeline, tools, aggregates and booking process on several
// workers against the sandbox, under a virtual clock and seeded faults, and holds the outcome to
// the five promises. It is all tests; docs/guarantees.md says how to run and replay them.
package simulation
