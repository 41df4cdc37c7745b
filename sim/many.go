package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/model"
)

// A Preparer makes setups that share their copy of each data set, as a sweep over rules needs.
// The sets must not change between its calls. Its zero value is ready to use.
type Preparer struct {
	held  map[heldAs]*items.Set
	modes map[*items.Set]*modes
}

// heldAs is a data set, and the main one whose order of inputs and features it takes.
type heldAs struct{ set, main *dataset.Set }

func (p *Preparer) hold(ds, main *dataset.Set) (held *items.Set, err error) {
	if p.held == nil {
		p.held, p.modes = map[heldAs]*items.Set{}, map[*items.Set]*modes{}
	}
	if held = p.held[heldAs{ds, main}]; held != nil {
		return held, nil
	}
	if held, err = holdLike(ds, main); err != nil {
		return nil, err
	}
	if p.held[heldAs{ds, main}] = held; ds == main {
		p.modes[held] = newModes(held)
	}
	return held, nil
}

// ForRuns returns s with modes, if finding them once adds little to the time of so many runs,
// and reports whether it has them.
func (s *Setup) ForRuns(runs int) (with *Setup, hasModes bool) {
	if !s.hasModesFor(runs) {
		return s, false
	}
	if with, err := s.WithModes(); err == nil {
		return with, true
	}
	return s, false
}

// RecordNames lists the records that a run will have, as [Run.RecordNames] does.
func (s *Setup) RecordNames() []string {
	names := s.measuredNames(s.data)
	if s.test != nil {
		for _, name := range s.measuredNames(s.test) {
			names = append(names, model.TestPrefix+name)
		}
	}
	for _, record := range s.model().RuleRecords {
		names = append(names, record.Name)
	}
	return names
}

func (s *Setup) measuredNames(data *items.Set) (names []string) {
	if s.template.Loss != model.None {
		names = append(names, model.LossRecord)
	}
	if s.countsCorrect(data) {
		names = append(names, model.CorrectRecord)
	}
	for _, record := range s.template.Records {
		names = append(names, record.Name)
	}
	return names
}

// Setups is a list whose JSON holds each data set once, however many of the setups share it.
type Setups []*Setup

type listedSetup struct {
	storedSetup
	// Sets numbers the setup's data sets among all those in the list. Only the first with each number is stored.
	Sets []int
}

// slots returns where the data sets are.
func (s *storedSetup) slots() []**items.Set {
	slots := []**items.Set{&s.Data, &s.Test}
	for i := range s.Phases {
		slots = append(slots, &s.Phases[i].Data)
	}
	return slots
}

// MarshalJSON implements [json.Marshaler].
func (list Setups) MarshalJSON() ([]byte, error) {
	sets, listed := []*items.Set{nil}, make([]listedSetup, len(list))
	for i, s := range list {
		listed[i].storedSetup = s.stored()
		for _, slot := range listed[i].slots() {
			number := slices.Index(sets, *slot)
			if number < 0 {
				number, sets = len(sets), append(sets, *slot)
			} else {
				*slot = nil
			}
			listed[i].Sets = append(listed[i].Sets, number)
		}
	}
	return json.Marshal(listed)
}

// UnmarshalJSON reads what MarshalJSON wrote, or a plain list of setups.
func (list *Setups) UnmarshalJSON(data []byte) error {
	var headers []struct{ Sets []int }
	if err := json.Unmarshal(data, &headers); err != nil {
		return err
	}
	if len(headers) == 0 || headers[0].Sets == nil {
		return json.Unmarshal(data, (*[]*Setup)(list))
	}
	var listed []listedSetup
	if err := json.Unmarshal(data, &listed); err != nil {
		return err
	}
	sets, shared := []*items.Set{nil}, map[*items.Set]*modes{}
	*list = nil
	for _, l := range listed {
		if len(l.slots()) != len(l.Sets) {
			return errors.New("sim: a stored setup lacks a data set")
		}
		for k, slot := range l.slots() {
			if *slot != nil {
				sets = append(sets, *slot)
			} else if number := l.Sets[k]; number >= 0 && number < len(sets) {
				*slot = sets[number]
			}
		}
		s := &Setup{}
		if err := s.restore(l.storedSetup); err != nil {
			return fmt.Errorf("sim: the stored settings are malformed: %w", err)
		}
		if first := shared[s.data]; first != nil {
			s.modes.basis = first.basis
		}
		shared[s.data], *list = s.modes, append(*list, s)
	}
	return nil
}
