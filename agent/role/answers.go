package role

import "nightjar/inference"

// answers turns the samples of one call into changes, each different one once.
type answers struct {
	merge func(answer string) (Change, error)
	// judge sees each change while the other samples are still being written.
	judge  func(Change) (enough bool, err error)
	merged map[string]*merged
	enough bool
	err    error
}

type merged struct {
	Change
	err error
}

func (a *answers) of(answer string) *merged {
	if a.merged[answer] == nil {
		change, err := a.merge(answer)
		a.merged[answer] = &merged{change, err}
	}
	return a.merged[answer]
}

// watch has a request's samples judged as they end, and the rest cancelled once that is enough.
func (a *answers) watch(req inference.Request) inference.Request {
	if a.judge == nil || req.Samples < 2 {
		return req
	}
	req.Enough = func() bool { return a.enough || a.err != nil }
	req.Ended = func(answer string) {
		if req.Enough() {
			return
		}
		if m := a.of(answer); m.err == nil {
			one := m.Change
			one.Votes, one.Counted, m.Counted = 1, 0, m.Counted+1
			a.enough, a.err = a.judge(one)
		}
	}
	return req
}

// changes returns those of a reply with their votes or, where none is usable, the first with a *Failure.
func (a *answers) changes(reply inference.Reply) (changes []Change, _ error) {
	if a.err != nil {
		return nil, a.err
	}
	texts := reply.Others
	if !reply.Truncated {
		texts = append([]string{reply.Text}, texts...)
	}
	var different []*merged
	for _, text := range texts {
		m := a.of(text)
		if m.Votes++; m.Votes == 1 {
			different = append(different, m)
		}
	}
	for _, m := range different {
		if m.err == nil {
			changes = append(changes, m.Change)
		} else if UnlessRefused(m.err) != nil {
			return nil, m.err
		}
	}
	switch {
	case len(changes) > 0:
		return changes, nil
	case len(different) > 0:
		return []Change{different[0].Change}, different[0].err
	}
	return []Change{{}}, truncated()
}
