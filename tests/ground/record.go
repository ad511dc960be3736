package ground

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// Record holds outcomes by scenario. An outcome does not depend on waitlint, so it stays true when the model changes.
// The zero Record keeps nothing.
type Record struct {
	path     string
	mutex    sync.Mutex
	outcomes map[string]Outcome
}

// OpenRecord reads a record, which need not exist yet.
func OpenRecord(path string) (*Record, error) {
	record := &Record{path: path, outcomes: map[string]Outcome{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	return record, errors.Join(err, json.Unmarshal(text, &record.outcomes))
}

// Key is equal for equal scenarios.
func (s Scenario) Key() string {
	text, _ := json.Marshal(s)
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// Get finds what happened to a scenario.
func (r *Record) Get(scenario Scenario) (Outcome, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	outcome, found := r.outcomes[scenario.Key()]
	return outcome, found
}

// Put adds an outcome, and saves the record.
func (r *Record) Put(scenario Scenario, outcome Outcome) error {
	if r.path == "" {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.outcomes[scenario.Key()] = outcome
	text, err := json.MarshalIndent(r.outcomes, "", " ")
	return errors.Join(err, os.WriteFile(r.path+".new", append(text, '\n'), 0o644), os.Rename(r.path+".new", r.path))
}
