package agent

import (
	"regexp"
	"slices"

	"nightjar/agent/role"
	"nightjar/store"
)

// lookahead bounds the waiting tasks that another may overtake.
const lookahead = 100

// sequel matches a task that says that it follows those before it.
var sequel = regexp.MustCompile(`(?i)^(?:then|next|finally|lastly|afterwards|after that)\b`)

// schedule decides which tasks may be worked on at once.
type schedule struct {
	inHand []store.Task
	// redone lists the tasks that did not integrate.
	redone []string
	topics map[string]role.Topic
}

// next returns the index of a task that may begin beside those in hand, or -1.
func (s *schedule) next(tasks []store.Task, only string) int {
	first := Next(tasks, only)
	if len(s.inHand) == 0 || first < 0 {
		return first
	}
	if only != "" || s.alone(tasks[first]) || slices.ContainsFunc(s.inHand, s.alone) {
		return -1
	}
	ahead := slices.Clone(s.inHand)
	for i, t := range tasks {
		switch {
		case t.State.Ended() || slices.ContainsFunc(s.inHand, func(o store.Task) bool { return o.ID == t.ID }):
		case s.alone(t) || len(ahead) > len(s.inHand)+lookahead:
			return -1
		case slices.ContainsFunc(ahead, func(o store.Task) bool { return s.topic(o).Meets(s.topic(t)) }):
			ahead = append(ahead, t)
		default:
			return i
		}
	}
	return -1
}

// alone reports a task that no other runs beside or overtakes. A crash counts
// against every task in hand, so the next one must have a single suspect.
func (s *schedule) alone(t store.Task) bool {
	return t.Repair != nil || t.Last || t.Crashes > 0 || slices.Contains(s.redone, t.ID) || sequel.MatchString(t.Text)
}

func (s *schedule) topic(t store.Task) role.Topic {
	topic, known := s.topics[t.ID]
	if !known {
		if topic = role.TopicOf(t.Text); s.topics == nil {
			s.topics = map[string]role.Topic{}
		}
		s.topics[t.ID] = topic
	}
	return topic
}
