package sqldb

import "time"

// OpenImpatient is OpenPostgres with shorter time-outs.
var OpenImpatient = openPostgres

const LockLog = lockLog

// CommitGroup runs writes as if they had all been waiting at once. Nothing else may be writing.
func (db *DB) CommitGroup(writes ...[]Statement) (changed []int64, errs []error) {
	group := make([]*write, len(writes))
	for i, statements := range writes {
		group[i] = &write{statements: statements, queued: time.Now(), done: make(chan error, 1)}
	}
	db.tables.finish(group)
	for _, w := range group {
		errs, changed = append(errs, <-w.done), append(changed, w.changed)
	}
	return changed, errs
}
