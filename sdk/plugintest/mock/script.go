package mock

import (
	"math/rand/v2"
	"slices"
)

// Script picks the reply to a request. It is called concurrently.
type Script func(Request) Reply

// Sequence gives the replies in order, then the last one for ever. With none,
// every answer is empty.
func Sequence(replies ...Reply) Script {
	replies = slices.Clone(replies)
	return func(r Request) Reply {
		if len(replies) == 0 {
			return Reply{}
		}
		return replies[min(max(r.Number, 1), len(replies))-1]
	}
}

// Random spoils a share of answer's replies, rate being from 0 to 1. It draws
// from faults, or else from all [Faults]. The fate of a request depends on the
// seed and its number alone, so a run can be repeated.
func Random(seed uint64, rate float64, answer Script, faults ...Fault) Script {
	if faults = slices.Clone(faults); len(faults) == 0 {
		faults = Faults()
	}
	return func(r Request) Reply {
		dice := rand.New(rand.NewPCG(seed, uint64(r.Number))) //nolint:gosec // Repeatable on purpose.
		if dice.Float64() >= rate {
			return answer(r)
		}
		return answer(r).Spoil(faults[dice.IntN(len(faults))])
	}
}
